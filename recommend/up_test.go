package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// advisedUp returns a fleet of 3 nodes that has just been advised to go to 4.
func advisedUp(t *testing.T) *timeline {
	t.Helper()
	l := newTimeline(t, 3, 840).onKubernetes()
	l.stays("hold stabilizing 3", 2*time.Minute)
	l.next("scale_up cells 4")
	return l
}

func TestUpSaysWhyInNumbers(t *testing.T) {
	advisedUp(t).says("2,520 resident cells fill 84% of 3 nodes, which is above the 70% target. With 4 nodes, that would be 63%. This began 2 minutes ago.")
}

func TestUpNeedsTheWholeWindow(t *testing.T) {
	l := newTimeline(t, 3, 1000)
	l.stays("hold stabilizing", 2*time.Minute)
	l.cells(700)
	l.next("hold steady")
	l.cells(1000)
	l.stays("hold stabilizing", 2*time.Minute)
	l.next("scale_up cells 5")
}

func TestOneMissedPollDoesNotBreakTheScaleUpWindow(t *testing.T) {
	l := newTimeline(t, 3, 840)
	l.skip(time.Minute)
	l.silent[1] = true
	l.next("hold incomplete_data")
	l.silent[1] = false
	l.stays("hold", 45*time.Second)
	l.next("scale_up cells 4")
}

func TestPartialDataIsEnoughToGoUp(t *testing.T) {
	l := newTimeline(t, 5, 1000)
	l.silent[4] = true
	l.skip(2 * time.Minute)
	l.next("scale_up cells 6")
}

func TestBounds(t *testing.T) {
	l := newTimeline(t, 2, 10)
	l.settings.MinReplicas = 4
	l.next("scale_up below_minimum 4")
	l.settings.MinReplicas = 2
	l.next("hold")

	l = newTimeline(t, 1, 10)
	l.stays("hold steady 1", time.Hour)
	l.cells(900)
	l.skip(2 * time.Minute)
	l.next("scale_up cells 2")

	l = newTimeline(t, 5, 900)
	l.settings.MaxReplicas = 6
	l.skip(2 * time.Minute)
	l.next("scale_up cells 6")
	l.blockedBy(recommend.BlockedAtMaximum)
	l.resize(6)
	l.shed(0, true)
	l.stays("hold at_maximum 6!", 3*time.Minute)
	l.blockedBy(recommend.BlockedAtMaximum)
	l.next("hold at_maximum 6!")
	l.blockedBy(recommend.BlockedAtMaximum)
}

func TestUnansweredAdviceUpStaysUntilLessFitsWithAMargin(t *testing.T) {
	l := advisedUp(t)
	id := l.last.ID
	l.cells(666) // Under the target, and over 95% of it.
	l.stays("scale_up cells 4", time.Hour)
	if l.last.ID != id {
		t.Errorf("the id went from %s to %s", id, l.last.ID)
	}
	l.cells(665)
	l.stays("scale_up cells 4", 10*time.Minute-pollEvery)
	l.next("hold steady 3")
	if l.last.ID == id {
		t.Error("the hold has the id of the advice up")
	}
}

func TestUrgencyLastsUntilACalmWindow(t *testing.T) {
	l := advisedUp(t)
	l.shed(0, true)
	l.next("scale_up shedding 4!")
	l.shed(0, false)
	l.stays("scale_up shedding 4!", 10*time.Minute-pollEvery)
	l.next("scale_up cells 4")
}

func TestSilenceDoesNotWithdrawAdviceUp(t *testing.T) {
	l := advisedUp(t)
	id := l.last.ID
	l.silent = map[int]bool{0: true, 1: true, 2: true}
	l.stays("hold no_data", time.Hour)
	if l.last.Recommended.IsKnown() || l.last.Required.IsKnown() {
		t.Errorf("with no data: %+v", l.last)
	}
	l.silent = nil
	l.next("scale_up cells")
	if l.last.ID != id {
		t.Errorf("the id went from %s to %s", id, l.last.ID)
	}
}

