package demo

import (
	"math"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/internal/plan"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// scheduleFor returns a week, in blocks of four hours, that keeps nodes of 1,000 cells at most 83% full.
func scheduleFor(demand sim.Curve) calendar.Week {
	const block, cellsEach, fewest = 4 * 60, 830, 3
	monday := time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)
	sizes := make([]int, calendar.WeekLength/block)
	for at := range calendar.WeekLength {
		cells := demand(monday.Add(time.Duration(at) * time.Minute))
		sizes[at/block] = max(sizes[at/block], int(math.Ceil(cells/cellsEach)), fewest)
	}
	return calendar.NewWeek(func(at calendar.Clock) int { return sizes[at/block] })
}

func scheduledSize(week calendar.Week, at time.Time) int {
	return week.SizeAt(calendar.InWeek(at.UTC()))
}

// loop runs the policy on a simulation of the fleet, with its calendar, and follows no advice.
func (f Fleet) loop(config sim.Config, settings recommend.Settings) sim.Loop {
	loop, steps := sim.Loop{Fleet: sim.New(config), Settings: settings, Approval: sim.Never}, f.Spec().Calendar()
	if settings.Strategy == recommend.Scheduled {
		var planner plan.Planner
		loop.Amend = func(obs *recommend.Observation) { planner.Prepare(settings, steps, obs) }
	}
	return loop
}
