// Package demo defines the simulated fleets that the demo command shows, and serves them on loopback.
package demo

import (
	"math"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// namespace marks every fleet of the demo as what it is.
const namespace = "simulated"

const fourWeeks = 28 * 24 * time.Hour

// Fleet is one simulated fleet.
type Fleet struct {
	Name string
	// Shows says, for people, what to expect of it.
	Shows string
	// Sim is the fleet as the demo starts. Its demand is defined for the past too.
	Sim  sim.Config
	Past Past
	// Settings have the default windows and cooldowns.
	Settings        recommend.Settings
	Floors          []calendar.Entry
	CostPerNodeHour float64
}

// Fleets returns the fleets of a demo that starts at the given time. Nobody
// follows their advice, and from then on each one's demand stays, at every hour
// of the week, within the range that gives what it shows.
func Fleets(start time.Time) []Fleet {
	capped := sim.Celld{MaxResidentCells: 1000, Memory: 4 * sim.GiB}
	launch := start.Truncate(24 * time.Hour).Add(2*24*time.Hour + 14*time.Hour)
	officeHours := weekly(1500, 7000)
	schedule := scheduleFor(officeHours)
	fleets := []Fleet{{
		Name: "chat", Shows: "has outgrown its nodes: advice up",
		Sim: sim.Config{Nodes: 4, Celld: capped, App: sim.App{
			Demand:            times(weekly(2900, 3850), sim.Ramp(0.6, 1, start.Add(-fourWeeks), fourWeeks)),
			WebSocketsPerCell: 3,
		}},
		Settings: recommend.Settings{MinReplicas: 3, MaxReplicas: 10, WebSockets: true},
		Past: Past{Nodes: 3, Resizes: []Resize{
			{Day: 1, To: 4, Delay: 40 * time.Minute}, {Day: 22, To: 5, Delay: 25 * time.Minute}, {Day: 24.5, To: 4, Unasked: true},
		}},
		CostPerNodeHour: 0.07,
	}, {
		Name: "documents", Shows: "has more nodes than it needs: advice down",
		Sim: sim.Config{Nodes: 10, Celld: capped, App: sim.App{
			Demand: times(weekly(1800, 4600), sim.Ramp(1.4, 1, start.Add(-fourWeeks), fourWeeks*3/4)),
		}},
		Settings:        recommend.Settings{MinReplicas: 3, MaxReplicas: 16},
		Past:            Past{Nodes: 12, Resizes: []Resize{{Day: 12, To: 11, Delay: 2 * time.Hour}, {Day: 23, To: 10, Delay: 3 * time.Hour}}},
		CostPerNodeHour: 0.07,
	}, {
		// Each node sheds at about 400 cells.
		Name: "games", Shows: "is out of memory after a launch: shedding",
		Sim: sim.Config{Nodes: 3, Celld: sim.Celld{Memory: 8 * sim.GiB, CPUs: 4}, App: sim.App{
			Demand:     times(weekly(520, 780), sim.Ramp(1, 2.5, start.Add(-20*time.Minute), 15*time.Minute)),
			CellMemory: 16 * sim.MiB,
		}},
		Settings:        recommend.Settings{MinReplicas: 3, MaxReplicas: 12},
		Past:            Past{Nodes: 3},
		CostPerNodeHour: 0.14,
	}, {
		Name: "sessions", Shows: "is healthy, plans ahead, and has a launch in two days",
		Sim:             sim.Config{Nodes: 3, Celld: capped, App: sim.App{Demand: weekly(800, 1900)}},
		Settings:        recommend.Settings{MinReplicas: 3, MaxReplicas: 12, Strategy: recommend.Planned},
		Floors:          []calendar.Entry{{From: calendar.At(launch), Until: calendar.At(launch.Add(10 * time.Hour)), Load: 3, Note: "launch"}},
		Past:            Past{Nodes: 4, Resizes: []Resize{{Day: 22, To: 3, Delay: 50 * time.Minute}}},
		CostPerNodeHour: 0.07,
	}, {
		Name: "workspaces", Shows: "follows a weekly schedule",
		Sim:             sim.Config{Nodes: scheduledSize(schedule, start), Celld: capped, App: sim.App{Demand: officeHours}},
		Settings:        recommend.Settings{MinReplicas: 3, MaxReplicas: 12, Strategy: recommend.Scheduled},
		Floors:          schedule.Entries(),
		Past:            Past{Nodes: scheduledSize(schedule, start)},
		CostPerNodeHour: 0.07,
	}}

	for i := range fleets {
		f := &fleets[i]
		f.Settings.Namespace, f.Settings.Fleet = namespace, f.Name
		f.Sim.Name, f.Sim.Seed, f.Sim.Start = f.Name, uint64(i), start
		f.Sim.Imbalance = 0.03
		f.Sim.App.Noise, f.Sim.App.MemoryNoise, f.Sim.App.PageCache = 0.005, 16*sim.MiB, 200*sim.MiB
		if f.Sim.Celld == capped {
			f.Sim.App.CellMemory = 5 * sim.MiB / 2
		}
	}
	return fleets
}

// Spec describes the fleet to the daemon, apart from its nodes.
func (f Fleet) Spec() fleet.Spec {
	return fleet.Spec{
		ID:              fleet.ID{Namespace: namespace, Name: f.Name},
		Settings:        f.Settings.WithDefaults(),
		Floors:          f.Floors,
		Owner:           fleet.Owner{Command: "fly scale count {{.To}} --app " + namespace + "-" + f.Name},
		CostPerNodeHour: poller.Known(f.CostPerNodeHour),
		Currency:        "$",
	}
}

// weekly is at low at 03:00 UTC each day, and peaks at 15:00: at high on a
// Wednesday, and about half way there at the weekend.
func weekly(low, high float64) sim.Curve {
	peaks := [...]float64{
		time.Monday: 0.9, time.Tuesday: 0.95, time.Wednesday: 1, time.Thursday: 0.95, time.Friday: 0.85,
		time.Saturday: 0.55, time.Sunday: 0.5,
	}
	return func(at time.Time) float64 {
		// Days change at the trough, so that the curve has no step.
		at = at.UTC().Add(-3 * time.Hour)
		day := at.Sub(at.Truncate(24*time.Hour)).Hours() / 24
		return low + (high-low)*peaks[at.Weekday()]*(1-math.Cos(2*math.Pi*day))/2
	}
}

func times(a, b sim.Curve) sim.Curve {
	return func(at time.Time) float64 { return a(at) * b(at) }
}
