package review

import (
	"math"
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// sizer puts recorded loads on nodes of one kind, whatever nodes carried them at the time.
type sizer struct {
	capacity recommend.Capacity
	targets  recommend.Targets
	// scale multiplies each load. It is 1 outside a what-if.
	scale float64
	// baseline is the memory that a node was last measured to use with no cells.
	baseline uint64
}

func newSizer(capacity recommend.Capacity, targets recommend.Targets, samples []history.Sample) sizer {
	capacity.Dead = 0 // A dead node is to be mended, and not paid for twice from now on.
	z := sizer{capacity: capacity, targets: targets, scale: 1}
	for i := len(samples) - 1; i >= 0 && z.baseline == 0; i-- {
		z.baseline = samples[i].Peak.BaselineBytes
	}
	return z
}

// load returns a sample's peak, as it is to be sized with a margin.
func (z *sizer) load(s *history.Sample, margin recommend.Margin) recommend.Movable {
	load := s.Movable(z.capacity)
	// Memory that was recorded before the baseline was measured includes it, and must not ask for nodes.
	if bytes, ok := load.MemoryBytes.Get(); ok && margin == recommend.ToAdd && load.BaselineBytes == 0 {
		load.MemoryBytes, load.BaselineBytes = poller.Known(bytes-min(bytes, z.baseline*uint64(s.Size))), z.baseline
	}
	if z.scale != 1 {
		load.PinnedCells = times(poller.Known(load.PinnedCells), z.scale).Or(0)
		for _, amount := range []*poller.Optional[uint64]{&load.Cells, &load.MemoryBytes, &load.MilliCPUs, &load.Descriptors} {
			*amount = times(*amount, z.scale)
		}
	}
	return load
}

func (z *sizer) size(s *history.Sample, margin recommend.Margin) recommend.Sizing {
	return z.capacity.Size(z.load(s, margin), z.targets, margin)
}

// fill is a sample's peak in full nodes, or 0 if that is unknown.
func (z *sizer) fill(s *history.Sample) float64 {
	return z.capacity.Fill(z.load(s, recommend.ToAdd)).Or(0)
}

// needs are the nodes that each of a period's samples takes, before bounds; 0 where that is unknown.
type needs struct {
	// atTarget is the size below which live advice asks for nodes, and afterRemoval the smallest that it would shrink to.
	atTarget, afterRemoval []int
}

func (z *sizer) needs(samples []history.Sample) needs {
	n := needs{make([]int, len(samples)), make([]int, len(samples))}
	for i := range samples {
		n.atTarget[i] = z.size(&samples[i], recommend.ToAdd).Nodes().Or(0)
		n.afterRemoval[i] = z.size(&samples[i], recommend.ToRemove).Nodes().Or(0)
	}
	return n
}

// peak is the most nodes that any sample takes at target.
func (n needs) peak() int { return slices.Max(n.atTarget) }

// from returns the size that carries the peak, for a fleet that has current nodes. It
// grows only to meet the target, and shrinks only as far as a removal's margin allows.
func (n needs) from(current int) int { return settle(current, n.peak(), slices.Max(n.afterRemoval)) }

// settle returns the size at which live advice would leave a fleet alone.
func settle(current, atTarget, afterRemoval int) int {
	return max(atTarget, min(current, afterRemoval))
}

// busiest returns the sample that takes most nodes and, among those, is fullest.
func (z *sizer) busiest(samples []history.Sample, nodes []int) *history.Sample {
	best := 0
	for i := range samples {
		if nodes[i] > nodes[best] || nodes[i] == nodes[best] && z.fill(&samples[i]) > z.fill(&samples[best]) {
			best = i
		}
	}
	return &samples[best]
}

// times multiplies an amount, and stops well short of overflow.
func times(amount poller.Optional[uint64], factor float64) poller.Optional[uint64] {
	if n, ok := amount.Get(); ok {
		return poller.Known(uint64(min(math.Round(float64(n)*factor), 1<<62)))
	}
	return amount
}
