package history

import (
	"math"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
)

// SampleWidth is the time that one [Sample] spans, at any age.
const SampleWidth = 5 * time.Minute

const samplesAnHour = int(time.Hour / SampleWidth)

// Sample sums up a fleet's polls from Start, for [SampleWidth]. A poll stands
// for the time until the next one is due. Where nothing was polled there is no Sample.
type Sample struct {
	Start time.Time
	// Observed is the time for which some node answered, and Complete the time
	// for which every node of an up-to-date list did.
	Observed, Complete time.Duration
	// Shedding and Queueing are the times for which any node did so.
	Shedding, Queueing time.Duration
	// Slow is the time with latency above its target, and Unread the time with a configured signal or a limit unreadable.
	Slow, Unread time.Duration

	// PeakCells is the most resident cells of any one poll, which was at PeakAt.
	PeakCells poller.Optional[uint64]
	PeakAt    time.Time
	// PeakMemory is in bytes, and PeakCPU in thousandths of one node's CPUs. Both are sums over the fleet.
	PeakMemory, PeakCPU poller.Optional[uint64]
	// MeanCells and MeanSize are means over Observed, and mean nothing when that is 0.
	MeanCells, MeanSize float64

	// CellCap and Threshold are the smallest of any node, and Size the fleet's size, at the last poll.
	CellCap, Threshold poller.Optional[uint64]
	Size               int
	// StrainedSize is the largest size at which the fleet shed, queued or was slow; 0 if it never did.
	StrainedSize int
	// Advised is the size last asked for. It is unknown when the advice was to hold throughout.
	Advised poller.Optional[int]
}

// End is when the sample's span ends.
func (s *Sample) End() time.Time { return s.Start.Add(SampleWidth) }

// sampleOf returns one poll as a sample in which it stands for span.
func sampleOf(view *fleet.View, start time.Time, span time.Duration) Sample {
	advice, load := &view.Advice, &view.Advice.Load
	s := Sample{Start: start, Size: advice.Current, CellCap: load.CellCap, Threshold: load.Threshold}
	if asks(advice.Action) {
		s.Advised = advice.Recommended
	}
	if load.Answered == 0 {
		return s
	}
	during := func(condition bool) time.Duration {
		if condition {
			return span
		}
		return 0
	}
	targets, latency := view.Spec.Settings.Targets, view.Observation.Latency
	slow := targets.Latency > 0 && latency.P95.Or(0) > targets.Latency
	s.Observed = span
	s.Complete = during(load.Answered == load.Nodes && view.Observation.Stale == "")
	s.Shedding, s.Queueing, s.Slow = during(load.Shedding > 0), during(load.Queueing > 0), during(slow)
	workload := view.Observation.Workload
	s.Unread = during(workload != nil && workload.HiddenLimit != "" ||
		targets.Latency > 0 && !latency.P95.IsKnown() && !latency.Idle ||
		targets.CPU > 0 && !load.CPU.IsKnown() ||
		load.Threshold.IsKnown() && !load.MemoryBytes.IsKnown())
	if load.Shedding > 0 || load.Queueing > 0 || slow {
		s.StrainedSize = advice.Current
	}
	s.PeakCells, s.PeakAt, s.PeakMemory = load.Cells, pollTime(view), load.MemoryBytes
	if cpu, ok := load.CPU.Get(); ok {
		s.PeakCPU = poller.Known(fixed(cpu*float64(load.Answered), 1000))
	}
	s.MeanCells, s.MeanSize = float64(load.Cells.Or(0)), float64(advice.Current)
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
	add := func(sum *time.Duration, more time.Duration) { *sum = min(*sum+more, SampleWidth) }
	add(&s.Observed, later.Observed)
	add(&s.Complete, later.Complete)
	add(&s.Shedding, later.Shedding)
	add(&s.Queueing, later.Queueing)
	add(&s.Slow, later.Slow)
	add(&s.Unread, later.Unread)
	s.keepPeaks(later)
	s.CellCap, s.Threshold, s.Size = later.CellCap, later.Threshold, later.Size
	s.Advised = later.Advised.Else(s.Advised)
}

// overlay adds another replica's sight of the same span. The two watched the
// same minutes, so no time is added: the fuller view stands, with the worst of both.
func (s *Sample) overlay(other *Sample) {
	rest := *other
	if other.Complete > s.Complete || other.Complete == s.Complete && other.Observed > s.Observed {
		*s, rest = rest, *s
	}
	s.Observed = max(s.Observed, rest.Observed)
	s.Shedding, s.Queueing = max(s.Shedding, rest.Shedding), max(s.Queueing, rest.Queueing)
	s.Slow = max(s.Slow, rest.Slow)
	s.keepPeaks(&rest)
}

func (s *Sample) keepPeaks(other *Sample) {
	if peak := Larger(s.PeakCells, other.PeakCells); peak != s.PeakCells {
		s.PeakCells, s.PeakAt = peak, other.PeakAt
	}
	s.PeakMemory, s.PeakCPU = Larger(s.PeakMemory, other.PeakMemory), Larger(s.PeakCPU, other.PeakCPU)
	s.StrainedSize = max(s.StrainedSize, other.StrainedSize)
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
