package demo

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Past is how a fleet came to the size at which the demo finds it.
type Past struct {
	// Nodes is its size four weeks before.
	Nodes int
	// Resizes are what people did, in order.
	Resizes []Resize
}

// Resize is a person's change of size. It comes at the first chance after some
// days: when advice that way has stood for Delay or, if it is Unasked, at once.
type Resize struct {
	Day     float64
	To      int
	Delay   time.Duration
	Unasked bool
}

// Backfill records the four weeks before the fleets start, by running the
// policy on the simulator. One poll a sample keeps that to about a second.
func Backfill(ctx context.Context, store *history.Store, fleets []Fleet) error {
	var running sync.WaitGroup
	for _, f := range fleets {
		running.Go(func() { f.backfill(ctx, store) })
	}
	running.Wait()
	return store.Flush(ctx)
}

func (f Fleet) backfill(ctx context.Context, store *history.Store) {
	spec, config, resizes := f.Spec(), f.Sim, f.Past.Resizes
	spec.Settings.PollInterval = fleet.SampleWidth
	end := f.Sim.Start
	config.Start, config.Nodes = end.Add(-fourWeeks), f.Past.Nodes
	loop := f.loop(config, spec.Settings)
	week := spec.Calendar().Week()
	for poll := range loop.Run(fourWeeks) {
		if ctx.Err() != nil {
			return
		}
		spec.Targets = make([]poller.Target, len(poll.Observation.Snapshot.Nodes))
		for i := range spec.Targets {
			spec.Targets[i] = poll.Observation.Snapshot.Nodes[i].Target
		}
		store.Record(fleet.View{Spec: spec, Observation: poll.Observation, Advice: fleet.Advice{Recommendation: poll.Advice}, State: poll.State})
		if next := poll.Time.Add(fleet.SampleWidth); week != nil && scheduledSize(week, next) != poll.Advice.Current {
			loop.Fleet.Resize(scheduledSize(week, next))
		}
		if len(resizes) > 0 && resizes[0].due(poll.Time.Sub(config.Start), &poll) {
			loop.Fleet.Resize(resizes[0].To)
			resizes = resizes[1:]
		}
	}
}

// due is true after three days whatever the advice, so that the fleet always ends at its present size.
func (r Resize) due(elapsed time.Duration, poll *sim.Poll) bool {
	late := elapsed.Hours()/24 - r.Day
	way := recommend.ScaleUp
	if r.To < poll.Advice.Current {
		way = recommend.ScaleDown
	}
	return late >= 3 || late >= 0 && (r.Unasked || poll.Advice.Action == way && poll.Time.Sub(poll.Advice.Since) >= r.Delay)
}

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