func TestAnEmptyLookupIsNoChangeOfSize(t *testing.T) {
	l := newTimeline(t, 3, 840)
	l.skip(3 * time.Minute)
	id, nodes := l.last.ID, l.nodes
	l.nodes = nil
	l.next("hold no_data")
	l.nodes = nodes
	l.next("scale_up cells 4")
	if l.last.ID != id || l.last.Resized != nil {
		t.Errorf("after the lookup: %+v", l.last)
	}
}

func TestTheCooldownRunsFromWhenTheNewNodesAreReady(t *testing.T) {
	l := advisedUp(t)
	l.resize(4)
	l.workload.Ready = 3
	l.next("hold cooldown 4")
	if got := l.last.Resized; got == nil || *got != (recommend.Resize{From: 3, To: 4}) {
		t.Errorf("Resized is %v", got)
	}
	l.stays("hold cooldown 4", 8*time.Minute)
	l.workload.Ready = 4
	l.shed(0, true)
	l.stays("hold cooldown 4!", 3*time.Minute)
	l.next("scale_up shedding 5!")
}

func TestOneMoreCountsFromTheReadyNodes(t *testing.T) {
	l := advisedUp(t)
	l.resize(4)
	l.workload.Ready = 3
	l.shed(0, true)
	l.stays("hold cooldown 4!", 18*time.Minute)
	l.next("hold incomplete_data 4!")
	l.blockedBy(recommend.BlockedJoinerUnready)
	l.shed(1, true)
	l.next("scale_up shedding 5!")
}

func TestAnObstacleBlocksOnlyAdviceUp(t *testing.T) {
	l := newTimeline(t, 3, 840).onKubernetes()
	l.workload.Obstacle = &recommend.Blocked{Reason: recommend.BlockedNoRoom}
	l.stays("hold", 2*time.Minute)
	l.blockedBy("")
	l.next("scale_up cells 4")
	l.blockedBy(recommend.BlockedNoRoom)
}

func TestARaisedCapEndsAdviceUpAtOnce(t *testing.T) {
	l := advisedUp(t)
	l.limits.MaxResidentCells = poller.Known[uint64](1400)
	l.next("hold steady 3")
}

func TestOnePollSkipsTheScaleUpWindowAndNeverAdvisesDown(t *testing.T) {
	for want, l := range map[string]*timeline{
		"scale_up cells 2":   newTimeline(t, 1, 900),
		"scale_up cells 7":   newTimeline(t, 5, 900),
		"hold stabilizing 9": newTimeline(t, 9, 1),
	} {
		l.settings.ScaleDown.Window = time.Nanosecond
		l.last = recommend.EvaluateOnce(l.settings, l.observe(), l.now)
		if got := brief(l.last); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		l.says("never advises down")
	}
}

func TestRareMissesDoNotKeepAdviceUpOpen(t *testing.T) {
	l := advisedUp(t)
	l.cells(600)
	for range 3 {
		l.silent[1] = true
		l.poll()
		l.silent[1] = false
		l.skip(4 * time.Minute)
	}
	l.next("hold steady 3")
}

func TestAnOlderNodesFailureIsNotBlamedOnTheJoiner(t *testing.T) {
	l := newTimeline(t, 3, 500)
	l.poll()
	l.resize(4)
	l.silent[0] = true
	l.shed(1, true)
	l.shed(2, true)
	l.stays("hold cooldown 4!", 3*time.Minute)
	l.stays("scale_up shedding 5!", 20*time.Minute)
	l.blockedBy("")
}

func TestOpenAdvicePassesToTheSignalThatStillAsks(t *testing.T) {
	l := newTimeline(t, 3, 600)
	l.settings.Targets.Latency, l.latency.P95 = time.Second, poller.Known(2*time.Second)
	l.skip(3 * time.Minute)
	id := l.last.ID
	l.cells(840)
	l.latency.P95 = poller.Known(time.Millisecond)
	l.stays("scale_up latency 4", 10*time.Minute-pollEvery)
	l.next("scale_up cells 4")
	if l.last.ID != id {
		t.Errorf("the id went from %s to %s", id, l.last.ID)
	}
}

func TestLoadThatHoversAtABoundaryOpensAtTheSizeWhereItWouldSettle(t *testing.T) {
	l := newTimeline(t, 3, 935) // Just over what 4 nodes carry.
	l.stays("hold stabilizing 3", 2*time.Minute)
	l.cells(930)
	l.next("scale_up cells 5")
}
