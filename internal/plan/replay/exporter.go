package replay

import (
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/plan"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// exporterPolicy is the exporter's own advice.
type exporterPolicy struct {
	settings recommend.Settings
	calendar calendar.Calendar
	state    recommend.State
	planner  plan.Planner
	// plan and last are those of the latest minute.
	plan *recommend.Plan
	last recommend.Recommendation
}

// newExporterPolicy starts from a past, which may be empty.
func newExporterPolicy(o *Options, strategy recommend.Strategy, past []fleet.Sample) *exporterPolicy {
	settings := o.Settings
	settings.Strategy, settings.PollInterval, settings.SkipFindings = strategy, time.Minute, true
	settings.Targets.Latency, settings.Targets.CPU = 0, 0 // Demand says nothing of them.
	recall := func(_, _ time.Time) ([]fleet.Sample, error) { return past, nil }
	return &exporterPolicy{settings: settings, calendar: o.Calendar, planner: plan.Planner{Recall: recall}}
}

func (p *exporterPolicy) advise(c *cluster, s visibleLoad, now time.Time) int {
	obs := c.observe(s)
	obs.Snapshot.Time = now
	p.planner.Prepare(p.settings, p.calendar, &obs)
	p.plan = obs.Plan
	p.state, p.last = recommend.Evaluate(p.settings, p.state, obs, now)
	r := &p.last
	p.planner.Learn(&obs, r)
	// While approved removals are under way, advice down to that size or above it asks nothing new.
	size := r.Recommended.Or(c.approved)
	if r.Action == recommend.ScaleUp || r.Action == recommend.ScaleDown && size < c.approved {
		return size
	}
	return c.approved
}
