package review

import (
	"math"
	"slices"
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

// most returns the most nodes that any of the samples takes, or 0 if that is unknown.
func (z *sizer) most(samples []fleet.Sample, margin recommend.Margin) (nodes int) {
	for i := range samples {
		nodes = max(nodes, z.size(&samples[i], margin).Nodes().Or(0))
	}
	return nodes
}

// fill is a sample's peak in full nodes, or 0 if that is unknown.
func (z *sizer) fill(s *fleet.Sample) float64 {
	return z.capacity.Fill(z.load(s, recommend.ToAdd)).Or(0)
}

// sized is samples, with the nodes that each takes before bounds; 0 where that is unknown.
type sized struct {
	samples []fleet.Sample
	// atTarget is the size below which live advice asks for nodes, and afterRemoval the smallest that it would shrink to.
	atTarget, afterRemoval []int
}

func (z *sizer) over(samples []fleet.Sample) sized {
	n := sized{samples, make([]int, len(samples)), make([]int, len(samples))}
	for i := range samples {
		n.atTarget[i] = z.size(&samples[i], recommend.ToAdd).Nodes().Or(0)
		n.afterRemoval[i] = z.size(&samples[i], recommend.ToRemove).Nodes().Or(0)
	}
	return n
}

// between returns the part that overlaps a period.
func (n sized) between(from, to time.Time) sized {
	first := len(fleet.Between(n.samples, time.Time{}, from.Truncate(fleet.SampleWidth)))
	end := first + len(fleet.Between(n.samples, from, to))
	return sized{n.samples[first:end], n.atTarget[first:end], n.afterRemoval[first:end]}
}

// highest is 0 for no sizes.
func highest(sizes []int) int {
	if len(sizes) == 0 {
		return 0
	}
	return slices.Max(sizes)
}

// Measure is one of the things that a load takes nodes for.
type Measure int

// The measures, in the order of [recommend.Sizing].
const (
	Cells Measure = iota
	Memory
	CPU
	Descriptors
	Drain
)

// PeakLoad is the load that takes most nodes.
type PeakLoad struct {
	At       time.Time
	Load     recommend.Movable
	Capacity recommend.Capacity
	Targets  recommend.Targets
	// By is the measure that takes most nodes.
	By Measure

	sample fleet.Sample
}

// peak returns the need of the sample that takes most nodes and, among those, is fullest. Its Size is 0 if no sample could be sized.
func (z *sizer) peak(n sized, margin recommend.Margin) Need {
	sizes, cause := n.atTarget, AtTarget
	if margin == recommend.ToRemove {
		sizes, cause = n.afterRemoval, AfterRemoval
	}
	most, best, fullest := highest(sizes), 0, -1.0
	if most == 0 {
		return Need{}
	}
	for i := range n.samples {
		if sizes[i] < most {
			continue
		}
		if fill := z.fill(&n.samples[i]); fill > fullest {
			best, fullest = i, fill
		}
	}
	s := &n.samples[best]
	sizing := z.size(s, margin)
	by := Measure(slices.Index([]int{sizing.Cells, sizing.Memory, sizing.CPU, sizing.Descriptors, sizing.Drain}, most))
	peak := &PeakLoad{At: s.Start, Load: z.load(s, margin), Capacity: z.capacity, Targets: z.targets, By: by, sample: *s}
	if by == Cells {
		peak.At = later(s.PeakAt, s.Start)
	}
	return Need{Size: most, Cause: cause, Peak: peak}
}

// times multiplies an amount, and stops well short of overflow.
func times(amount poller.Optional[uint64], factor float64) poller.Optional[uint64] {
	if n, ok := amount.Get(); ok {
		return poller.Known(uint64(min(math.Round(float64(n)*factor), 1<<62)))
	}
	return amount
}
