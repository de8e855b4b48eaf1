package replay

import (
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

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
	// called is the size that was last called for. Any other approved size is a person's, and is a floor until floorEnds.
	called, floor int
	floorEnds     time.Time
}

func newScheduler(o *Options, past []fleet.Sample, firstReview time.Time) *scheduler {
	s := &scheduler{policy: newExporterPolicy(o, recommend.Scheduled, past), reviewAt: firstReview, tolerant: o.TolerantHPA}
	s.own = o.Calendar.Only(func(e *calendar.Entry) bool { return !e.IsStep() || e.Note != "" })
	s.policy.calendar = s.own
	return s
}

func (s *scheduler) advise(c *cluster, seen visibleLoad, now time.Time) int {
	if s.week != nil && c.approved != s.called {
		s.floor, s.floorEnds = c.approved, now.Add(recommend.RaisedFor)
	}
	if c.reviewed = !now.Before(s.reviewAt); c.reviewed {
		s.review(c, seen, now)
	}
	if s.week == nil {
		return s.policy.advise(c, seen, now)
	}
	s.called = s.week.SizeAt(calendar.InWeek(now.In(s.own.Location())))
	if s.tolerant && recommend.WithinTolerance(c.paid, s.called) {
		s.called = c.paid
	}
	if now.Before(s.floorEnds) {
		s.called = max(s.called, s.floor)
	}
	c.approved = s.called
	size, advice := s.policy.advise(c, seen, now), &s.policy.last
	c.removalForbidden = advice.SafeSize >= advice.Current
	if advice.Action == recommend.ScaleUp {
		return max(size, c.approved) // A step may have overtaken the advice.
	}
	return size
}

func (s *scheduler) review(c *cluster, seen visibleLoad, now time.Time) {
	s.reviewAt = s.reviewAt.Add(week)
	obs := c.observe(seen)
	obs.Snapshot.Time = now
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
