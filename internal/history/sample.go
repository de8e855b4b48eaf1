package history

import (
	"math"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// SampleWidth is the time that one [Sample] spans, at any age.
const SampleWidth = 5 * time.Minute

const samplesAnHour = int(time.Hour / SampleWidth)

// Origin is how a sample came to be known.
type Origin int

// The origins. Their numbers are stored.
const (
	Polled         Origin = 0 // The daemon saw it.
	FromPrometheus Origin = 1
)

// Sample sums up a fleet's polls from Start, for [SampleWidth]. A poll stands
// for the time until the next one is due. Where nothing was polled there is no Sample.
//
// To store another field, add it here and to [columns].
type Sample struct {
	Start  time.Time
	Origin Origin
	// Observed is the time for which some node answered, and Complete the time
	// for which every node of an up-to-date list did.
	Observed, Complete time.Duration
	// Unread is the part of Complete in which the policy still lacked something, such as a signal or a limit.
	Unread time.Duration
	// Shedding and Queueing are the times for which any node did so, and Slow the time with latency above its target.
	Shedding, Queueing, Slow time.Duration

	// PeakCells is the most resident cells that the answering nodes had at any one poll, which was at PeakAt.
	// It and the other peaks are for showing to people. To size a fleet, use [Sample.Movable].
	PeakCells poller.Optional[uint64]
	PeakAt    time.Time
	// PeakMemory is in bytes, and PeakCPU in thousandths of one node's CPUs. Both are sums over the fleet.
	PeakMemory, PeakCPU poller.Optional[uint64]
	// MeanCells and MeanSize are means over Observed, and mean nothing when that is 0.
	MeanCells, MeanSize float64

	// Size is the fleet's size at the last poll. With SizeUnknown, it is only the number of nodes listed.
	Size        int
	SizeUnknown bool
	// StrainedSize is the largest size at which the fleet shed, queued or was slow; 0 if it never did.
	StrainedSize int
	// Advised is the size last asked for. It is unknown when the advice was to hold throughout.
	Advised poller.Optional[int]

	// Assessed is true when the fields below hold the policy's [recommend.Assessment].
	// A sample of format 1 has only the cell cap and threshold in Limits, and no record of doubts.
	Assessed bool
	// Peak has the highest of each load, Limits is as at the last poll, and Harm has the worst of each kind.
	Peak   recommend.Movable
	Limits recommend.Capacity
	Harm   recommend.Harm
	// InDoubt is the time under any of Doubts.
	InDoubt time.Duration
	Doubts  Doubts
}

// End is when the sample's span ends.
func (s *Sample) End() time.Time { return s.Start.Add(SampleWidth) }

// Capacity returns what one node could carry at the time.
func (s *Sample) Capacity() recommend.Capacity { return s.Limits }

// Movable returns the peak load, to be sized for nodes of the given capacity.
// The capacity matters only to a sample of format 1, which has CPU as a share of a node's.
func (s *Sample) Movable(on recommend.Capacity) recommend.Movable {
	if s.Assessed {
		return s.Peak
	}
	load := recommend.Movable{Cells: s.PeakCells, MemoryBytes: s.PeakMemory}
	if share, ok := s.PeakCPU.Get(); ok {
		load.MilliCPUs = poller.Known(fixed(float64(share)/1000, float64(on.MilliCPUs.Or(1000))))
	}
	return load
}

// sampleOf returns one poll as a sample in which it stands for span.
func sampleOf(view *fleet.View, start time.Time, span time.Duration) Sample {
	advice, load, assessment := &view.Advice, &view.Advice.Load, &view.Advice.Assessment
	during := func(condition bool) time.Duration {
		if condition {
			return span
		}
		return 0
	}
	s := Sample{
		Start: start, Size: assessment.Size.Or(advice.Current), SizeUnknown: !assessment.Size.IsKnown(),
		Assessed: true, Peak: assessment.Movable, Limits: assessment.Capacity, Harm: assessment.Harm,
		InDoubt: during(len(assessment.Doubts) > 0), Doubts: doubtsFor(assessment.Doubts, span),
	}
	if asks(advice.Action) {
		s.Advised = advice.Recommended
	}
	if load.Answered == 0 {
		return s
	}
	s.Observed = span
	s.Complete = during(load.Answered == load.Nodes && view.Observation.Stale == "")
	s.Unread = min(s.Complete, s.Doubts.For(recommend.DoubtIncompleteData))
	s.Shedding, s.Queueing, s.Slow = during(s.Harm.Shedding > 0), during(s.Harm.Queueing > 0), during(s.Harm.Slow)
	if s.Harm != (recommend.Harm{}) {
		s.StrainedSize = s.Size
	}
	s.PeakCells, s.PeakAt, s.PeakMemory = load.Cells, pollTime(view), load.MemoryBytes
	if cpu, ok := load.CPU.Get(); ok {
		s.PeakCPU = poller.Known(fixed(cpu*float64(load.Answered), 1000))
	}
	s.MeanCells, s.MeanSize = float64(load.Cells.Or(0)), float64(s.Size)
	return s
}

// extend adds polls that came later in the same span. After the clock steps
// back a span is lived twice, and still counts for no more than its width.
func (s *Sample) extend(later *Sample) {
	if both := float64(s.Observed + later.Observed); both > 0 {
		weight := float64(later.Observed) / both
		s.MeanCells += (later.MeanCells - s.MeanCells) * weight
		s.MeanSize += (later.MeanSize - s.MeanSize) * weight
	}
	sum := func(a, b time.Duration) time.Duration { return min(a+b, SampleWidth) }
	s.Observed, s.Complete, s.Unread = sum(s.Observed, later.Observed), sum(s.Complete, later.Complete), sum(s.Unread, later.Unread)
	s.Origin, s.Limits, s.Size, s.SizeUnknown = later.Origin, later.Limits, later.Size, later.SizeUnknown
	s.Advised = later.Advised.Else(s.Advised)
	s.keepWorst(later, sum)
}

// overlay adds another replica's sight of the same span. The two watched the
// same minutes, so no time is added: the fuller view stands, with the worst of both.
func (s *Sample) overlay(other *Sample) {
	rest := *other
	if other.Complete > s.Complete || other.Complete == s.Complete && other.Observed > s.Observed {
		*s, rest = rest, *s
	}
	s.Observed = max(s.Observed, rest.Observed)
	s.keepWorst(&rest, longer)
}

// keepWorst takes in another sample's peaks, harm and doubts. join combines two times.
func (s *Sample) keepWorst(other *Sample, join func(a, b time.Duration) time.Duration) {
	if s.Assessed || other.Assessed {
		s.Peak, s.Assessed = highest(s.Movable(other.Limits), other.Movable(s.Limits)), true
	}
	if peak := Larger(s.PeakCells, other.PeakCells); peak != s.PeakCells {
		s.PeakCells, s.PeakAt = peak, other.PeakAt
	}
	s.PeakMemory, s.PeakCPU = Larger(s.PeakMemory, other.PeakMemory), Larger(s.PeakCPU, other.PeakCPU)
	s.StrainedSize = max(s.StrainedSize, other.StrainedSize)
	s.Harm = recommend.Harm{
		Shedding: max(s.Harm.Shedding, other.Harm.Shedding), Queueing: max(s.Harm.Queueing, other.Harm.Queueing),
		Slow: s.Harm.Slow || other.Harm.Slow,
	}
	s.Shedding, s.Queueing, s.Slow = join(s.Shedding, other.Shedding), join(s.Queueing, other.Queueing), join(s.Slow, other.Slow)
	s.InDoubt, s.Doubts = join(s.InDoubt, other.InDoubt), s.Doubts.with(other.Doubts, join)
}

// highest returns the peak of each load. Memory keeps the baseline that it was measured above.
func highest(a, b recommend.Movable) recommend.Movable {
	if Larger(a.MemoryBytes, b.MemoryBytes) != a.MemoryBytes {
		a.MemoryBytes, a.BaselineBytes = b.MemoryBytes, b.BaselineBytes
	}
	a.Cells, a.PinnedCells = Larger(a.Cells, b.Cells), max(a.PinnedCells, b.PinnedCells)
	a.MilliCPUs, a.Descriptors = Larger(a.MilliCPUs, b.MilliCPUs), Larger(a.Descriptors, b.Descriptors)
	return a
}

// Larger returns the greater of those of a and b that are known.
func Larger(a, b poller.Optional[uint64]) poller.Optional[uint64] {
	if !a.IsKnown() || b.Or(0) > a.Or(0) {
		return b
	}
	return a
}

// fold adds a sample to a list in order of time, joining it to any of the same span.
func fold(samples []Sample, s *Sample, join func(into, from *Sample)) []Sample {
	if n := len(samples); n == 0 || samples[n-1].Start.Before(s.Start) {
		return append(samples, *s)
	}
	i, found := search(samples, s.Start)
	if !found {
		return slices.Insert(samples, i, *s)
	}
	join(&samples[i], s)
	return samples
}

func search(samples []Sample, start time.Time) (int, bool) {
	return slices.BinarySearchFunc(samples, start, func(s Sample, t time.Time) int { return s.Start.Compare(t) })
}

// Between returns the part of samples, which are in order of time, that overlaps the period.
func Between(samples []Sample, from, to time.Time) []Sample {
	first, _ := search(samples, from.Truncate(SampleWidth))
	end, _ := search(samples, to)
	return samples[first:max(first, end)]
}

// fixed returns value in units of 1/scale, stopping well short of overflow.
func fixed(value, scale float64) uint64 { return uint64(min(math.Round(value*scale), 1<<62)) }
