package recommend

import (
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/recommend/internal/findings"
)

// State is what the policy remembers of one fleet. The zero State is a fresh
// start. It is an immutable value, safe to keep and to share.
//
// As JSON it holds what must survive a restart: open advice and cooldowns.
// Windows are left out, and start again at the next poll.
type State struct {
	assessing  assessMemory
	diagnosing findings.Memory
	deciding   decideMemory
	// upEvidence is a clause, in the past tense, for what last confirmed the open advice up.
	upEvidence string
	learned    Learned
}

// at returns the state as it stands at a time. If the clock has stepped back,
// the remembered times move with it, so that cooldowns keep their length.
func (s State) at(now time.Time) State {
	by := now.Sub(s.assessing.seen)
	if s.assessing.seen.IsZero() || by >= 0 {
		return s
	}
	a, d := &s.assessing, &s.deciding
	times := []*time.Time{
		&a.change.at, &a.change.grewAt, &a.change.addedAt, &a.change.readyAt, &a.change.removedAt,
		&d.open.up.confirmedAt, &d.open.down.steppedAt, &d.denial.since, &d.denial.last,
	}
	a.trials, d.Floors = slices.Clone(a.trials), slices.Clone(d.Floors)
	for i := range d.Floors {
		times = append(times, &d.Floors[i].Until)
	}
	for i := range a.trials {
		times = append(times, &a.trials[i].firingSince, &a.trials[i].firedAt)
	}
	for _, t := range times {
		if !t.IsZero() {
			*t = t.Add(by)
		}
	}
	return s
}
