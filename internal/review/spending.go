package review

import (
	"slices"

	"github.com/celld-exporter/celld-exporter/poller"
)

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

func (e *evidence) spending(standing poller.Optional[int]) (nodeHours Spending, cost *Spending) {
	var hours, sure, used, needed float64
	for i := range e.samples {
		s, need := &e.samples[i], e.period.atTarget[i]
		observed := e.observedIn(s, e.from, e.to).Hours()
		hours += observed
		used += observed * s.MeanSize
		if width := overlap(s, e.from, e.to); need == 0 || hiddenTime(e.samples, i, width) > width/2 {
			needed += observed * max(s.MeanSize, float64(e.settings.Bound(need, s.Size))) // Nothing shows that it could have done with less.
		} else {
			needed += observed * float64(e.settings.Bound(need, s.Size))
			sure += observed
		}
	}
	at := func(price float64) Spending {
		s := Spending{Used: figure(used * price)}
		if sure > 0 && sure >= hours/2 && !keepsIdleCells(&e.fleet.Fleet) {
			s.Needed = poller.Known(figure(needed * price))
		}
		if size, ok := standing.Get(); ok {
			s.AtStandingSize = poller.Known(figure(float64(size) * hours * price))
		}
		return s
	}
	if price, ok := e.fleet.Profile.CostPerNodeHour.Get(); ok && hours > 0 {
		cost = new(at(price))
	}
	return at(1), cost
}

// monthlyCost is what so many nodes cost in a month. It is unknown for a fleet that has no price.
func (e *evidence) monthlyCost(nodes float64) poller.Optional[float64] {
	if price, ok := e.fleet.Profile.CostPerNodeHour.Get(); ok {
		return poller.Known(rounded(nodes*price*hoursAMonth, 2))
	}
	return poller.Optional[float64]{}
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
