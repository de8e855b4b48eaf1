package sim_test

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/poller"
)

func capped(nodes int, demand float64) sim.Config {
	return sim.Config{Nodes: nodes, Celld: sim.Celld{MaxResidentCells: 1000}, App: sim.App{Demand: sim.Flat(demand)}}
}

// small nodes have 1,000 MiB and use 100 MiB empty, so that each cell is 0.1% of memory.
func small(nodes int, demand float64) sim.Config {
	return sim.Config{
		Nodes: nodes,
		Celld: sim.Celld{Memory: 1000 * sim.MiB},
		App:   sim.App{Demand: sim.Flat(demand), EmptyMemory: 100 * sim.MiB, CellMemory: sim.MiB},
	}
}

func nodes(f *sim.Fleet) []poller.Node { return f.Observe().Snapshot.Nodes }

func state(f *sim.Fleet, i int) *poller.State { return nodes(f)[i].State }

func resident(f *sim.Fleet) (cells uint64) {
	for _, n := range nodes(f) {
		if n.State != nil {
			cells += n.State.Occupied
		}
	}
	return cells
}

func setDemand(f *sim.Fleet, cells float64) {
	f.ChangeApp(func(a *sim.App) { a.Demand = sim.Flat(cells) })
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func between(t *testing.T, what string, got, low, high uint64) {
	t.Helper()
	if got < low || got > high {
		t.Errorf("%s: got %d, want %d to %d", what, got, low, high)
	}
}

func TestTheCapQueuesAndNeverSheds(t *testing.T) {
	f := sim.New(capped(2, 3000))
	f.Advance(time.Minute)
	s := state(f, 0)
	equal(t, "occupied", s.Occupied, 1000)
	equal(t, "shedding", s.Shedding, poller.Known(false))
	equal(t, "capacity_waiting, which saturates", s.CapacityWaiting, poller.Known[uint64](16))
	equal(t, "restoring", s.Restoring.Or(0), s.Activating.Or(0)+s.ActivationWaiting.Or(0))
	equal(t, "unserved", f.Truth().Unserved, 1000)
}

func TestTheLatchClosesAt80AndClearsAt64Percent(t *testing.T) {
	f := sim.New(small(1, 540))
	equal(t, "headroom at 64%", state(f, 0).Headroom, poller.Known(true))
	setDemand(f, 699)
	f.Advance(time.Second)
	equal(t, "headroom at 79.9%", state(f, 0).Headroom, poller.Known(false))
	equal(t, "reason at 79.9%", state(f, 0).SheddingReason, "")

	setDemand(f, 900)
	f.Advance(time.Second)
	equal(t, "reason", state(f, 0).SheddingReason, "memory")
	for range 60 {
		before := state(f, 0).Occupied
		f.Advance(time.Second)
		between(t, "occupied under pressure", state(f, 0).Occupied, 0, before-1)
		if state(f, 0).Shedding.Is(false) {
			break
		}
	}
	between(t, "occupied when the latch clears", state(f, 0).Occupied, 535, 540)
}

func TestPageCacheAloneLatchesTheHardLimit(t *testing.T) {
	for _, test := range []struct {
		cache    sim.Bytes
		headroom bool
		reason   string
	}{{500, true, ""}, {600, false, ""}, {800, false, "rss-hard"}} {
		config := small(1, 100)
		config.App.PageCache = test.cache * sim.MiB
		s := state(sim.New(config), 0)
		equal(t, "headroom", s.Headroom, poller.Known(test.headroom))
		equal(t, "reason", s.SheddingReason, test.reason)
	}
}

func TestANodeShedsWithNoCellsUntilItsThresholdIsRaised(t *testing.T) {
	config := small(2, 100)
	config.Celld.MaxRSS = poller.Known(128 * sim.MiB)
	config.App.ActiveCache = 60 * sim.MiB
	f := sim.New(config)
	f.Advance(time.Hour)
	equal(t, "reason", state(f, 0).SheddingReason, "memory")
	equal(t, "resident", resident(f), 0)

	f.ChangeCelld(func(c *sim.Celld) { c.MaxRSS = poller.Known(800 * sim.MiB) })
	f.Advance(time.Hour)
	equal(t, "reason before a restart", state(f, 0).SheddingReason, "memory")
	f.Recreate()
	f.Advance(5 * time.Minute)
	equal(t, "reason after it", state(f, 0).SheddingReason, "")
	equal(t, "resident after it", resident(f), 100)
	equal(t, "declared threshold", nodes(f)[0].Limits.Threshold(), poller.Known(uint64(800*sim.MiB)))
}

func TestWithSheddingOffALeakEndsInARestart(t *testing.T) {
	config := small(1, 100)
	config.Kubernetes, config.Celld.MaxRSS, config.App.LeakPerHour = true, poller.Known[sim.Bytes](0), 100*sim.MiB
	f := sim.New(config)
	f.Advance(7 * time.Hour)
	equal(t, "in use", state(f, 0).InUseBytes.Or(0)/uint64(sim.MiB), 900)
	equal(t, "headroom", state(f, 0).Headroom, poller.Known(true))
	f.Advance(2 * time.Hour)
	equal(t, "restarts", nodes(f)[0].Pod.Restarts, 1)
}

func TestOccupiedFollowsDemandOnlyWithIdleEviction(t *testing.T) {
	for keepIdle, want := range map[bool]uint64{false: 600, true: 3000} {
		config := capped(3, 1200)
		config.Celld.KeepIdle = keepIdle
		f := sim.New(config)
		f.Advance(time.Hour)
		setDemand(f, 600)
		f.Advance(time.Hour)
		equal(t, "resident", resident(f), want)
		equal(t, "unserved", f.Truth().Unserved, 0)
	}
}

func TestANewNodeBootsAndThenFillsSlowly(t *testing.T) {
	config := capped(3, 2400)
	config.BootTime = 10 * time.Minute
	f := sim.New(config)
	f.Resize(4)
	f.Advance(9 * time.Minute)
	equal(t, "cause while booting", nodes(f)[3].Failure.Cause, poller.CauseRefused)
	f.Advance(3 * time.Minute)
	between(t, "occupied after 2m", state(f, 3).Occupied, 30, 90)
	between(t, "owned after 2m", state(f, 3).OwnedCells.Or(0), 400, 900)
	f.Advance(2 * time.Hour)
	between(t, "occupied after 2h", state(f, 3).Occupied, 595, 600)
}

func TestImbalanceSpreadsCellsUnevenly(t *testing.T) {
	config := capped(5, 2500)
	config.Imbalance = 0.1
	f := sim.New(config)
	between(t, "the favoured node's cells", state(f, 0).Occupied, 530, 560)
	between(t, "the slighted node's cells", state(f, 4).Occupied, 440, 470)
}

func TestTheGateKeepsAJoinerOutUntilEveryNodeHasHeadroom(t *testing.T) {
	f := sim.New(small(2, 1200))
	f.Resize(3)
	f.Advance(time.Hour)
	equal(t, "ready at 70%", f.Truth().Ready, 2)
	equal(t, "the joiner's cells", state(f, 2).Occupied, 0)

	setDemand(f, 1000)
	f.Advance(15 * time.Second)
	equal(t, "ready at 60%", f.Truth().Ready, 3)
	setDemand(f, 1400)
	f.Advance(15 * time.Second)
	equal(t, "ready once open", f.Truth().Ready, 3)
}

func TestAnUnreadyJoinerTakesOverflow(t *testing.T) {
	config := small(2, 1300)
	config.Celld.MaxResidentCells = 600
	f := sim.New(config)
	f.Resize(3)
	f.Advance(time.Minute)
	equal(t, "ready", f.Truth().Ready, 2)
	equal(t, "unserved", f.Truth().Unserved, 0)
	equal(t, "the joiner's cells", state(f, 2).Occupied, 100)
}

func TestOccupiedDipsAfterADrain(t *testing.T) {
	config := capped(4, 2400)
	config.Kubernetes, config.App.Dip = true, 30*time.Minute
	f := sim.New(config)
	equal(t, "next removed", f.Observe().Workload.NextRemoved, "node-3")
	f.Resize(3)
	f.Advance(15 * time.Second)
	equal(t, "draining", state(f, 3).Draining, poller.Known(true))
	equal(t, "desired", f.Observe().Workload.Desired, 3)
	f.Advance(29 * time.Minute)
	equal(t, "nodes", len(nodes(f)), 3)
	between(t, "resident in the dip", resident(f), 1795, 1810)
	f.Advance(2 * time.Minute)
	equal(t, "resident after it", resident(f), 2400)
}

func TestARollingRestartTakesOneNodeAtATime(t *testing.T) {
	config := capped(3, 1200)
	config.Kubernetes = true
	f := sim.New(config)
	f.ChangeCelld(func(c *sim.Celld) { c.MaxResidentCells = 900 })
	f.RollingRestart()
	for range 100 {
		if f.Observe().Workload.Rollout == "" {
			break
		}
		f.Advance(15 * time.Second)
		between(t, "ready", uint64(f.Truth().Ready), 2, 3)
	}
	for _, n := range nodes(f) {
		equal(t, n.Name+" cap", n.Limits.MaxResidentCells, poller.Known[uint64](900))
		equal(t, n.Name+" ready", n.Pod.Ready, true)
	}
}

func TestADeploymentSwapsForItsLength(t *testing.T) {
	f := sim.New(capped(1, 100))
	f.Deploy(time.Minute)
	f.Advance(30 * time.Second)
	between(t, "swapping", state(f, 0).Swapping.Or(0), 1, 100)
	f.Advance(time.Minute)
	equal(t, "swapping after", state(f, 0).Swapping, poller.Known[uint64](0))
}

func TestFaults(t *testing.T) {
	for name, test := range map[string]struct {
		fault sim.Fault
		// Of 240 polls of the faulty node.
		silent, shedding uint64
		peerCells        uint64
	}{
		"dead":       {sim.Fault{Dead: true}, 240, 0, 600},
		"hung":       {sim.Fault{Hung: true}, 240, 0, 600},
		"firewalled": {sim.Fault{Firewalled: true}, 240, 0, 400},
		"crashing":   {sim.Fault{CrashAfter: 30 * time.Second}, 192, 0, 600},
		"hot":        {sim.Fault{ExtraTraffic: 1}, 0, 0, 305},
		"latching":   {sim.Fault{LatchEvery: 5 * time.Minute, LatchFor: 20 * time.Second}, 0, 12, 570},
	} {
		t.Run(name, func(t *testing.T) {
			f := sim.New(capped(3, 1200))
			f.SetFault(0, test.fault)
			var silent, shedding uint64
			for range 240 {
				f.Advance(15 * time.Second)
				if s := state(f, 0); s == nil {
					silent++
				} else if s.Shedding.Is(true) {
					shedding++
				}
			}
			between(t, "silent polls", silent, test.silent, test.silent+1)
			equal(t, "polls shedding", shedding, test.shedding)
			between(t, "a peer's cells", state(f, 1).Occupied, test.peerCells-30, test.peerCells+30)
		})
	}
}

func TestNodesRelieveCPUButNotABackend(t *testing.T) {
	config := capped(2, 20)
	config.App.Requests, config.App.BackendLatency = sim.Flat(640), 100*time.Millisecond
	f := sim.New(config)
	equal(t, "CPU", state(f, 0).CPUPercentX100.Or(0), 16100)
	equal(t, "p95", f.Observe().Latency.P95.Or(0), 300*time.Millisecond)
	f.Resize(8)
	f.Advance(time.Minute)
	equal(t, "p95 on 8 nodes", f.Observe().Latency.P95.Or(0), 150*time.Millisecond)
	f.ChangeApp(func(a *sim.App) { a.Requests = sim.Flat(0) })
	f.Advance(time.Minute)
	equal(t, "idle", f.Observe().Latency.Idle, true)
}

func TestTheSeedAloneDecidesARun(t *testing.T) {
	run := func(seed uint64, looks int) (polls [][]*poller.State) {
		config := capped(3, 2000)
		config.Seed, config.MissedPolls, config.BriefWaits, config.App.Noise = seed, 0.1, 0.1, 0.02
		f := sim.New(config)
		for range 50 {
			f.Advance(15 * time.Second)
			for range looks {
				f.Observe()
			}
			polls = append(polls, []*poller.State{state(f, 0), state(f, 1), state(f, 2)})
		}
		return polls
	}
	first := run(1, 0)
	if diff := cmp.Diff(first, run(1, 3)); diff != "" {
		t.Errorf("one seed gave two runs:\n%s", diff)
	}
	equal(t, "another seed gives the same run", cmp.Equal(first, run(2, 0)), false)
	equal(t, "a poll was missed", slices.Contains(slices.Concat(first...), nil), true)
}

func BenchmarkWeekOfTenNodes(b *testing.B) {
	for b.Loop() {
		f := sim.New(capped(10, 6000))
		for range 7 * 24 * 60 * 4 {
			f.Advance(15 * time.Second)
			f.Observe()
		}
	}
}
