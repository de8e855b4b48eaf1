package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// These timelines hold promise 2, "up needs only evidence", and promise 3, "no command from an unknown size".

func (l *timeline) allShed() {
	for i := range l.nodes {
		l.shed(i, true)
	}
}

func (l *timeline) keepsID(id string) {
	l.t.Helper()
	if l.last.ID != id {
		l.t.Fatalf("at %s the id went from %s to %s", l.now.Sub(l.start), id, l.last.ID)
	}
}

func TestASilentNodesLastLoadStandsInForIt(t *testing.T) {
	l := newTimeline(t, 3, 980)
	for i := range 200 {
		l.silent[1] = i%8 >= 6
		if i < 8 {
			l.next("hold")
		} else {
			l.next("scale_up cells 5")
		}
	}
	if cells := l.last.Assessment.Movable.Cells; !cells.Is(2940) {
		t.Errorf("the movable cells are %v", cells)
	}
}

func TestPollsThatNoNodeAnswersDoNotRestartTheScaleUpWindow(t *testing.T) {
	l := newTimeline(t, 1, 980)
	for i := range 8 {
		l.silent[0] = i%4 >= 2
		l.next("hold")
	}
	l.silent[0] = false
	l.next("scale_up cells 2")
}

func TestANodeThatWasNeverSeenIsNotTakenToBeEmpty(t *testing.T) {
	l := newTimeline(t, 3, 980)
	l.silent[2] = true
	l.stays("hold", 2*time.Minute)
	l.next("scale_up cells 4")
}

func TestASilentNodeDoesNotCancelAnotherNodesShedding(t *testing.T) {
	l := newTimeline(t, 3, 100)
	l.poll()
	l.silent[2] = true
	l.shed(0, true)
	l.stays("scale_up shedding 4!", time.Hour)
}

func TestAPodThatIsDownIsNotOnItsWay(t *testing.T) {
	l := newTimeline(t, 3, 500).onKubernetes()
	l.poll()
	l.silent[2], l.workload.Ready = true, 2
	l.shed(0, true)
	l.next("scale_up shedding 4!")
}

func TestADeadPodThatIsListedAgainIsNotOnItsWay(t *testing.T) {
	l := newTimeline(t, 3, 500).onKubernetes()
	all := l.nodes
	l.nodes, l.workload.Ready = all[:2], 2
	l.poll()
	l.nodes, l.silent[2] = all, true
	l.shed(0, true)
	l.next("scale_up shedding 4!")
}

func TestANodeThatLeavesAndReturnsDoesNotEndUrgentAdvice(t *testing.T) {
	l := newTimeline(t, 3, 500)
	l.allShed()
	l.next("scale_up shedding 6!")
	id, all := l.last.ID, l.nodes
	for range 12 {
		l.nodes = all[:2]
		l.stays("scale_up shedding 6!", 75*time.Second)
		l.nodes = all
		l.stays("scale_up shedding 6!", 75*time.Second)
	}
	l.keepsID(id)
}

func TestAHungNodeThatKeepsRejoiningTheListIsNotOnItsWay(t *testing.T) {
	l := newTimeline(t, 4, 500)
	l.silent[3] = true
	l.poll()
	all := l.nodes
	l.shed(0, true)
	for range 2 {
		l.nodes = all[:3]
		l.skip(20 * time.Minute)
		l.nodes = all
		l.poll()
	}
	l.next("scale_up shedding 5!")
}

func TestAReturnThatMeetsTheAdviceEarnsOneCooldownOnly(t *testing.T) {
	l := newTimeline(t, 4, 500)
	l.poll()
	all := l.nodes
	l.nodes = all[:3]
	l.shed(0, true)
	l.next("scale_up shedding 4!")
	l.nodes = all
	l.stays("hold cooldown 4!", 2*time.Minute)
	l.nodes = all[:3]
	l.skip(2 * time.Minute)
	l.next("scale_up shedding 4!")
	l.nodes = all
	l.next("scale_up shedding 5!")
}

func TestAnAdditionThatWeDidNotAskForDoesNotDelayAnOverload(t *testing.T) {
	l := newTimeline(t, 3, 980)
	l.stays("hold stabilizing 3", time.Minute)
	l.resize(4)
	l.stays("hold stabilizing 4", time.Minute)
	l.next("scale_up cells 5")

	l = newTimeline(t, 3, 500).onKubernetes()
	l.poll()
	l.resize(4)
	l.workload.Ready = 3
	l.allShed()
	l.stays("hold cooldown 4!", 3*time.Minute)
	l.next("scale_up shedding")
}

func TestAGuessedRolloutDoesNotWithdrawAdviceUp(t *testing.T) {
	l := newTimeline(t, 3, 500)
	l.allShed()
	l.next("scale_up shedding 6!")
	id := l.last.ID
	for i := range 60 {
		l.each(func(s *poller.State) { s.Draining = poller.Known(i%12 == 0) })
		l.next("scale_up shedding 6!")
	}
	l.keepsID(id)
}

