package review

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Load is what a fleet carried over a period.
type Load struct {
	// Coverage is the share of the period for which every node answered.
	Coverage        float64 `json:"coverage"`
	Peak            Peak    `json:"peak"`
	Typical         Typical `json:"typical"`
	SheddingMinutes float64 `json:"sheddingMinutes"`
	QueueingMinutes float64 `json:"queueingMinutes"`
	// Observed is the time for which any node answered, and scraped the part of it that Prometheus gave.
	Observed time.Duration `json:"-"`
	scraped  time.Duration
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

// load takes the peaks of the sample that the period starts in whole, so that none is cut off.
func (e *evidence) load(from, to time.Time) (load Load) {
	var complete, shedding, queueing time.Duration
	samples := fleet.Between(e.recorded.Samples, from, to)
	cells, memory := make([]uint64, 0, len(samples)), make([]uint64, 0, len(samples))
	for i := range samples {
		s := &samples[i]
		seen := e.observedIn(s, from, to)
		load.Observed, complete = load.Observed+seen, complete+min(s.Complete, seen)
		shedding, queueing = shedding+min(s.Shedding, seen), queueing+min(s.Queueing, seen)
		if peak := fleet.Larger(load.Peak.ResidentCells, s.PeakCells); peak != load.Peak.ResidentCells {
			load.Peak.ResidentCells, load.Peak.At = peak, poller.Known(e.local(s.PeakAt))
		}
		load.Peak.MemoryBytes = fleet.Larger(load.Peak.MemoryBytes, s.PeakMemory)
		if s.Origin == fleet.FromPrometheus {
			load.scraped += seen
		}
		if s.Observed > 0 {
			cells = append(cells, uint64(math.Round(s.MeanCells)))
		}
		if bytes, ok := s.PeakMemory.Get(); ok {
			memory = append(memory, bytes)
		}
	}
	load.Coverage, load.Typical = share(complete, to.Sub(from)), Typical{median(cells), median(memory)}
	load.SheddingMinutes, load.QueueingMinutes = figure(shedding.Minutes()), figure(queueing.Minutes())
	return load
}

// observed returns the time between two moments for which any node answered.
func (e *evidence) observed(from, to time.Time) (seen time.Duration) {
	samples := fleet.Between(e.recorded.Samples, from, to)
	for i := range samples {
		seen += e.observedIn(&samples[i], from, to)
	}
	return seen
}

// observedIn returns how much of a sample's observed time can lie between two moments. A sample
// does not say when its polls were, but those of the last one end with the fleet's last.
func (e *evidence) observedIn(s *fleet.Sample, from, to time.Time) time.Duration {
	if !s.Start.Before(from) && !s.End().After(to) {
		return min(s.Observed, fleet.SampleWidth)
	}
	polledUntil := later(e.fleet.Seen, s.Start.Add(s.Observed))
	return max(min(s.Observed, overlap(s, from, to), polledUntil.Sub(from)), 0)
}

// overlap returns how much of a sample's span lies between two moments.
func overlap(s *fleet.Sample, from, to time.Time) time.Duration {
	return earlier(s.End(), to).Sub(later(s.Start, from))
}

// Previous is the period before. A change is a share, so that 0.1 is a tenth
// more cells, and is unknown unless enough of both periods was seen.
type Previous struct {
	Load
	PeakChange    poller.Optional[float64] `json:"peakChange"`
	TypicalChange poller.Optional[float64] `json:"typicalChange"`
}

// periodBefore returns the bounds of the period before, which shares no sample with this one.
func (e *evidence) periodBefore() (from, to time.Time) {
	return e.from.Add(-e.period()), e.from.Truncate(fleet.SampleWidth)
}

func (e *evidence) previous(now *Load) *Previous {
	p := &Previous{Load: e.load(e.periodBefore())}
	if !p.Peak.ResidentCells.IsKnown() {
		return nil
	}
	if covers(min(p.Observed, now.Observed), e.period()) {
		p.PeakChange = change(p.Peak.ResidentCells, now.Peak.ResidentCells)
		p.TypicalChange = change(p.Typical.ResidentCells, now.Typical.ResidentCells)
	}
	return p
}

// Growth is the trend of a fleet's load.
type Growth struct {
	// PerWeek is the change in mean load from the period before, as a share of the present mean.
	PerWeek float64 `json:"perWeek"`
	// MaximumAt is when the peak, growing in a straight line, will pass the maximum. It is unknown if that is over two years off.
	MaximumAt poller.Optional[time.Time] `json:"maximumAt"`
}

// growth goes by the mean, which one spike hardly moves. It takes two periods
// of a week or more: shorter ones would read the weekend as a trend.
func (e *evidence) growth(f *Fleet, previous *Previous) *Growth {
	const horizon = 104 * 7 * 24 // Hours.
	comparable := previous != nil && covers(min(previous.Observed, f.Grounds.Seen), e.period())
	if e.period() < week || !comparable || !f.StandingSize.IsKnown() || keepsIdleCells(&e.fleet.Fleet) {
		return nil
	}
	from, to := e.periodBefore()
	now, before := e.meanFill(e.samples), e.meanFill(fleet.Between(e.recorded.Samples, from, to))
	if now == 0 || before == 0 {
		return nil
	}
	rate := (now - before) / now * float64(week) / float64(e.period())
	z := e.sizer
	if f.Grounds.Schedule != nil {
		z.targets = e.fleet.Settings().Targets.UnderSchedule()
	}
	hours := sort.Search(horizon, func(hours int) bool {
		z.scale = 1 + max(rate, 0)*float64(hours)/week.Hours()
		return z.nodes(&f.Grounds.peak.Peak.sample, recommend.ToAdd) > e.settings.MaxReplicas
	})
	reached := e.settings.MaxReplicas > 0 && hours < horizon
	return &Growth{PerWeek: rounded(rate, 4), MaximumAt: knownIf(reached, e.to.Add(time.Duration(hours)*time.Hour))}
}

func (e *evidence) meanFill(samples []fleet.Sample) float64 {
	var sum, seen float64
	for i := range samples {
		sum, seen = sum+e.sizer.fill(&samples[i])*float64(samples[i].Observed), seen+float64(samples[i].Observed)
	}
	return sum / max(seen, 1)
}

func share(part, whole time.Duration) float64 {
	return rounded(min(float64(part)/float64(max(whole, 1)), 1), 6)
}

func change(before, now poller.Optional[uint64]) poller.Optional[float64] {
	return knownIf(before.Or(0) > 0 && now.IsKnown(), rounded(float64(now.Or(0))/float64(before.Or(0))-1, 4))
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

// hoursAMonth is a twelfth of a year, as clouds bill it.
const hoursAMonth = 730

// Spending is node-hours, or what they cost, over the time that was observed.
type Spending struct {
	Used float64 `json:"used"`
	// Needed is what a fleet that was resized to its target at every sample would have used.
	Needed poller.Optional[float64] `json:"needed"`
	// AtStandingSize is what one left at the standing size would have used.
	AtStandingSize poller.Optional[float64] `json:"atStandingSize"`
}

func (e *evidence) spending(f *Fleet) (nodeHours Spending, cost *Spending) {
	var hours, sure, used, needed float64
	for i := range e.samples {
		s := &e.samples[i]
		observed, width, need := e.observedIn(s, e.from, e.to).Hours(), overlap(s, e.from, e.to), e.sizer.nodes(s, recommend.ToAdd)
		size := float64(e.settings.Bound(need, s.Size))
		if need > 0 && hiddenTime(e.samples, i, width) <= width/2 {
			sure += observed
		} else {
			size = max(size, s.MeanSize) // Nothing shows that it could have done with less.
		}
		hours, used, needed = hours+observed, used+observed*s.MeanSize, needed+observed*size
	}
	needKnown := sure > 0 && sure >= hours/2 && !keepsIdleCells(&e.fleet.Fleet)
	standing, standingKnown := f.StandingSize.Get()
	at := func(price float64) Spending {
		return Spending{figure(used * price), knownIf(needKnown, figure(needed*price)), knownIf(standingKnown, figure(float64(standing)*hours*price))}
	}
	if price, ok := e.fleet.Profile.CostPerNodeHour.Get(); ok && hours > 0 {
		cost = new(at(price))
	}
	return at(1), cost
}

// monthlyCost is what so many nodes cost in a month. It is unknown for a fleet that has no price.
func (f *Fleet) monthlyCost(nodes float64) poller.Optional[float64] {
	price, priced := f.Recorded.Profile.CostPerNodeHour.Get()
	return knownIf(priced, rounded(nodes*price*hoursAMonth, 2))
}

// CostChange is what several fleets' changes add to the bill; a saving is negative.
type CostChange struct {
	Currency poller.Optional[string] `json:"currency"`
	PerMonth float64                 `json:"perMonth"`
}

// CostChange is that of the fleet's answer in a what-if, and otherwise that of its decision.
func (f *Fleet) CostChange() poller.Optional[float64] {
	if f.WhatIf != nil {
		return f.WhatIf.CostChangePerMonth
	}
	return f.CostChangePerMonth
}

func totalCostChanges(fleets []Fleet) []CostChange {
	totals := []CostChange{}
	for i := range fleets {
		f := &fleets[i]
		change, ok := f.CostChange().Get()
		if !ok {
			continue
		}
		if j := slices.IndexFunc(totals, func(c CostChange) bool { return c.Currency == f.Currency }); j >= 0 {
			totals[j].PerMonth = rounded(totals[j].PerMonth+change, 2)
		} else {
			totals = append(totals, CostChange{f.Currency, change})
		}
	}
	return totals
}
