package recommend_test

import (
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// untold is two nodes of which nothing was declared, which have been running for a while.
func untold(t *testing.T, cellsEach uint64) *timeline {
	l := newTimeline(t, 2, cellsEach)
	l.limits = poller.Limits{}
	l.each(func(s *poller.State) { s.Publishes, s.Stops = poller.Known(5000+cellsEach), poller.Known[uint64](5000) })
	return l
}

// turnOver polls for a time, in which each node starts and stops so many cells before each poll.
func (l *timeline) turnOver(started, stopped uint64, d time.Duration) {
	for range d / pollEvery {
		l.each(func(s *poller.State) {
			s.Occupied += started - stopped
			s.Publishes, s.Stops = poller.Known(s.Publishes.Or(0)+started), poller.Known(s.Stops.Or(0)+stopped)
		})
		l.poll()
	}
}

func (l *timeline) headroom(has bool, mebibytesEach uint64) {
	l.memory(mebibytesEach)
	l.each(func(s *poller.State) { s.Headroom = poller.Known(has) })
}

func (l *timeline) waiters(each uint64) {
	l.each(func(s *poller.State) { s.CapacityWaiting, s.Evicting = poller.Known(each), poller.Known(each) })
}

func (l *timeline) hasLearned(want recommend.Learned) {
	l.t.Helper()
	if l.last.Learned != want {
		l.t.Fatalf("at %s: learned %+v, want %+v", l.now.Sub(l.start), l.last.Learned, want)
	}
}

func TestIdleEvictionIsLearnedOnlyFromCellsThatStopWithNoNeedOfTheirRoom(t *testing.T) {
	for name, c := range map[string]struct {
		edit             func(*timeline)
		started, stopped uint64
		learned          bool
	}{
		"a load that falls":                   {nil, 1, 3, true},
		"a load that grows":                   {nil, 6, 3, true},
		"no cell ever stops":                  {nil, 3, 0, false},
		"one stops for each start, at a cap":  {nil, 3, 3, false},
		"enough starts to have filled it":     {nil, 200, 202, false},
		"no headroom, so it may be shedding":  {func(l *timeline) { l.headroom(false, 700) }, 1, 3, false},
		"a release that reports no headroom":  {func(l *timeline) { l.each(func(s *poller.State) { s.Headroom = poller.Optional[bool]{} }) }, 1, 3, false},
		"cells move to a new deployment":      {func(l *timeline) { l.each(func(s *poller.State) { s.Swapping = poller.Known[uint64](8) }) }, 1, 3, false},
		"it was declared off, which prevails": {func(l *timeline) { l.limits.IdleEviction = poller.Known(false) }, 1, 3, false},
	} {
		t.Run(name, func(t *testing.T) {
			l := untold(t, 500)
			if c.edit != nil {
				c.edit(l)
			}
			l.turnOver(c.started, c.stopped, 5*time.Minute)
			if got := l.last.Assessment.IdleEviction.Is(true); got != c.learned {
				t.Errorf("idle eviction is taken to be on: %t", got)
			}
		})
	}
}

func TestIdleEvictionIsLearnedOnANodeThatKeepsLosingHeadroom(t *testing.T) {
	l := untold(t, 500)
	for range 3 {
		l.headroom(true, 640)
		l.turnOver(1, 3, 3*pollEvery)
		l.headroom(false, 660)
		l.poll()
	}
	l.hasLearned(recommend.Learned{IdleEviction: poller.Known(true)})
}

func TestACapIsLearnedFromTwoWaitsAndOneKeepsTheNodes(t *testing.T) {
	l := untold(t, 200)
	l.resize(3)
	l.cells(200)
	l.limits.MemoryBytes = poller.Known[uint64](8192 * mebibyte)
	l.memory(300)
	l.waiters(1)
	l.poll()
	l.waiters(0)
	l.stays("hold stabilizing 3", time.Hour)
	l.says("a node that held 200 cells, which may be its cap")
	l.hasLearned(recommend.Learned{})

	l.waiters(1)
	l.poll()
	l.hasLearned(recommend.Learned{CellCap: poller.Known[uint64](200)})

	l.waiters(0)
	l.cells(201)
	l.skip(15 * time.Minute)
	l.hasLearned(recommend.Learned{})
	l.next("scale_down underused 2")
}

func TestWaitsBesideALatchedPeerProveNoCap(t *testing.T) {
	l := untold(t, 618)
	l.waiters(1)
	l.shed(1, true)
	l.skip(time.Minute)
	l.hasLearned(recommend.Learned{})
}

func TestTheThresholdIsLearnedWhereHeadroomEndsUnlessPageCacheEndedIt(t *testing.T) {
	for name, c := range map[string]struct {
		cgroupMebibytes uint64
		want            poller.Optional[uint64]
	}{
		"cells":      {670, poller.Known[uint64](818 * mebibyte)},
		"page cache": {1000, poller.Optional[uint64]{}},
	} {
		t.Run(name, func(t *testing.T) {
			l := untold(t, 150)
			l.headroom(true, 650)
			l.skip(time.Minute)
			l.headroom(false, 660)
			l.each(func(s *poller.State) { s.CgroupCurrentBytes = poller.Known(c.cgroupMebibytes * mebibyte) })
			l.poll()
			l.hasLearned(recommend.Learned{})
			l.poll()
			l.hasLearned(recommend.Learned{Threshold: c.want})
		})
	}
}

func TestWhatWasLearnedOutlastsTheExporterAndEndsWithTheNodesProcess(t *testing.T) {
	l := untold(t, 500)
	l.turnOver(1, 3, 5*time.Minute)
	l.restart()
	l.poll()
	l.hasLearned(recommend.Learned{IdleEviction: poller.Known(true)})

	l.each(func(s *poller.State) { s.Publishes, s.Stops = poller.Known[uint64](9), poller.Known[uint64](0) })
	l.poll()
	l.hasLearned(recommend.Learned{})
}

func TestFullNodesOfUnknownEvictionGetOneNodeOnTrustAndNoMore(t *testing.T) {
	l := untold(t, 190)
	l.resize(10)
	l.cells(190)
	l.limits.MemoryBytes = poller.Known[uint64](1024 * mebibyte)
	l.headroom(false, 800)
	l.skip(2 * time.Minute)
	l.next("scale_up memory 11")
	l.resize(11)
	l.cells(190)
	l.headroom(false, 800)
	l.stays("hold", 3*time.Hour)
}

func TestANodeThatReturnsToTheListIsNotTheOneAddition(t *testing.T) {
	l := newTimeline(t, 10, 920)
	l.limits.IdleEviction = poller.Known(false)
	l.poll()
	all := l.nodes
	l.nodes = all[:9]
	l.skip(2 * time.Minute)
	l.next("scale_up cells 10")
	l.nodes = all
	l.skip(4 * time.Minute)
	l.next("scale_up cells 11")
}

func TestUndoingARemovalThatFittedIsTheOneAddition(t *testing.T) {
	l := newTimeline(t, 10, 400)
	l.limits.IdleEviction = poller.Known(false)
	l.poll()
	l.resize(9)
	l.skip(10 * time.Minute)
	l.cells(800)
	l.skip(2 * time.Minute)
	l.next("scale_up cells 10")
	l.resize(10)
	l.cells(800)
	l.stays("hold", time.Hour)
}

func TestADeclaredCapAsksForNodesUntilTheyAreSeenToRefill(t *testing.T) {
	for name, c := range map[string]struct {
		started, stopped uint64
		want             string
	}{
		"nothing shows either way": {0, 0, "scale_up cells 4"},
		"cells come and go":        {3, 3, "scale_up cells 4"},
		"cells only come":          {1, 0, "hold"},
	} {
		t.Run(name, func(t *testing.T) {
			l := untold(t, 800)
			l.limits.MaxResidentCells = poller.Known[uint64](1000)
			l.skip(2 * time.Minute)
			l.next("scale_up cells 3")
			l.resize(3)
			l.cells(750)
			l.turnOver(c.started, c.stopped, 20*time.Minute)
			l.next(c.want)
		})
	}
}

func TestOnePollOfFullNodesAsksForIdleEvictionUnlessThatWasDeclared(t *testing.T) {
	for limits, want := range map[poller.Limits]string{
		{}: "hold limits_unknown 2",
		{MemoryBytes: poller.Known[uint64](1024 * mebibyte)}:                                   "hold no_headroom 2",
		{MemoryBytes: poller.Known[uint64](1024 * mebibyte), IdleEviction: poller.Known(true)}: "scale_up memory 3",
	} {
		l := untold(t, 190)
		l.limits = limits
		l.headroom(false, 800)
		r := recommend.EvaluateOnce(l.settings, l.observe(), l.now)
		if got := brief(r); got != want || strings.Contains(r.Headline, "idle eviction") == limits.IdleEviction.IsKnown() {
			t.Errorf("with %+v: got %q (%s), want %q", limits, got, r.Headline, want)
		}
	}
}

func TestThrashingAsksForNodesUnlessAnUnevenCapExplainsIt(t *testing.T) {
	for cellCap, want := range map[uint64]string{992: "scale_up thrashing 4", 1000: "hold nodes_will_not_help 3"} {
		l := untold(t, cellCap)
		l.limits = poller.Limits{MaxResidentCells: poller.Known(cellCap), IdleEviction: poller.Known(false)}
		l.skip(2 * time.Minute)
		l.next("scale_up cells 3")
		l.resize(3)
		l.cells(cellCap)
		l.stays("hold", time.Hour)

		l.turnOver(56, 56, 20*time.Minute)
		l.next(want)
		// Whatever the cap, far more starts are more demand.
		l.turnOver(200, 200, 10*time.Minute)
		l.next("scale_up thrashing 4")
	}
}

func TestNodesThatHaveNeverStartedACellAreNotCountedOn(t *testing.T) {
	l := newTimeline(t, 5, 800)
	l.each(func(s *poller.State) { s.Publishes = poller.Known[uint64](800) })
	l.nodes[0].Occupied, l.nodes[0].Publishes = 0, poller.Known[uint64](0)
	l.nodes[1].Occupied, l.nodes[1].Publishes = 0, poller.Known[uint64](0)
	l.stays("hold incomplete_data 5", 2*time.Hour)
	l.nodes[1].Publishes = poller.Known[uint64](3)
	l.next("scale_down underused 4")
}

func TestEvictionOnANewNodeIsNoProofForOlderOnesThatKeepFilling(t *testing.T) {
	l := untold(t, 100)
	l.limits.MemoryBytes = poller.Known[uint64](1024 * mebibyte)
	l.headroom(false, 700)
	l.turnOver(1, 0, 10*time.Minute)

	l.resize(3)
	for i := range uint64(20) {
		l.nodes[2].Occupied, l.nodes[2].Publishes, l.nodes[2].Stops = 100+3*i, poller.Known(100+4*i), poller.Known(i)
		l.poll()
	}
	l.hasLearned(recommend.Learned{})

	for i := range l.nodes[:2] { // The older nodes restart with it too.
		l.nodes[i].Publishes, l.nodes[i].Stops = poller.Known[uint64](1), poller.Known[uint64](0)
	}
	l.poll()
	l.hasLearned(recommend.Learned{IdleEviction: poller.Known(true)})
}

func TestALowerThresholdThanTheMemorySuggestsIsLearned(t *testing.T) {
	for mebibytes, want := range map[uint64]poller.Optional[uint64]{1024: {}, 4096: poller.Known[uint64](818 * mebibyte)} {
		l := untold(t, 150)
		l.limits.MemoryBytes = poller.Known(mebibytes * mebibyte)
		l.headroom(true, 650)
		l.skip(time.Minute)
		l.headroom(false, 660)
		l.skip(time.Minute)
		l.hasLearned(recommend.Learned{Threshold: want})
	}
}
