package fleet

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// SampleWidth is the time that one [Sample] spans, at any age.
const SampleWidth = 5 * time.Minute

// SampleOrigin is how a sample came to be known.
type SampleOrigin int

// The origins. Their numbers are stored.
const (
	Polled         SampleOrigin = 0 // The daemon saw it.
	FromPrometheus SampleOrigin = 1
)

// Sample sums up a fleet's polls from Start, for [SampleWidth]. A poll stands
// for the time until the next one is due. Where nothing was polled there is no Sample.
//
// To store another field, add it here, to [Sample.Extend] and to the columns of package history.
type Sample struct {
	Start  time.Time
	Origin SampleOrigin
	// Observed is the time for which some node answered, and Complete the time
	// for which every node of an up-to-date list did.
	Observed, Complete time.Duration
	// Unread is the part of Complete in which the policy still lacked something, such as a signal or a limit.
	Unread time.Duration
	// Shedding and Queueing are the times for which any node did so, and Slow the time with latency above its target.
	Shedding, Queueing, Slow time.Duration

	// PeakCells is the most resident cells at any one poll, which was at PeakAt. A silent node's last load stands in.
	// It and the other peaks are for showing to people. To size a fleet, use [Sample.Movable].
	PeakCells poller.Optional[uint64]
	PeakAt    time.Time
	// PeakMemory is in bytes, and PeakCPU, which only format 1 has, in thousandths of one node's CPUs. Both are sums over the fleet.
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

// Movable returns the peak load, to be sized for nodes of the given capacity.
// The capacity matters only to a sample of format 1, which has CPU as a share of a node's.
func (s *Sample) Movable(on recommend.Capacity) recommend.Movable {
	if s.Assessed {
		return s.Peak
	}
	load := recommend.Movable{Cells: s.PeakCells, MemoryBytes: s.PeakMemory}
	if share, ok := s.PeakCPU.Get(); ok {
		load.MilliCPUs = poller.Known(uint64(min(math.Round(float64(share)/1000*float64(on.MilliCPUs.Or(1000))), 1<<62)))
	}
	return load
}

// Extend adds polls that came later in the same span. If the clock steps
// back, a span may be polled twice, so no time in it grows past its width.
func (s *Sample) Extend(later *Sample) {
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

// Overlay merges another replica's sample of the same span. Their times are not added:
// it keeps the sample with more complete polls, and takes the peaks and harm of both.
func (s *Sample) Overlay(other *Sample) {
	rest := *other
	if other.Complete > s.Complete || other.Complete == s.Complete && other.Observed > s.Observed {
		*s, rest = rest, *s
	}
	s.Observed = max(s.Observed, rest.Observed)
	s.keepWorst(&rest, func(a, b time.Duration) time.Duration { return max(a, b) })
}

// keepWorst takes in another sample's peaks, harm and doubts. join combines two times.
func (s *Sample) keepWorst(other *Sample, join func(a, b time.Duration) time.Duration) {
	if s.Assessed || other.Assessed {
		s.Peak, s.Assessed = Highest(s.Movable(other.Limits), other.Movable(s.Limits)), true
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
	s.InDoubt = join(s.InDoubt, other.InDoubt)
	for _, doubt := range other.Doubts {
		s.Doubts = s.Doubts.Setting(doubt.Code, join(s.Doubts.For(doubt.Code), doubt.For))
	}
}

// Highest returns the peak of each load. Memory keeps the baseline that it was measured above.
func Highest(a, b recommend.Movable) recommend.Movable {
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

// FindSample returns where the sample with some start is, or would be, among samples in order of time.
func FindSample(samples []Sample, start time.Time) (int, bool) {
	return slices.BinarySearchFunc(samples, start, func(s Sample, t time.Time) int { return s.Start.Compare(t) })
}

// Between returns the part of samples, which are in order of time, that overlaps the period.
func Between(samples []Sample, from, to time.Time) []Sample {
	first, _ := FindSample(samples, from.Truncate(SampleWidth))
	end, _ := FindSample(samples, to)
	return samples[first:max(first, end)]
}

// DoubtTime is how long one doubt stood within a sample.
type DoubtTime struct {
	Code recommend.Doubt
	For  time.Duration
}

// Doubts are in order of code. Samples share them, so they are never changed in place.
type Doubts []DoubtTime

// For returns the time under one doubt.
func (d Doubts) For(code recommend.Doubt) time.Duration {
	if i := slices.IndexFunc(d, func(t DoubtTime) bool { return t.Code == code }); i >= 0 {
		return d[i].For
	}
	return 0
}

// Setting returns the doubts with the time under one of them replaced. A time of 0 leaves it out.
func (d Doubts) Setting(code recommend.Doubt, span time.Duration) Doubts {
	i, found := slices.BinarySearchFunc(d, code, func(t DoubtTime, code recommend.Doubt) int { return cmp.Compare(t.Code, code) })
	after := d[i:]
	if found {
		after = after[1:]
	}
	if span == 0 {
		return slices.Concat(d[:i], after)
	}
	return slices.Concat(d[:i], Doubts{{code, span}}, after)
}

// DoubtsFor returns the doubts of one poll that stands for span.
func DoubtsFor(codes []recommend.Doubt, span time.Duration) Doubts {
	var d Doubts
	for _, code := range codes {
		d = d.Setting(code, span)
	}
	return d
}

// AddDoubt notes that a doubt stood for some time. It takes the worst case, in
// which no other doubt stood at the same time.
func (s *Sample) AddDoubt(code recommend.Doubt, d time.Duration) {
	if d > 0 {
		s.Doubts = s.Doubts.Setting(code, max(s.Doubts.For(code), d))
		s.InDoubt = max(min(s.InDoubt+d, s.Observed), s.InDoubt, d)
	}
}

// Sizing is what it takes, besides its samples, to size a fleet ahead of time.
type Sizing struct {
	Settings recommend.Settings
	Capacity recommend.Capacity
	Calendar calendar.Calendar
	// Size is the present size.
	Size int
	// IdleEviction is false if it is off on any node that hosts cells.
	IdleEviction poller.Optional[bool]
}
