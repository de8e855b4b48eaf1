package replay

import (
	"slices"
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

func (p *exporterPolicy) advise(c *cluster) int {
	obs := c.observe()
	p.planner.Prepare(p.settings, p.calendar, &obs)
	p.plan = obs.Plan
	p.state, p.last = recommend.Evaluate(p.settings, p.state, obs, c.now)
	r := &p.last
	p.planner.Learn(&obs, r)
	// While approved removals are under way, advice down to that size or above it asks nothing new.
	size := r.Recommended.Or(c.approved)
	if r.Action == recommend.ScaleUp || r.Action == recommend.ScaleDown && size < c.approved {
		return size
	}
	return c.approved
}

// scheduler is the scheduled strategy: a person who approves a schedule each
// week, and an autoscaler that takes its steps. Until the first schedule, advice is reactive.
type scheduler struct {
	policy *exporterPolicy
	// own is the calendar without any schedule.
	own      calendar.Calendar
	week     calendar.Week
	reviewAt time.Time
	tolerant bool
	// unscheduled, if not empty, says why some week had no schedule at all.
	unscheduled string
}

func newScheduler(o *Options, past []fleet.Sample, firstReview time.Time) *scheduler {
	s := &scheduler{policy: newExporterPolicy(o, recommend.Scheduled, past), reviewAt: firstReview, tolerant: o.TolerantHPA}
	s.own = o.Calendar.Only(func(e *calendar.Entry) bool { return !e.IsStep() || e.Note != "" })
	s.policy.calendar = s.own
	return s
}

func (s *scheduler) advise(c *cluster) int {
	if c.reviewed = !c.now.Before(s.reviewAt); c.reviewed {
		s.review(c)
	}
	if s.week == nil {
		return s.policy.advise(c)
	}
	// The autoscaler has no policy of its own: it aims at the step, and removes a node when the exporter says that is safe.
	c.approved = s.week.SizeAt(calendar.InWeek(c.now.In(s.own.Location())))
	if s.tolerant && recommend.WithinTolerance(c.paid, c.approved) {
		c.approved = c.paid
	}
	size, advice := s.policy.advise(c), &s.policy.last
	c.removalForbidden = advice.SafeSize >= advice.Current
	if advice.Action == recommend.ScaleUp {
		return max(size, c.approved) // A step may have overtaken the advice.
	}
	return size
}

func (s *scheduler) review(c *cluster) {
	s.reviewAt = s.reviewAt.Add(week)
	obs := c.observe()
	if next := s.policy.planner.Schedule(s.policy.settings, s.policy.calendar, &obs); next.Week != nil {
		s.week = next.Week
		steps := s.week.Entries()
		for i := range steps {
			steps[i].Automatic = s.tolerant // The exporter then asks nobody for a step that the HPA ignores.
		}
		s.policy.calendar.Entries = slices.Concat(s.own.Entries, steps)
	} else if s.week == nil {
		s.unscheduled = next.Doubt
	}
}
