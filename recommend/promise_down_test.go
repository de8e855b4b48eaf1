package recommend_test

import (
	"slices"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// These timelines hold promise 1, "down needs proof", and promise 5, "capacity is the lowest limit in force".

func (l *timeline) doubts(want recommend.Doubt) {
	l.t.Helper()
	if !slices.Contains(l.last.Doubts, want) {
		l.t.Fatalf("the doubts %v lack %s: %s", l.last.Doubts, want, l.last.Summary)
	}
}

// running gives each node the counter of a process that has been up for a while.
func (l *timeline) running() *timeline {
	l.each(func(s *poller.State) { s.Publishes = poller.Known[uint64](5000) })
	return l
}

// crash has some nodes miss one poll, and come back as new processes.
func (l *timeline) crash(nodes ...int) {
	for _, i := range nodes {
		l.silent[i], l.nodes[i].Publishes = true, poller.Known[uint64](0)
	}
	l.next("hold")
	clear(l.silent)
	l.next("hold")
	l.running()
}

func TestNodesThatKeepRestartingForbidARemoval(t *testing.T) {
	l := newTimeline(t, 3, 100).running()
	l.settings.SkipFindings = false
	for range 20 {
		l.stays("hold", 150*time.Second)
		l.crash(0, 1)
		l.doubts(recommend.DoubtRestart)
	}
	l.doubts("crash_looping")
	l.stays("hold", 10*time.Minute)
	l.stays("hold removal_unsafe 3", 4*time.Minute) // Only the finding is left.
	l.skip(time.Hour)
	l.next("scale_down underused 2")
}

func TestEachSignOfARestartForbidsARemoval(t *testing.T) {
	for name, sign := range map[string]func(*poller.Node){
		"publishes go down": func(n *poller.Node) { n.State.Publishes = poller.Known[uint64](1) },
		"stops go down":     func(n *poller.Node) { n.State.Stops = poller.Known[uint64](1) },
		"the pod restarted": func(n *poller.Node) { n.Pod.Restarts++ },
		"nothing listens":   func(n *poller.Node) { n.State, n.Failure = nil, &poller.Failure{Cause: poller.CauseRefused} },
	} {
		t.Run(name, func(t *testing.T) {
			l := newTimeline(t, 6, 100).running().onKubernetes()
			l.each(func(s *poller.State) { s.Stops = poller.Known[uint64](4000) })
			l.amend = func(obs *recommend.Observation) { obs.Snapshot.Nodes[2].Pod = &poller.Pod{Ready: true} }
			l.skip(10 * time.Minute)
			l.next("scale_down underused 5")
			healthy := l.amend
			l.amend = func(obs *recommend.Observation) { healthy(obs); sign(&obs.Snapshot.Nodes[2]) }
			l.next("hold")
			l.doubts(recommend.DoubtRestart)
		})
	}
}

func TestTheLoadFromBeforeAnythingThatHidesItMustFitForAnHour(t *testing.T) {
	for name, disturb := range map[string]func(*timeline){
		"a crash": func(l *timeline) { l.crash(0) },
		"a drain": func(l *timeline) {
			l.nodes[0].Draining = poller.Known(true)
			l.poll()
			l.nodes[0].Draining = poller.Known(false)
		},
		"a rollout": func(l *timeline) {
			l.onKubernetes().workload.Rollout = "1 of 4 pods updated"
			l.poll()
			l.workload.Rollout = ""
		},
		"a silence": func(l *timeline) {
			l.silent[0] = true
			l.skip(time.Minute)
			l.silent[0] = false
		},
		"a restart of the exporter": func(l *timeline) {
			l.restart()
			l.poll()
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newTimeline(t, 4, 650).running()
			l.stays("hold steady 4", 20*time.Minute)
			disturb(l)
			l.cells(300)
			l.stays("hold", time.Hour-pollEvery)
			l.doubts(recommend.DoubtHiddenLoad)
			l.next("scale_down underused 3")
		})
	}
}

func TestNodesThatAreDownAtTheFirstPollAreNotTakenToHaveBeenEmpty(t *testing.T) {
	for cause, wait := range map[poller.Cause]time.Duration{poller.CauseRefused: time.Hour, poller.CauseTimeout: 10 * time.Minute} {
		l := newTimeline(t, 4, 0)
		l.amend = func(obs *recommend.Observation) {
			for i := range obs.Snapshot.Nodes {
				obs.Snapshot.Nodes[i].State, obs.Snapshot.Nodes[i].Failure = nil, &poller.Failure{Cause: cause}
			}
		}
		l.next("hold no_data")
		l.amend = nil
		l.stays("hold", wait-pollEvery)
		l.next("scale_down underused 3")
	}
}

