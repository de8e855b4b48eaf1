package demo

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestEachFleetShowsItsStateSoonAndKeepsItAtAnyHourOfTheWeek(t *testing.T) {
	want := map[string]struct {
		after time.Duration
		shows func(recommend.Recommendation) bool
	}{
		"chat": {6 * time.Second, func(r recommend.Recommendation) bool {
			return r.Action == recommend.ScaleUp && r.Reason == recommend.ReasonCells && !r.Urgent
		}},
		"documents": {10 * time.Second, func(r recommend.Recommendation) bool { return r.Action == recommend.ScaleDown }},
		"games": {0, func(r recommend.Recommendation) bool {
			return r.Action == recommend.ScaleUp && r.Reason == recommend.ReasonShedding && r.Urgent
		}},
		"workspaces": {0, func(r recommend.Recommendation) bool { return r.Reason == recommend.ReasonSteady }},
		"sessions": {0, func(r recommend.Recommendation) bool {
			return r.Reason == recommend.ReasonSteady &&
				!slices.ContainsFunc(r.Findings, func(f recommend.Finding) bool { return f.Severity != recommend.Info })
		}},
	}
	// These starts include each day's peak and trough.
	for hour := 3; hour < 7*24; hour += 6 {
		start := sim.Epoch().Add(time.Duration(hour) * time.Hour)
		for _, f := range Fleets(start) {
			loop := f.loop(f.Sim, hurried(f.Settings))
			for poll := range loop.Run(10 * time.Minute) {
				if elapsed := poll.Time.Sub(start); elapsed >= want[f.Name].after && !want[f.Name].shows(poll.Advice) {
					t.Fatalf("%s, %s after a start at %s: %s %s: %s\n%v",
						f.Name, elapsed, start, poll.Advice.Action, poll.Advice.Reason, poll.Advice.Summary, poll.Advice.Findings)
				}
			}
		}
	}
}

func TestDemandRepeatsWeeklyFromTheStartAndHasNoStep(t *testing.T) {
	const week = 7 * 24 * time.Hour
	start := sim.Epoch().Add(100 * time.Hour)
	for _, f := range Fleets(start) {
		demand := f.Sim.App.Demand
		for at := start.Add(-fourWeeks); at.Before(start.Add(week)); at = at.Add(10 * time.Second) {
			if change := demand(at.Add(10*time.Second))/demand(at) - 1; math.Abs(change) > 0.02 {
				t.Fatalf("%s: demand moves by %.1f%% in 10s at %s", f.Name, 100*change, at)
			}
			if !at.Before(start) && demand(at) != demand(at.Add(week)) {
				t.Fatalf("%s: demand at %s differs a week later", f.Name, at)
			}
		}
	}
}
