package promises_test

import (
	"math"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// TestRareScenarios keeps cases that only thousands of seeds find. They are
// written out, so that a change to the generator cannot lose them.
func TestRareScenarios(t *testing.T) {
	for name, s := range map[string]*scenario{
		"page cache takes away headroom, and nothing is declared": pageCacheWithNothingDeclared(),
		"nodes crash in step with the polls":                      crashesInStepWithPolls(),
		"a surge thrashes nodes that have no idle eviction":       suddenThrashing(),
	} {
		t.Run(name, func(t *testing.T) {
			s.say("%s", name)
			r := mustPlay(t, s)
			for i, v := range judge(r) {
				if v.failure != "" {
					t.Error(r.explain(rules()[i], v))
				}
			}
		})
	}
}

// rareDay is a day and an hour of listed nodes of 1 GiB, polled every five minutes, whose advice is followed at once.
func rareDay(seed uint64, nodes int) *scenario {
	return &scenario{
		seed: seed, length: day + time.Hour, requestsPerCell: 0.02,
		settings: recommend.Settings{PollInterval: 5 * time.Minute, Strategy: recommend.Reactive},
		fleet: sim.Config{
			Seed: seed, Nodes: nodes, Imbalance: 0.1, Celld: sim.Celld{Memory: sim.GiB, CPUs: 2},
			App: sim.App{EmptyMemory: 50 * sim.MiB, CellMemory: 4 * sim.MiB},
		},
	}
}

func pageCacheWithNothingDeclared() *scenario {
	s := rareDay(7000036, 3)
	s.fleet.Told, s.fleet.DrainTime = sim.ToldNothing, 5*time.Second
	s.fleet.App.Dip, s.fleet.App.Noise, s.fleet.App.MemoryNoise = 30*time.Minute, 0.02, 8*sim.MiB
	surge := sim.Ramp(0, 1.33, sim.Epoch().Add(s.length-25*time.Minute), time.Minute)
	s.setLoad(func(at time.Time) float64 {
		return max(0.09+0.35*(1-math.Cos(2*math.Pi*at.Sub(sim.Epoch()).Hours()/24))/2, surge(at))
	})
	cache := pageCache(s, dice{})
	cache.from, cache.until = 5*time.Hour+14*time.Minute, s.length
	s.faults = []fault{cache}
	return s
}

func crashesInStepWithPolls() *scenario {
	s := rareDay(7000745, 5)
	s.settings.MinReplicas, s.settings.MaxReplicas = 1, 7
	s.fleet.Celld.MaxRSS, s.fleet.Celld.NoGate = poller.Known(512*sim.MiB), true
	s.fleet.App = sim.App{EmptyMemory: 150 * sim.MiB, CellMemory: sim.MiB / 4, Turnover: 5 * time.Minute, Dip: 10 * time.Minute, Noise: 0.02, MemoryNoise: 8 * sim.MiB}
	s.setLoad(sim.Flat(0.505))
	crashes := onNodes(2, sim.Fault{CrashAfter: 3 * time.Minute, Backoff: 2 * time.Minute}, "")
	crashes.until = 8*time.Hour + 49*time.Minute
	s.faults = []fault{crashes}
	return s
}

func suddenThrashing() *scenario {
	s := rareDay(30040, 2)
	s.length, s.settings.PollInterval = 2*time.Hour, time.Minute
	s.fleet.Told, s.fleet.Celld.KeepIdle, s.fleet.Celld.NoGate = sim.ToldMemory, true, true
	s.fleet.App.Turnover, s.fleet.App.Dip, s.fleet.Imbalance = 20*time.Minute, time.Minute, 0
	s.fleet.BootTime, s.fleet.App.PageCache = 30*time.Second, 51*sim.MiB
	s.settings.Targets.CPU, s.requestsPerCell = 70, 3.5
	s.setLoad(sim.Ramp(0.1, 2.7, sim.Epoch().Add(30*time.Minute), time.Minute))
	return s
}

func TestAdditionsStopOnceThrashingHasEnded(t *testing.T) {
	s := rareDay(50137, 2)
	s.length, s.settings.PollInterval = 3*time.Hour, 15*time.Second
	s.fleet.Celld.KeepIdle, s.fleet.Celld.NoGate, s.fleet.BootTime, s.fleet.App.Turnover = true, true, 30*time.Second, 5*time.Minute
	s.setLoad(sim.Flat(3.3))
	if r := mustPlay(t, s); r.last().Size > r.enough(len(r.moments)-1)+1 || r.last().thrashing() {
		t.Errorf("want the thrashing to end near %d nodes:\n%s", r.enough(len(r.moments)-1), r.timeline(len(r.moments)-1, 8))
	}
}

func TestNewNodesThatTheGateKeepsFromTrafficEarnNoMore(t *testing.T) {
	s := rareDay(17307, 10)
	s.approval, s.settings.Strategy = 30*time.Minute, recommend.Standing
	s.fleet.Told, s.fleet.BootTime, s.fleet.Imbalance, s.fleet.BriefLatches = sim.ToldNothing, 4*time.Minute, 0.05, true
	s.fleet.App.WebSocketsPerCell, s.fleet.App.Noise, s.fleet.App.Turnover, s.fleet.App.Dip = 1, 0.02, 20*time.Minute, 30*time.Minute
	s.setLoad(sim.Flat(0.84))
	deploy := deployment(s, dice{})
	deploy.until = s.length
	s.faults = []fault{deploy}

	moments := mustPlay(t, s).moments
	if last := moments[len(moments)-1]; last.Size != 12 || last.Ready != 10 {
		t.Errorf("%d of %d nodes are ready after a day, want the first 10 and two additions", last.Ready, last.Size)
	}
}