func TestAFleetThatWasFoundDownKeepsTheNodesThatItIsThenGiven(t *testing.T) {
	l := newTimeline(t, 2, 0)
	l.amend = func(obs *recommend.Observation) {
		for i := range obs.Snapshot.Nodes {
			obs.Snapshot.Nodes[i].State, obs.Snapshot.Nodes[i].Failure = nil, &poller.Failure{Cause: poller.CauseRefused}
		}
	}
	l.next("hold no_data")
	l.amend = nil
	l.resize(3)
	l.stays("hold", time.Hour-pollEvery)
	l.next("scale_down underused 2")
}

func TestAFleetThatCrashesWholeKeepsItsSizeThoughItLookedEmpty(t *testing.T) {
	l := newTimeline(t, 4, 0).running()
	l.poll()
	l.amend = func(obs *recommend.Observation) {
		for i := range obs.Snapshot.Nodes {
			obs.Snapshot.Nodes[i].State, obs.Snapshot.Nodes[i].Failure = nil, &poller.Failure{Cause: poller.CauseRefused}
		}
	}
	l.next("hold no_data")
	l.amend = nil
	l.stays("hold", time.Hour-pollEvery)
}

func TestARunOfRemovalsKeepsRoomForTheLoadFromBeforeTheFirst(t *testing.T) {
	l := newTimeline(t, 10, 160)
	for l.now.Sub(l.start) < 100*time.Minute {
		if l.poll(); l.last.Action == recommend.ScaleDown {
			l.resize(len(l.nodes) - 1) // Its cells lie dormant.
		}
	}
	if len(l.nodes) != 3 {
		t.Errorf("1,600 cells were left %d nodes", len(l.nodes))
	}
}

func TestRestartsInTurnHideTheSameLoadUntilAnHourAfterTheLast(t *testing.T) {
	l := newTimeline(t, 4, 650).running()
	l.skip(20 * time.Minute)
	for i := range l.nodes {
		l.nodes[i].Occupied = 200
		l.crash(i)
		l.stays("hold", 20*time.Minute)
	}
	l.stays("hold stabilizing 4", 40*time.Minute-pollEvery)
	l.next("scale_down underused 3")
}

func TestAFleetKeepsItsSizeWhileANodeCrashesWheneverItsLoadReturns(t *testing.T) {
	l := newTimeline(t, 4, 650).running()
	l.skip(20 * time.Minute)
	l.cells(0)
	for range 6 {
		l.crash(0)
		l.stays("hold", 45*time.Minute)
	}
}

func TestHiddenLoadCountsForAsLongAsCellsKeepReturning(t *testing.T) {
	l := newTimeline(t, 4, 650).running()
	l.skip(20 * time.Minute)
	l.cells(0)
	l.crash(0, 1, 2, 3)
	for cells := range uint64(650) { // That takes five and a half hours.
		l.cells(cells)
		l.stays("hold", 30*time.Second)
	}
}

func TestHiddenLoadThatWasCountedInLargerNodesKeepsTheSize(t *testing.T) {
	l := newTimeline(t, 4, 650).running()
	l.limits.MaxResidentCells, l.settings.MinReplicas = poller.Known[uint64](4000), 3
	l.skip(5 * time.Minute)
	l.limits.MaxResidentCells = poller.Known[uint64](1000)
	l.cells(100)
	l.crash(0, 1, 2, 3)
	l.stays("hold", 55*time.Minute)
}

func TestSurvivorsMustFitEveryKnownLimitThoughItHasNoTarget(t *testing.T) {
	count := poller.Known[uint64]
	for name, c := range map[string]struct {
		edit func(*poller.State)
		want string
	}{
		"busy CPUs":        {func(s *poller.State) { s.CPUPercentX100 = count(19900) }, "hold removal_unsafe 3"},
		"half-busy CPUs":   {func(s *poller.State) { s.CPUPercentX100 = count(9700) }, "hold removal_unsafe 3"},
		"calm CPUs":        {func(s *poller.State) { s.CPUPercentX100 = count(9500) }, "scale_down underused 2"},
		"many descriptors": {func(s *poller.State) { s.OpenFDs, s.FDLimit = count(700), count(1024) }, "hold removal_unsafe 3"},
		"few descriptors":  {func(s *poller.State) { s.OpenFDs, s.FDLimit = count(400), count(1024) }, "scale_down underused 2"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newTimeline(t, 3, 100)
			l.limits.MilliCPUs = count(2000)
			l.each(c.edit)
			l.skip(time.Hour)
			if l.next(c.want); l.last.Action == recommend.Hold {
				l.doubts(recommend.DoubtWouldNotFit)
			}
		})
	}
}

func TestOpenAdviceDownClosesWhenTheCPUsGetBusy(t *testing.T) {
	l := advisedDown(t)
	l.limits.MilliCPUs = poller.Known[uint64](1000)
	l.each(func(s *poller.State) { s.CPUPercentX100 = poller.Known[uint64](9000) })
	l.next("hold removal_unsafe 6")
	l.says("5 nodes would run short of CPU")
}

