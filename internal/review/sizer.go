package review

import (
	"math"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// sizer puts recorded loads on nodes of one kind, whatever nodes carried them at the time.
type sizer struct {
	capacity recommend.Capacity
	targets  recommend.Targets
	// scale multiplies each load.
	scale float64
	// baseline is the memory that a node was last measured to use with no cells.
	baseline uint64
}

func newSizer(capacity recommend.Capacity, targets recommend.Targets, samples []fleet.Sample) sizer {
	capacity.Dead = 0 // A dead node is to be mended, and not paid for twice from now on.
	z := sizer{capacity: capacity, targets: targets, scale: 1}
	for i := len(samples) - 1; i >= 0 && z.baseline == 0; i-- {
		z.baseline = samples[i].Peak.BaselineBytes
	}
	return z
}

// load returns a sample's peak, as it is to be sized with a margin.
func (z *sizer) load(s *fleet.Sample, margin recommend.Margin) recommend.Movable {
	load := s.Movable(z.capacity)
	// Memory that was recorded before the baseline was measured includes it, and must not ask for nodes.
	if bytes, ok := load.MemoryBytes.Get(); ok && margin == recommend.ToAdd && load.BaselineBytes == 0 {
		load.MemoryBytes, load.BaselineBytes = poller.Known(bytes-min(bytes, z.baseline*uint64(s.Size))), z.baseline
	}
	if z.scale != 1 {
		load.PinnedCells = times(poller.Known(load.PinnedCells), z.scale).Or(0)
		load.Cells, load.MemoryBytes = times(load.Cells, z.scale), times(load.MemoryBytes, z.scale)
		load.MilliCPUs, load.Descriptors = times(load.MilliCPUs, z.scale), times(load.Descriptors, z.scale)
	}
	return load
}

func (z *sizer) size(s *fleet.Sample, margin recommend.Margin) recommend.Sizing {
	return z.capacity.Size(z.load(s, margin), z.targets, margin)
}

// nodes returns how many a sample takes before bounds, or 0 if that is unknown.
func (z *sizer) nodes(s *fleet.Sample, margin recommend.Margin) int {
	return z.size(s, margin).Nodes().Or(0)
}

// fill is a sample's peak in full nodes, or 0 if that is unknown.
func (z *sizer) fill(s *fleet.Sample) float64 {
	return z.capacity.Fill(z.load(s, recommend.ToAdd)).Or(0)
}

// PeakLoad is the load that takes most nodes.
type PeakLoad struct {
	At       time.Time
	Load     recommend.Movable
	Capacity recommend.Capacity
	Targets  recommend.Targets
	// Sizing is the nodes that each resource takes.
	Sizing recommend.Sizing

	sample fleet.Sample
}

// peak returns the need of the sample that takes most nodes and, among those, is fullest. Its Size is 0 if no sample could be sized.
func (z *sizer) peak(samples []fleet.Sample, margin recommend.Margin) Need {
	var s *fleet.Sample
	most, fullest := 0, 0.0
	for i := range samples {
		if nodes := z.nodes(&samples[i], margin); nodes >= max(most, 1) {
			if fill := z.fill(&samples[i]); nodes > most || fill > fullest {
				s, most, fullest = &samples[i], nodes, fill
			}
		}
	}
	if s == nil {
		return Need{}
	}
	peak := &PeakLoad{At: s.Start, Load: z.load(s, margin), Capacity: z.capacity, Targets: z.targets, Sizing: z.size(s, margin), sample: *s}
	if peak.Sizing.Cells == most {
		peak.At = later(s.PeakAt, s.Start)
	}
	if margin == recommend.ToRemove {
		return Need{Size: most, Cause: AfterRemoval, Peak: peak}
	}
	return Need{Size: most, Cause: AtTarget, Peak: peak}
}

// times multiplies an amount, and stops well short of overflow.
func times(amount poller.Optional[uint64], factor float64) poller.Optional[uint64] {
	return knownIf(amount.IsKnown(), uint64(min(math.Round(float64(amount.Or(0))*factor), 1<<62)))
}
