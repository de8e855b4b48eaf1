// Package latency_test runs the latency and CPU signals against simulated fleets, and against a real Prometheus.
package latency_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// busyFleet has few cells. Each node serves 400 requests a second at most, with a p95 of 40ms when idle.
func busyFleet(nodes int, requests sim.Curve) sim.Config {
	return sim.Config{Nodes: nodes, Celld: sim.Celld{MaxResidentCells: 1000}, App: sim.App{Demand: sim.Flat(60), Requests: requests, Noise: 0.02}}
}

func byLatency(target time.Duration) recommend.Targets { return recommend.Targets{Latency: target} }

// outcome is what six hours of following the advice came to.
type outcome struct {
	sim.Poll
	additions, removals int
	reasons             []recommend.Reason
}

func follow(t *testing.T, fleet sim.Config, targets recommend.Targets, check func(*testing.T, outcome)) {
	for _, platform := range []string{"kubernetes", "listed"} {
		fleet.Kubernetes = platform == "kubernetes"
		for name, approval := range map[string]time.Duration{"at once": sim.AtOnce, "late": 30 * time.Minute} {
			t.Run(platform+"/"+name, func(t *testing.T) {
				loop := sim.Loop{Fleet: sim.New(fleet), Approval: approval, Settings: recommend.Settings{Targets: targets}}
				var o outcome
				for o.Poll = range loop.Run(6 * time.Hour) {
					if r := o.Advice.Resized; r != nil && r.To > r.From {
						o.additions++
					} else if r != nil {
						o.removals++
					}
					if !slices.Contains(o.reasons, o.Advice.Reason) {
						o.reasons = append(o.reasons, o.Advice.Reason)
					}
				}
				check(t, o)
				if t.Failed() {
					t.Logf("%d nodes after %d additions and %d removals, for %v: %s", o.Truth.Size, o.additions, o.removals, o.reasons, o.Advice.Summary)
				}
			})
		}
	}
}

func (o outcome) settledAt(t *testing.T, least, most int) {
	t.Helper()
	if o.Truth.Size < least || o.Truth.Size > most {
		t.Errorf("want %d to %d nodes", least, most)
	}
	if o.additions > 0 && o.removals > 0 {
		t.Error("the size went both ways")
	}
}

func TestAFleetBoundByTrafficGrowsUntilItIsWithinTarget(t *testing.T) {
	for name, test := range map[string]struct {
		fleet       sim.Config
		targets     recommend.Targets
		reason      recommend.Reason
		least, most int
	}{
		// 100ms is 60% of a node's CPUs.
		"latency":                  {busyFleet(3, sim.Flat(1100)), byLatency(100 * time.Millisecond), recommend.ReasonLatency, 5, 5},
		"latency that keeps going": {busyFleet(3, sim.Ramp(600, 2300, sim.Epoch(), 4*time.Hour)), byLatency(100 * time.Millisecond), recommend.ReasonLatency, 10, 10},
		"latency from saturation":  {busyFleet(2, sim.Flat(2000)), byLatency(100 * time.Millisecond), recommend.ReasonLatency, 9, 9},
		"cpu":                      {busyFleet(3, sim.Flat(1250)), recommend.Targets{CPU: 70}, recommend.ReasonCPU, 5, 5},
		"cpu from saturation":      {busyFleet(2, sim.Flat(2000)), recommend.Targets{CPU: 70}, recommend.ReasonCPU, 8, 8},
	} {
		t.Run(name, func(t *testing.T) {
			follow(t, test.fleet, test.targets, func(t *testing.T, o outcome) {
				o.settledAt(t, test.least, test.most)
				if !slices.Contains(o.reasons, test.reason) || slices.Contains(o.reasons, recommend.ReasonNodesWillNotHelp) {
					t.Errorf("want advice for %s, and no hold that says it is futile", test.reason)
				}
			})
		})
	}
}

func TestLatencyThatNodesDoNotImproveGetsTwoAdditionsAndAReason(t *testing.T) {
	fleet := busyFleet(3, sim.Flat(100))
	fleet.App.BackendLatency = 400 * time.Millisecond
	follow(t, fleet, byLatency(250*time.Millisecond), func(t *testing.T, o outcome) {
		o.settledAt(t, 5, 5)
		if o.Advice.Reason != recommend.ReasonNodesWillNotHelp || !strings.Contains(o.Advice.Summary, "p95 latency") {
			t.Error("want a hold that says why")
		}
		if !slices.ContainsFunc(o.Advice.Findings, func(f recommend.Finding) bool {
			return f.Code == "nodes_will_not_help" && f.Severity == recommend.Warning && strings.Contains(f.Fix.Advice, "slow bucket")
		}) {
			t.Errorf("the findings are %+v", o.Advice.Findings)
		}
	})
}

func TestAnOversizedFleetShrinksOnlyAsFarAsTheSignalAllows(t *testing.T) {
	for name, test := range map[string]struct {
		fleet       sim.Config
		targets     recommend.Targets
		least, most int
	}{
		// Four nodes are at 31% and three at 42%.
		"cpu":                {busyFleet(7, sim.Flat(500)), recommend.Targets{CPU: 70}, 3, 3},
		"cpu of half target": {busyFleet(9, sim.Flat(500)), recommend.Targets{CPU: 40}, 6, 6},
		"no requests":        {busyFleet(5, sim.Flat(0)), byLatency(100 * time.Millisecond), 2, 2},
	} {
		t.Run(name, func(t *testing.T) {
			follow(t, test.fleet, test.targets, func(t *testing.T, o outcome) { o.settledAt(t, test.least, test.most) })
		})
	}
}

// Latency is a cliff: four nodes are well within the target, and three far above it.
func TestAFleetDoesNotSeesawOverALatencyCliff(t *testing.T) {
	follow(t, busyFleet(3, sim.Flat(1100)), byLatency(250*time.Millisecond), func(t *testing.T, o outcome) {
		o.settledAt(t, 4, 4)
	})
}
