package replay

import (
	"time"

	"github.com/celld-exporter/celld-exporter/internal/forecast"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// exporterPolicy is the exporter's own advice.
type exporterPolicy struct {
	settings recommend.Settings
	state    recommend.State
	planner  forecast.Planner
	// plan and last are those of the latest minute.
	plan *recommend.Plan
	last recommend.Recommendation
}

// newExporterPolicy starts from a past, which may be empty.
func newExporterPolicy(settings recommend.Settings, strategy recommend.Strategy, past []history.Sample) *exporterPolicy {
	settings.Strategy, settings.PollInterval, settings.SkipFindings = strategy, time.Minute, true
	settings.Targets.Latency, settings.Targets.CPU = 0, 0 // Demand says nothing of them.
	return &exporterPolicy{settings: settings, planner: forecast.Planner{Recall: func(_, _ time.Time) []history.Sample { return past }}}
}

func (p *exporterPolicy) advise(c *cluster, s sight, now time.Time) int {
	obs := c.observe(s)
	obs.Snapshot.Time = now
	p.plan = p.planner.Plan(p.settings, &obs, p.last.Action)
	obs.Plan = p.plan
	p.state, p.last = recommend.Evaluate(p.settings, p.state, obs, now)
	r := &p.last
	// While approved removals are under way, advice down to that size or above it asks nothing new.
	size := r.Recommended.Or(c.approved)
	if r.Action == recommend.ScaleUp || r.Action == recommend.ScaleDown && size < c.approved {
		return size
	}
	return c.approved
}
