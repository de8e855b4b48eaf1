package review

import (
	"slices"

	"github.com/celld-exporter/celld-exporter/poller"
)

// Spending is node-hours, or what they cost, over the time that was observed.
type Spending struct {
	Used float64 `json:"used"`
	// Needed is what a fleet that was resized to its target at every sample would have used.
	Needed poller.Optional[float64] `json:"needed"`
	// AtStandingSize is what one left at the standing size would have used.
	AtStandingSize poller.Optional[float64] `json:"atStandingSize"`
}

func (e *evidence) spending(standing poller.Optional[int]) (nodeHours Spending, cost *Spending) {
	var hours, used, needed float64
	for i := range e.samples {
		s := &e.samples[i]
		observed := e.observed(s, e.from, e.to).Hours()
		hours += observed
		used += observed * s.MeanSize
		if e.needs[i] == 0 {
			needed += observed * s.MeanSize // Nothing shows that it could have done with less.
		} else {
			needed += observed * float64(e.settings.Bound(e.needs[i], s.Size))
		}
	}
	at := func(price float64) Spending {
		s := Spending{Used: figure(used * price)}
		if slices.Max(e.needs) > 0 && !e.fleet.Profile.IdleEviction.Is(false) {
			s.Needed = poller.Known(figure(needed * price))
		}
		if size, ok := standing.Get(); ok {
			s.AtStandingSize = poller.Known(figure(float64(size) * hours * price))
		}
		return s
	}
	if price, ok := e.fleet.Profile.CostPerNodeHour.Get(); ok {
		cost = new(at(price))
	}
	return at(1), cost
}