func TestWaitersWithEvictionsInFlightAreTurnover(t *testing.T) {
	l := newTimeline(t, 3, 600)
	l.nodes[0].CapacityWaiting, l.nodes[0].Evicting = poller.Known[uint64](3), poller.Known[uint64](3)
	l.stays("hold steady 3", 10*time.Minute)
	l.nodes[0].CapacityWaiting = poller.Known[uint64](4)
	l.skip(time.Minute)
	l.next("scale_up queueing 4!")
}

func TestWithIdleEvictionOffSheddingTakesThreePollsInARow(t *testing.T) {
	l := newTimeline(t, 3, 500)
	l.limits.IdleEviction = poller.Known(false)
	for i := range 30 {
		l.shed(0, i%3 > 0)
		l.next("hold steady 3")
	}
	l.next("scale_up shedding 4!")
}

func TestOnKubernetesTheDefaultMemoryTargetLeavesTimeForALateApproval(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*timeline)
		want recommend.Percent
	}{
		"by default":           {func(*timeline) {}, 60},
		"under a plan":         {func(l *timeline) { l.planning(3) }, 70},
		"with the gate off":    {func(l *timeline) { l.limits.ReadinessGate = poller.Known(false) }, 70},
		"outside Kubernetes":   {func(l *timeline) { l.workload = nil }, 70},
		"a target that is set": {func(l *timeline) { l.settings.Targets.Memory = 75 }, 75},
		"a peak that is set":   {func(l *timeline) { l.planning(3).settings.Targets.Peak = 80 }, 80},
		"a plan with no gate":  {func(l *timeline) { l.planning(3).workload = nil }, 70},
	} {
		l := newTimeline(t, 3, 100).onKubernetes()
		c.edit(l)
		if l.poll(); l.last.Targets.Memory != c.want {
			t.Errorf("%s: the target is %d, want %d", name, l.last.Targets.Memory, c.want)
		}
	}
}

func TestWhileTheListIsPartialTheSizeIsTheLastOneKnown(t *testing.T) {
	l := newTimeline(t, 6, 500)
	l.poll()
	all := l.nodes
	l.restart()
	l.nodes, l.stale = all[:2], "b.yaml cannot be read"
	for range 80 {
		if l.next("hold incomplete_data 6"); l.last.Resized != nil || !l.last.Assessment.Size.Is(6) {
			t.Fatalf("got %+v", l.last)
		}
	}
	l.shed(0, true)
	l.next("scale_up shedding 7!")
	l.says("Check that the fleet still has 6 nodes")
	l.nodes, l.stale = all, ""
	if l.next("scale_up shedding 7!"); l.last.Resized != nil {
		t.Errorf("the whole list was taken for a resize: %v", l.last.Resized)
	}
}

func TestNodesThatAppearInAPartialListAreNoResizeUntilItIsWhole(t *testing.T) {
	l := newTimeline(t, 3, 690)
	l.poll()
	l.stale = "b.yaml cannot be read"
	l.resize(4)
	if l.next("hold cooldown 4"); l.last.Resized != nil {
		t.Errorf("got %v", l.last.Resized)
	}
	l.skip(10 * time.Minute)
	l.restart()
	l.stale = ""
	if l.poll(); l.last.Reason == recommend.ReasonCooldown || l.last.Resized == nil || *l.last.Resized != (recommend.Resize{From: 3, To: 4}) {
		t.Errorf("got %v", l.last.Resized)
	}
}

func TestNoSizeIsAdvisedWhileTheSizeIsUnknown(t *testing.T) {
	l := newTimeline(t, 2, 980)
	l.stale, l.settings.MinReplicas = "b.yaml cannot be read", 3
	l.allShed()
	l.stays("hold incomplete_data!", time.Hour)
	if l.last.Recommended.IsKnown() || l.last.Assessment.Size.IsKnown() {
		t.Errorf("got %+v", l.last)
	}
	l.stale = ""
	l.next("scale_up shedding 4!")
}

func TestANodeThatIsTooBusyToAnswerMostPollsStillShowsItsQueue(t *testing.T) {
	l := newTimeline(t, 3, 100)
	l.nodes[0].CapacityWaiting = poller.Known[uint64](9)
	for i := range 8 {
		l.silent[0] = i%3 > 0
		l.next("hold")
	}
	l.next("scale_up queueing 4!")
}

func TestOneWaitBeforeANodeFallsSilentIsNoQueue(t *testing.T) {
	l := newTimeline(t, 3, 100)
	l.skip(5 * time.Minute)
	l.nodes[0].CapacityWaiting = poller.Known[uint64](9)
	l.poll()
	l.silent[0] = true
	l.stays("hold incomplete_data 3", 5*time.Minute)
}

func TestANodeThatAnswersOnlyNowAndThenIsNotCountedTwice(t *testing.T) {
	l := newTimeline(t, 4, 650)
	for i := range 240 {
		l.silent[0] = i%4 > 0
		l.next("hold")
		l.needs(recommend.ReasonCells, 4)
	}
}
