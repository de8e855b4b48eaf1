package replay

import (
	"context"
	"time"
)

// Policy names a row of a [Comparison].
type Policy string

// The policies.
const (
	Standing  Policy = "standing"
	Planned   Policy = "planned"
	Reactive  Policy = "reactive"
	Scheduled Policy = "scheduled"
	KEDA      Policy = "keda"
	KEDALate  Policy = "keda_late"
	Fixed     Policy = "fixed"
	Foresight Policy = "foresight"
)

// Policies returns every policy, in the order that people see them.
func Policies() []Policy {
	return []Policy{Standing, Reactive, Planned, Scheduled, KEDA, KEDALate, Fixed, Foresight}
}

// Score is how one policy did after the warm-up.
type Score struct {
	Policy Policy `json:"policy"`
	// OverloadedMinutes a week had demand above the capacity in service.
	OverloadedMinutes float64 `json:"overloadedMinutesPerWeek"`
	MeanNodes         float64 `json:"meanNodes"`
	// Asks a week include those that were withdrawn, and each week's schedule.
	Asks float64 `json:"asksPerWeek"`

	overloaded int
}

// score runs one policy over the demand, from the size that its first minute needs.
func (o *Options) score(ctx context.Context, d *Demand, policy Policy, advise adviser) Score {
	start, delay := o.nodesFor(int(d.cells[0]), o.Settings.Targets.Cells), o.ApprovalDelay
	if policy == Fixed || policy == Foresight { // These know the demand, and need no approval.
		start, delay = advise(nil, visibleLoad{}, d.start), 0
	} else if policy == KEDA {
		delay = 0
	}
	scoredFrom := d.at(o.unscored())
	var minutes, overloaded, nodes, asks int
	for m := range run(d, newCluster(int(o.CellCap), start), advise, delay) {
		if ctx.Err() != nil {
			break
		}
		if o.Observe != nil {
			o.Observe(policy, m)
		}
		if m.Time.Before(scoredFrom) {
			continue
		}
		minutes, nodes = minutes+1, nodes+m.Replicas
		if m.Demand > m.Capacity {
			overloaded++
		}
		if m.Asked {
			asks++
		}
		if m.Reviewed {
			asks++
		}
	}
	weeks := float64(minutes) / float64(week/time.Minute)
	return Score{policy, float64(overloaded) / weeks, float64(nodes) / float64(minutes), float64(asks) / weeks, overloaded}
}
