// Package findings_test runs the findings over whole timelines, and on captured bodies.
package findings_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/approve"
	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func find(r recommend.Recommendation, code recommend.Code) (recommend.Finding, bool) {
	i := slices.IndexFunc(r.Findings, func(f recommend.Finding) bool { return f.Code == code })
	if i < 0 {
		return recommend.Finding{}, false
	}
	return approve.Advise(fleet.Spec{}, poller.Snapshot{}, r).Findings[i], true
}

func withEachApprover(t *testing.T, fleet sim.Config, test func(*testing.T, *sim.Loop)) {
	for name, approval := range map[string]time.Duration{"at once": sim.AtOnce, "late": 30 * time.Minute, "never": sim.Never} {
		t.Run(name, func(t *testing.T) { test(t, &sim.Loop{Fleet: sim.New(fleet), Approval: approval}) })
	}
}

func TestWithIdleEvictionOffTheFindingStandsThroughTheOneAddition(t *testing.T) {
	fleet := sim.Config{Nodes: 3, Celld: sim.Celld{MaxResidentCells: 1000, KeepIdle: true}, App: sim.App{Demand: sim.Flat(1200)}}
	withEachApprover(t, fleet, func(t *testing.T, loop *sim.Loop) {
		additions := 0
		for poll := range loop.Run(6 * time.Hour) {
			if f, _ := find(poll.Advice, "idle_eviction_off"); f.Severity != recommend.Warning || !strings.Contains(f.Remedy, "CELLD_IDLE_EVICT_S") {
				t.Fatalf("at %s the findings are %+v", poll.Time, poll.Advice.Findings)
			}
			if f, hot := find(poll.Advice, "hot_node"); hot {
				t.Fatalf("at %s a node that only filled first is blamed: %s", poll.Time, f.Detail)
			}
			if r := poll.Advice.Resized; r != nil && r.To > r.From {
				additions++
			}
		}
		if additions > 1 {
			t.Errorf("got %d additions, want one at most", additions)
		}
	})
}

func TestIncumbentsThatKeepAJoinerUnreadyAreNamedWithTheRemedy(t *testing.T) {
	// Each node is at 70% of its 8 GiB, and its cells stay for days.
	fleet := sim.Config{Nodes: 3, Kubernetes: true, App: sim.App{Demand: sim.Flat(3 * 711), CellMemory: 8 * sim.MiB, Turnover: 72 * time.Hour}}
	withEachApprover(t, fleet, func(t *testing.T, loop *sim.Loop) {
		var last sim.Poll
		for last = range loop.Run(6 * time.Hour) {
			f, found := find(last.Advice, "join_blocked")
			if found != (last.Time.Sub(sim.Epoch()) >= 2*time.Minute) || found && !strings.Contains(f.Remedy, "CELLD_READY_FLEET_GATE_MS=0") {
				t.Fatalf("at %s the findings are %+v", last.Time, last.Advice.Findings)
			}
		}
		if loop.Approval == sim.Never {
			return
		}
		if f, _ := find(last.Advice, "join_blocked"); last.Truth.Ready != 3 || !strings.Contains(f.Detail, "node-3, node-4 stay unready") {
			t.Fatalf("with %+v, the finding says: %s", last.Truth, f.Detail)
		}

		loop.Fleet.ChangeCelld(func(c *sim.Celld) { c.NoGate = true })
		loop.Fleet.RollingRestart()
		loop.Fleet.Advance(time.Hour)
		last = loop.Step()
		if last.Truth.Ready != last.Truth.Size || last.Truth.Size < 4 {
			t.Errorf("after the remedy, not every node is ready: %+v", last.Truth)
		}
	})
}

// daily is at its lowest at midnight, and twice that at noon.
func daily(low float64) sim.Curve {
	return func(at time.Time) float64 { return low * (1.5 - math.Cos(2*math.Pi*at.Sub(sim.Epoch()).Hours()/24)/2) }
}

func TestAHealthyWeekRaisesNothingAboveInfo(t *testing.T) {
	capped := sim.Celld{MaxResidentCells: 1000}
	for name, test := range map[string]struct {
		fleet    sim.Config
		approval time.Duration
	}{
		"a StatefulSet that follows advice": {sim.Config{Nodes: 4, Kubernetes: true, Celld: capped, App: sim.App{Demand: daily(2400)}}, 30 * time.Minute},
		"listed nodes bound by memory":      {sim.Config{Nodes: 7, App: sim.App{Demand: daily(2800), CellMemory: 7 * sim.MiB}}, sim.AtOnce},
		"small nodes at a standing size": {sim.Config{
			Nodes: 4, Kubernetes: true, BootTime: 4 * time.Minute, Celld: sim.Celld{MaxResidentCells: 120, Memory: 2 * sim.GiB},
			App: sim.App{Demand: daily(140), EmptyMemory: 400 * sim.MiB, CellMemory: 4 * sim.MiB},
		}, sim.Never},
		"one node with nothing declared": {sim.Config{Nodes: 1, Told: sim.ToldNothing, App: sim.App{Demand: daily(200)}}, sim.Never},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test.fleet.MissedPolls, test.fleet.BriefWaits = 0.001, 0.002
			app := &test.fleet.App
			app.Noise, app.MemoryNoise, app.PageCache, app.WebSocketsPerCell = 0.02, 100*sim.MiB, 300*sim.MiB, 0.1
			loop := sim.Loop{Fleet: sim.New(test.fleet), Approval: test.approval}
			// At a memory target of 70, a rolling restart of the fleet that memory binds truly stalls on the readiness gate.
			loop.Settings.Targets = recommend.Targets{Memory: 50, CPU: 70, Latency: 250 * time.Millisecond}
			for poll := range loop.Run(7 * 24 * time.Hour) {
				for _, f := range poll.Advice.Findings {
					if f.Severity != recommend.Info {
						t.Fatalf("at %s: %+v", poll.Time, f)
					}
				}
				switch at := poll.Time.Sub(sim.Epoch()); {
				case at%(5*time.Hour) == time.Hour:
					loop.Fleet.Deploy(3 * time.Minute)
				case at%(41*time.Hour) == 9*time.Hour:
					loop.Fleet.RollingRestart()
				}
			}
		})
	}
}