func TestOnePeerMustBeAbleToTakeThePinnedCellsOfTheNodeThatGoes(t *testing.T) {
	pinned := func(cells uint64) func(*timeline) {
		return func(l *timeline) {
			l.cells(cells)
			l.each(func(s *poller.State) { s.WebSockets = poller.Known(cells) })
		}
	}
	for name, c := range map[string]struct {
		edit func(*timeline)
		want string
	}{
		"over 95% of the cap": {pinned(476), "hold removal_unsafe 8"},
		"at 95% of the cap":   {pinned(475), "scale_down underused 7"},
		"no sockets":          {func(l *timeline) { l.cells(540) }, "scale_down underused 7"},
		"sockets that celld does not count": {func(l *timeline) {
			l.cells(540)
			l.settings.WebSockets = true
		}, "hold removal_unsafe 8"},
		"over 95% of the threshold": {func(l *timeline) {
			pinned(100)(l)
			l.limits.MaxRSSBytes = poller.Known[uint64](1000 * mebibyte)
			l.memory(480)
		}, "hold removal_unsafe 8"},
		"the pod that goes is nearly empty": {func(l *timeline) {
			pinned(540)(l)
			l.nodes[0].Occupied, l.nodes[0].WebSockets = 900, poller.Known[uint64](900)
			l.nodes[7].Occupied, l.nodes[7].WebSockets = 100, poller.Known[uint64](100)
			l.onKubernetes().workload.NextRemoved = "node-7"
		}, "scale_down underused 7"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newTimeline(t, 8, 0)
			c.edit(l)
			l.skip(time.Hour)
			if l.next(c.want); l.last.Action == recommend.Hold {
				l.doubts(recommend.DoubtDrainUnsafe)
			}
		})
	}
}

func TestAFindingForbidsARemovalUnlessItSaysOtherwise(t *testing.T) {
	l := newTimeline(t, 6, 100)
	l.settings.SkipFindings, l.limits.IdleEviction = false, poller.Known(false)
	l.skip(10 * time.Minute)
	l.next("scale_down underused 5")
	if len(l.last.Findings) == 0 || len(l.last.Doubts) > 0 || l.last.SafeSize != 5 {
		t.Fatalf("want a finding that allows a removal to 5, got %+v", l.last)
	}

	l.settings.MutedFindings = []recommend.Code{"not_scalable"}
	l.each(func(s *poller.State) { s.Ownership = "memory" })
	l.stays("hold removal_unsafe 6", time.Hour)
	l.doubts("not_scalable")
	if !slices.Contains(l.last.Assessment.Doubts, "not_scalable") || l.last.SafeSize != 6 {
		t.Errorf("got the assessment %+v, and the safe size %d", l.last.Assessment, l.last.SafeSize)
	}
}

func TestAThresholdAboveTheHardLineIsNotRoom(t *testing.T) {
	l := newTimeline(t, 3, 100)
	l.limits = poller.Limits{MemoryBytes: poller.Known[uint64](1024 * mebibyte), MaxRSSBytes: poller.Known[uint64](1536 * mebibyte)}
	l.memory(620)
	l.stays("hold steady 3", time.Hour)
}

func TestAnIdleFleetShrinksWhateverItsBaseline(t *testing.T) {
	l := newTimeline(t, 4, 0)
	l.limits.MaxRSSBytes = poller.Known[uint64](512 * mebibyte)
	l.memory(300)
	l.skip(15 * time.Minute)
	l.next("scale_down underused 3")
}

func TestSizeLeavesRoomForOnePeerToTakeARemovedNodesPinnedCells(t *testing.T) {
	capacity := recommend.Capacity{Cells: poller.Known[uint64](1000), Routers: 1}
	targets := recommend.Settings{}.WithDefaults().Targets
	for pinned, want := range map[uint64]int{0: 7 + 1, 4300: 9 + 1} {
		load := recommend.Movable{Cells: poller.Known[uint64](4300), PinnedCells: pinned}
		if got := capacity.Size(load, targets, recommend.ToRemove).Nodes(); !got.Is(want) {
			t.Errorf("with %d pinned: got %v, want %d", pinned, got, want)
		}
	}
}

func TestLoadThatRisesAfterARestartMayComeOnTopOfTheHiddenLoad(t *testing.T) {
	l := newTimeline(t, 4, 450).running() // Three nodes would just carry this.
	l.skip(5 * time.Minute)
	l.cells(0)
	l.crash(0, 1, 2, 3)
	for cells := range uint64(100) {
		l.cells(cells)
		l.next("hold")
	}
	l.skip(10 * time.Minute)
	l.next("scale_down underused 3")
}
