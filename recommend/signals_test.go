package recommend_test

import (
	"math"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestCellsNeedIsExact(t *testing.T) {
	for name, c := range map[string]struct {
		nodes int
		each  uint64
		want  int
	}{
		"2,100 cells need 3, where floats say 4":        {3, 700, 3},
		"three cells more need 4":                       {3, 701, 4},
		"an average is not divided by the count again":  {5, 900, 7},
		"an empty fleet still needs a node":             {3, 0, 1},
		"load that overflows a sum is not a small load": {3, math.MaxUint64, math.MaxInt32},
	} {
		t.Run(name, func(t *testing.T) {
			l := newTimeline(t, c.nodes, c.each)
			l.poll()
			l.needs(recommend.ReasonCells, c.want)
		})
	}
}

func TestMixedCapsUseTheSmallestAndRoutersCarryNothing(t *testing.T) {
	l := newTimeline(t, 3, 350)
	l.nodes[2].Occupied = 0
	obs := l.observe()
	obs.Snapshot.Nodes[1].Limits.MaxResidentCells = poller.Known[uint64](400)
	obs.Snapshot.Nodes[2].Limits.MaxResidentCells = poller.Known[uint64](0)
	l.last = recommend.EvaluateOnce(l.settings, obs, l.now)
	l.needs(recommend.ReasonCells, 4) // 700 cells at 280 a node, and the router.
}

func TestOneSheddingNodeInAHundredIsUrgentOnThatPoll(t *testing.T) {
	l := newTimeline(t, 100, 100)
	l.shed(57, true)
	l.next("scale_up shedding 101!")
	l.says("1 of 100 nodes is refusing new cells because memory is full (node-57).")
	l.shed(3, true)
	l.next("scale_up shedding 102!")
}

func TestTheLargestNeedWinsAndTiesGoInOrder(t *testing.T) {
	l := newTimeline(t, 3, 800)
	l.shed(0, true)
	l.next("scale_up shedding 4!")
	l.cells(1000)
	l.next("scale_up cells 5!")
	l.says("refusing new cells")
}

func TestQueueingTakesHalfThePollsOfAFullWindowOnOneNode(t *testing.T) {
	wait := func(l *timeline, node int) {
		l.each(func(s *poller.State) { s.CapacityWaiting = poller.Known[uint64](0) })
		if node >= 0 {
			l.nodes[node].CapacityWaiting = poller.Known[uint64](2)
		}
	}
	l := newTimeline(t, 3, 600)
	for i := range 8 {
		wait(l, -i%2)
		l.next("hold")
	}
	wait(l, 0)
	l.next("scale_up queueing 4!")

	l = newTimeline(t, 3, 600)
	for i := range 100 { // Some node always waits, and each in a third of the polls.
		wait(l, i%3)
		l.next("hold")
	}
}

func TestRestoringAndEvictingNeverAddANode(t *testing.T) {
	l := newTimeline(t, 3, 600)
	l.each(func(s *poller.State) { s.Restoring, s.Evicting = poller.Known[uint64](900), poller.Known[uint64](4) })
	l.stays("hold churn 3", time.Hour)
}

func TestMemoryIsSizedAgainstTheThreshold(t *testing.T) {
	l := newTimeline(t, 2, 50)
	l.limits = poller.Limits{MemoryBytes: poller.Known[uint64](1000 * mebibyte)}
	l.memory(560)
	l.next("hold steady 2")
	l.memory(561)
	l.stays("hold stabilizing", 2*time.Minute)
	l.next("scale_up memory 3")
	l.says("Memory is at 70% of the shedding threshold across 2 nodes, which is just above the 70% target. With 3 nodes, that would be 47%. This began 2 minutes ago.")
}

func TestWithNoThresholdMostNodesWithoutHeadroomAskForOneMore(t *testing.T) {
	l := newTimeline(t, 4, 50)
	l.limits = poller.Limits{}
	l.nodes[0].Headroom, l.nodes[1].Headroom = poller.Known(false), poller.Known(false)
	l.stays("hold limits_unknown 4", 5*time.Minute)
	l.nodes[2].Headroom = poller.Known(false)
	l.stays("hold", 2*time.Minute)
	l.next("scale_up memory 5")
}

func TestANodeSilentForHalfTheWindowIsNoCapacity(t *testing.T) {
	l := newTimeline(t, 3, 500)
	l.skip(10 * time.Minute)
	l.cells(750)
	l.silent[2] = true
	l.stays("hold incomplete_data 3", 19*pollEvery+2*time.Minute)
	l.next("scale_up cells 4")
	l.says("75% of 2 nodes (not counting 1 that cannot be seen)")
}

func TestAnAddedNodeThatNeverAnswersDoesNotAskForAnother(t *testing.T) {
	l := newTimeline(t, 3, 800)
	l.poll()
	l.resize(4)
	l.silent[3] = true
	l.stays("hold", 15*time.Minute)
	l.blockedBy("")
	l.stays("hold", 3*time.Hour)
	l.blockedBy(recommend.BlockedJoinerUnready)
}

func TestLatency(t *testing.T) {
	p95 := func(ms time.Duration) recommend.Latency {
		return recommend.Latency{P95: poller.Known(ms * time.Millisecond)}
	}
	for name, c := range map[string]struct {
		reading recommend.Latency
		want    string
	}{
		"above the target asks for one more": {p95(251), "scale_up latency 5"},
		"near it forbids a removal":          {p95(240), "hold steady 4"},
		"well below it allows one":           {p95(100), "scale_down underused 3"},
		"no requests allow one":              {recommend.Latency{Idle: true}, "scale_down underused 3"},
		"no reading forbids one":             {recommend.Latency{Problem: "timeout"}, "hold incomplete_data 4"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newTimeline(t, 4, 100)
			l.settings.Targets.Latency, l.latency = 250*time.Millisecond, c.reading
			l.skip(time.Hour)
			l.next(c.want)
		})
	}
}

