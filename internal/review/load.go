package review

import (
	"math"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/poller"
)

// Load is what a fleet carried over a period.
type Load struct {
	// Coverage is the share of the period for which every node answered.
	Coverage        float64 `json:"coverage"`
	Peak            Peak    `json:"peak"`
	Typical         Typical `json:"typical"`
	SheddingMinutes float64 `json:"sheddingMinutes"`
	QueueingMinutes float64 `json:"queueingMinutes"`
}

// Peak is the most of any one poll. At is when the cells peaked; memory may have done so at another time.
type Peak struct {
	ResidentCells poller.Optional[uint64]    `json:"residentCells"`
	At            poller.Optional[time.Time] `json:"at"`
	MemoryBytes   poller.Optional[uint64]    `json:"memoryBytes"`
}

// Typical is the median of the period's samples.
type Typical struct {
	ResidentCells poller.Optional[uint64] `json:"residentCells"`
	MemoryBytes   poller.Optional[uint64] `json:"memoryBytes"`
}

// Previous is the period before. A change is a share, so that 0.1 is a tenth
// more cells, and is unknown unless both periods were well enough covered.
type Previous struct {
	Load
	PeakChange    poller.Optional[float64] `json:"peakChange"`
	TypicalChange poller.Optional[float64] `json:"typicalChange"`
}

// load takes the peaks of the sample that the period starts in whole, so that none is cut off.
func (e *evidence) load(from, to time.Time) Load {
	load := Load{Coverage: e.coverage(from, to)}
	var shedding, queueing time.Duration
	samples := history.Between(e.recorded.Samples, from, to)
	cells, memory := make([]uint64, 0, len(samples)), make([]uint64, 0, len(samples))
	for i := range samples {
		s := &samples[i]
		seen := e.observed(s, from, to)
		shedding, queueing = shedding+min(s.Shedding, seen), queueing+min(s.Queueing, seen)
		if peak := history.Larger(load.Peak.ResidentCells, s.PeakCells); peak != load.Peak.ResidentCells {
			load.Peak.ResidentCells, load.Peak.At = peak, poller.Known(e.local(s.PeakAt))
		}
		load.Peak.MemoryBytes = history.Larger(load.Peak.MemoryBytes, s.PeakMemory)
		if s.Observed > 0 {
			cells = append(cells, uint64(math.Round(s.MeanCells)))
		}
		if bytes, ok := s.PeakMemory.Get(); ok {
			memory = append(memory, bytes)
		}
	}
	load.Typical = Typical{median(cells), median(memory)}
	load.SheddingMinutes, load.QueueingMinutes = figure(shedding.Minutes()), figure(queueing.Minutes())
	return load
}

func (e *evidence) coverage(from, to time.Time) float64 {
	var complete time.Duration
	samples := history.Between(e.recorded.Samples, from, to)
	for i := range samples {
		complete += min(samples[i].Complete, e.observed(&samples[i], from, to))
	}
	return rounded(min(float64(complete)/float64(to.Sub(from)), 1), 6)
}

// shareFrom returns the share of the period that was observed by way of one origin.
func (e *evidence) shareFrom(origin history.Origin) float64 {
	var observed time.Duration
	for i := range e.samples {
		if s := &e.samples[i]; s.Origin == origin {
			observed += e.observed(s, e.from, e.to)
		}
	}
	return rounded(min(float64(observed)/float64(e.to.Sub(e.from)), 1), 6)
}

// observed returns how much of a sample's observed time can lie between two times. A sample does
// not say when its polls were, but those of the last one end with the fleet's last.
func (e *evidence) observed(s *history.Sample, from, to time.Time) time.Duration {
	polledUntil := later(e.fleet.Seen, s.Start.Add(s.Observed))
	return max(min(s.Observed, overlap(s, from, to), polledUntil.Sub(from)), 0)
}

// overlap returns how much of a sample's span lies between two times.
func overlap(s *history.Sample, from, to time.Time) time.Duration {
	return min(history.SampleWidth, s.End().Sub(from), to.Sub(s.Start), to.Sub(from))
}

func (e *evidence) previous(now *Load) *Previous {
	p := &Previous{Load: e.load(e.recordedFrom(), e.from.Truncate(history.SampleWidth))}
	if !p.Peak.ResidentCells.IsKnown() {
		return nil
	}
	if min(p.Coverage, now.Coverage) >= leastCoverage {
		p.PeakChange = change(p.Peak.ResidentCells, now.Peak.ResidentCells)
		p.TypicalChange = change(p.Typical.ResidentCells, now.Typical.ResidentCells)
	}
	return p
}

func change(before, now poller.Optional[uint64]) poller.Optional[float64] {
	if before.Or(0) == 0 || !now.IsKnown() {
		return poller.Optional[float64]{}
	}
	return poller.Known(rounded(float64(now.Or(0))/float64(before.Or(0))-1, 4))
}

func median(values []uint64) poller.Optional[uint64] {
	if len(values) == 0 {
		return poller.Optional[uint64]{}
	}
	slices.Sort(values)
	return poller.Known(values[len(values)/2])
}

// figure rounds an amount to two places or, under 1, to three figures, so that a little is never none.
func figure(amount float64) float64 {
	if amount > 0 && amount < 1 {
		return rounded(amount, 2-int(math.Floor(math.Log10(amount))))
	}
	return rounded(amount, 2)
}

func rounded(value float64, places int) float64 {
	scale := math.Pow10(places)
	if value = math.Round(value*scale) / scale; value == 0 {
		return 0 // Never -0.
	}
	return value
}
