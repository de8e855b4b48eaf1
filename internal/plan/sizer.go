package plan

import (
	"math"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// sizer turns demand, in full nodes, back into a load that the policy's own function can size.
type sizer struct {
	capacity recommend.Capacity
	// mix is a load whose proportions of cells, pinned cells and memory the forecast load is taken to have.
	mix     recommend.Movable
	mixFill float64
}

func newSizer(capacity recommend.Capacity, mix recommend.Movable) sizer {
	if capacity.Fill(mix).Or(0) == 0 { // An empty fleet shows no proportions, so every limit counts.
		mix = recommend.Movable{Cells: capacity.Cells, MemoryBytes: capacity.MemoryBytes, BaselineBytes: mix.BaselineBytes}
	}
	return sizer{capacity, mix, capacity.Fill(mix).Or(1)}
}

// load leaves out CPU and descriptors, which are not forecast.
func (z *sizer) load(demand float64) recommend.Movable {
	scale := func(amount uint64) uint64 {
		return uint64(min(math.Ceil(float64(amount)*demand/z.mixFill-1e-6), 1<<62))
	}
	load := recommend.Movable{PinnedCells: scale(z.mix.PinnedCells), BaselineBytes: z.mix.BaselineBytes}
	if cells, ok := z.mix.Cells.Get(); ok {
		load.Cells = poller.Known(scale(cells))
	}
	if bytes, ok := z.mix.MemoryBytes.Get(); ok {
		load.MemoryBytes = poller.Known(scale(bytes))
	}
	return load
}

// nodes returns the size that carries demand.
func (z *sizer) nodes(demand float64, targets recommend.Targets, margin recommend.Margin) int {
	load := z.load(demand)
	sizing := z.capacity.Size(load, targets, margin)
	// Where the baseline alone is over the margin, no size has room for a removal. That is no size to plan for.
	if margin == recommend.ToRemove && sizing.Memory > beyondAnyFleet {
		sizing.Memory = z.capacity.Size(load, targets, recommend.ToAdd).Memory
	}
	return sizing.Nodes().Or(0)
}

const beyondAnyFleet = 1 << 20

// idle is the nodes that count toward the size and carry nothing.
func (z *sizer) idle() int { return z.capacity.Routers + z.capacity.Dead }

// share returns how full a node is at the targets, from 0 to 1.
func (z *sizer) share(targets recommend.Targets) float64 {
	const demand = 10_000 // So large that rounding to whole nodes does not show.
	return demand / float64(max(z.nodes(demand, targets, recommend.ToAdd)-z.idle(), demand))
}

// unit returns the unit of whichever limit the load is nearer.
func (z *sizer) unit() Unit {
	if cells := z.capacity.Fill(recommend.Movable{Cells: z.mix.Cells}); cells.Or(-1) >= z.mixFill {
		return Unit{PerNode: float64(z.capacity.Cells.Or(0))}
	}
	return Unit{Memory: true, PerNode: float64(z.mix.MemoryBytes.Or(0)) / z.mixFill}
}