func TestCPU(t *testing.T) {
	for name, c := range map[string]struct {
		target    recommend.Percent
		milliCPUs poller.Optional[uint64]
		used      poller.Optional[uint64]
		want      string
	}{
		"above the target of one core":   {target: 70, used: poller.Known[uint64](7001), want: "scale_up cpu 5"},
		"at the target":                  {target: 70, used: poller.Known[uint64](7000), want: "hold steady 4"},
		"the same use of four cores":     {70, poller.Known[uint64](4000), poller.Known[uint64](7001), "scale_down underused 3"},
		"35% is too much for a removal":  {target: 90, used: poller.Known[uint64](3500), want: "hold steady 4"},
		"just below 35%":                 {target: 90, used: poller.Known[uint64](3499), want: "scale_down underused 3"},
		"above half of a low target":     {target: 40, used: poller.Known[uint64](2001), want: "hold steady 4"},
		"half of a low target":           {target: 40, used: poller.Known[uint64](2000), want: "scale_down underused 3"},
		"a release that reports no CPU":  {target: 70, want: "hold incomplete_data 4"},
		"no target, so CPU is not asked": {used: poller.Known[uint64](9900), want: "scale_down underused 3"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newTimeline(t, 4, 100)
			l.settings.Targets.CPU, l.limits.MilliCPUs = c.target, c.milliCPUs
			l.each(func(s *poller.State) { s.CPUPercentX100 = c.used })
			l.skip(time.Hour)
			l.next(c.want)
		})
	}
}

func TestNodesThatWereOnlyOutOfReachAreStillCapacity(t *testing.T) {
	for _, unreached := range []int{9, 10} {
		l := newTimeline(t, 10, 650)
		l.skip(time.Minute)
		for i := range unreached {
			l.silent[i] = true
		}
		l.skip(10 * time.Minute)
		l.silent = nil
		l.stays("hold", 30*time.Minute)
	}
}

func TestAPodThatLosesItsAddressIsNoCapacity(t *testing.T) {
	l := advisedUp(t)
	l.nodes, l.workload.Ready = l.nodes[:2], 2
	l.cells(950)
	l.stays("scale_up cells 4", time.Hour)
	l.says("95% of 2 nodes (not counting 1 that cannot be seen)")
}

func TestWithNoLimitKnownADeadNodeDoesNotCancelUrgentAdvice(t *testing.T) {
	l := newTimeline(t, 3, 500)
	l.limits, l.silent[2] = poller.Limits{IdleEviction: poller.Known(true)}, true
	l.shed(0, true)
	l.stays("hold incomplete_data 3!", 5*time.Minute)
	l.next("scale_up shedding 4!")
}

func TestWaitsFromBeforeAnAdditionDoNotAskForAnother(t *testing.T) {
	l := newTimeline(t, 3, 600)
	l.settings.ScaleUp.Window = 10 * time.Minute
	l.nodes[0].CapacityWaiting = poller.Known[uint64](3)
	l.skip(10 * time.Minute)
	l.next("scale_up queueing 4!")
	l.resize(4)
	l.nodes[0].CapacityWaiting = poller.Known[uint64](0)
	l.stays("hold", 10*time.Minute)
}

func TestANeedPastSixtyFourBitsIsNotASmallOne(t *testing.T) {
	l := newTimeline(t, 1, 1<<63) // At half of a cap of 1, that is 2^64 nodes.
	l.limits.MaxResidentCells, l.settings.Targets.Cells = poller.Known[uint64](1), 50
	l.poll()
	l.needs(recommend.ReasonCells, math.MaxInt32)
}
