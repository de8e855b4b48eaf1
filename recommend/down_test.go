package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// advisedDown returns a fleet of 6 nodes that has just been advised to go to 5.
func advisedDown(t *testing.T) *timeline {
	t.Helper()
	l := newTimeline(t, 6, 100)
	l.stays("hold stabilizing 6", 10*time.Minute)
	l.next("scale_down underused 5")
	return l
}

func TestDownOpensAtNinetyPercentOfTargetAndStaysToAHundred(t *testing.T) {
	l := newTimeline(t, 4, 473) // 1,892 cells, where 3 nodes take 1,890.
	l.stays("hold steady 4", time.Hour)
	l.cells(472)
	l.stays("hold stabilizing 4", 10*time.Minute-pollEvery)
	l.next("scale_down underused 3")
	l.says("With 3 nodes, that would be 63%")
	l.cells(525)
	l.stays("scale_down underused 3", time.Hour)
	l.cells(526)
	l.next("hold steady 4")
}

func TestAHiddenLimitWithdrawsAdviceDown(t *testing.T) {
	l := advisedDown(t)
	l.workload = &recommend.Workload{Desired: 6, Ready: 6, HiddenLimit: "the cap comes from a Secret"}
	l.stays("hold incomplete_data 6", time.Hour)
	l.says("comes from a Secret")
}

func TestWebSocketsTakeThirtyMinutes(t *testing.T) {
	l := newTimeline(t, 4, 10)
	l.settings.WebSockets = true
	l.stays("hold", 30*time.Minute)
	l.next("scale_down")
}

func TestEachDoubtWithdrawsAdviceDownForAWindow(t *testing.T) {
	count := poller.Known[uint64]
	for name, c := range map[string]struct {
		edit        func(*poller.State)
		then, after string
	}{
		"a wait":          {func(s *poller.State) { s.CapacityWaiting = count(1) }, "stabilizing", "stabilizing"},
		"a drain":         {func(s *poller.State) { s.Draining = poller.Known(true) }, "rollout", "stabilizing"},
		"a swap":          {func(s *poller.State) { s.Swapping = count(1) }, "rollout", "stabilizing"},
		"no headroom":     {func(s *poller.State) { s.Headroom = poller.Known(false) }, "no_headroom", "no_headroom"},
		"churn":           {func(s *poller.State) { s.Restoring, s.Evicting = count(27), count(4) }, "churn", "churn"},
		"a peak":          {func(s *poller.State) { s.Occupied = 3001 }, "steady", "stabilizing"},
		"an odd shedding": {func(s *poller.State) { s.Shedding = poller.Optional[bool]{} }, "incomplete_data", "incomplete_data"},
	} {
		t.Run(name, func(t *testing.T) {
			l := advisedDown(t)
			healthy := l.nodes[2]
			c.edit(&l.nodes[2])
			l.next("hold " + c.then)
			l.nodes[2] = healthy
			l.stays("hold "+c.after, 10*time.Minute-pollEvery)
			l.next("scale_down underused 5")
		})
	}
}

func TestChurnMustExceedBothOneANodeAndFivePercent(t *testing.T) {
	l := advisedDown(t)
	l.nodes[0].Restoring = poller.Known[uint64](30)
	l.next("scale_down")
	l.cells(1)
	l.nodes[0].Restoring = poller.Known[uint64](6)
	l.next("scale_down")
	l.nodes[0].Restoring = poller.Known[uint64](7)
	l.next("hold churn")
}

func TestOpenAdviceDownOutlastsAMissAndNotAGap(t *testing.T) {
	l := advisedDown(t)
	l.silent[1] = true
	l.next("scale_down underused 5")
	l.next("hold incomplete_data 6")
	l.silent[1] = false
	l.stays("hold incomplete_data 6", 10*time.Minute-pollEvery)
	l.silent[2] = true
	l.next("hold incomplete_data 6") // It opens only on a poll that every node answered.
	l.silent[2] = false
	l.next("scale_down underused 5")
}

func TestMissingDataNeverShrinksAFleet(t *testing.T) {
	l := newTimeline(t, 5, 690)
	l.silent = map[int]bool{0: true, 1: true, 2: true}
	l.stays("hold incomplete_data 5", time.Hour)
	l.says("Only 2 of 5 nodes answered")
	l.silent[3], l.silent[4] = true, true
	l.stays("hold no_data", time.Hour)
}

func TestAStaleListForbidsAdviceDown(t *testing.T) {
	l := advisedDown(t)
	id := l.last.ID
	l.stale = "the lookup failed"
	l.next("hold incomplete_data 6")
	l.stale = ""
	l.next("scale_down underused 5")
	if l.last.ID != id {
		t.Errorf("one failed lookup changed the id from %s to %s", id, l.last.ID)
	}
	l.stale = "the lookup failed"
	l.stays("hold incomplete_data 6", time.Hour)
	l.says("the lookup failed")
}

func TestAChangeOfMembersRestartsTheClock(t *testing.T) {
	l := newTimeline(t, 6, 100).onKubernetes()
	l.skip(9 * time.Minute)
	l.nodes = append(l.nodes, l.nodes[0])
	l.stays("hold stabilizing 6", 10*time.Minute)
	l.next("scale_down underused 5")
}

func TestNoKnownLimitOrUnreadMemoryNeverAdvisesDown(t *testing.T) {
	l := newTimeline(t, 6, 1)
	l.limits = poller.Limits{}
	l.stays("hold limits_unknown 6", time.Hour)

	l = newTimeline(t, 6, 1)
	l.limits.MemoryBytes = poller.Known[uint64](8192 * mebibyte)
	l.memory(60)
	l.nodes[3].InUseBytes = poller.Optional[uint64]{}
	l.stays("hold incomplete_data 6", time.Hour)
}

func TestTheLoadFromBeforeARemovalMustFitForAnHour(t *testing.T) {
	l := newTimeline(t, 6, 500)
	l.skip(11 * time.Minute)
	l.resize(5)
	l.cells(300)
	l.stays("hold cooldown 5", 5*time.Minute)
	l.stays("hold stabilizing 5", 55*time.Minute)
	l.next("scale_down underused 4")
}

func TestAboveTheMaximumObeysTheSameRules(t *testing.T) {
	l := newTimeline(t, 6, 690)
	l.settings.MaxReplicas = 3
	l.stays("hold steady 6", time.Hour)
	l.cells(100)
	l.stays("hold", 10*time.Minute-pollEvery)
	l.next("scale_down above_maximum 5")
}

func TestDownStopsAtTheMinimum(t *testing.T) {
	newTimeline(t, 2, 0).stays("hold steady 2", time.Hour)
	l := newTimeline(t, 2, 0)
	l.settings.MinReplicas = 1
	l.skip(10 * time.Minute)
	l.next("scale_down underused 1")
}

func TestRemovesNamesTheNodeThatWillGo(t *testing.T) {
	l := advisedDown(t)
	l.nodes[2].Occupied, l.nodes[2].WebSockets = 7, poller.Known[uint64](3)
	l.poll()
	if got, want := l.last.Removes, (recommend.Removal{Node: "node-2", ResidentCells: poller.Known[uint64](7), WebSockets: poller.Known[uint64](3)}); got == nil || *got != want {
		t.Errorf("of listed nodes: got %+v, want %+v", got, want)
	}
	l.onKubernetes().next("scale_down")
	if l.last.Removes != nil {
		t.Errorf("of a Deployment: got %+v", l.last.Removes)
	}
	l.workload.NextRemoved = "node-5"
	l.poll()
	if got := l.last.Removes; got == nil || got.Node != "node-5" {
		t.Errorf("of a StatefulSet: got %+v", got)
	}

	// Pods are listed by name, so the next to go need not be the last. One missed poll does not end the advice.
	l.workload.NextRemoved, l.silent[1] = "node-1", true
	l.poll()
	if got := l.last.Removes; got == nil || got.Node != "node-1" {
		t.Errorf("of a StatefulSet whose last pod missed a poll: got %+v", got)
	}
}

func TestAWindowShorterThanTheIntervalStillRemembersADoubt(t *testing.T) {
	l := newTimeline(t, 6, 100)
	l.settings.ScaleDown.Window = time.Second
	l.nodes[0].Headroom = poller.Known(false)
	l.stays("hold no_headroom", time.Minute)
	l.nodes[0].Headroom = poller.Known(true)
	l.next("hold no_headroom")
	l.next("scale_down")
}

func TestARemovalWaitsForTheCooldownWhenThatIsLongerThanTheWindow(t *testing.T) {
	l := advisedDown(t)
	l.settings.ScaleDown.Cooldown = 25 * time.Minute
	l.resize(5)
	l.stays("hold cooldown 5", 25*time.Minute)
	l.next("scale_down underused 4")
}

func TestASizeIsKeptForSixHoursAfterARemovalHadToBeUndone(t *testing.T) {
	l := advisedDown(t)
	l.resize(5)
	l.skip(20 * time.Minute)
	l.shed(0, true)
	l.next("scale_up shedding 6!")
	l.resize(6)
	l.shed(0, false)
	l.stays("hold", 6*time.Hour)
	l.next("scale_down underused 5")
}

func TestAChangeOfMembersClosesAdviceDown(t *testing.T) {
	for name, change := range map[string]func(*timeline){
		"a pod joins":  func(l *timeline) { l.nodes = append(l.nodes, l.nodes[0]) },
		"a pod leaves": func(l *timeline) { l.nodes = l.nodes[:6] },
	} {
		t.Run(name, func(t *testing.T) {
			l := newTimeline(t, 6, 100).onKubernetes()
			l.nodes = append(l.nodes, l.nodes[0]) // A surge pod, which is not part of the size.
			l.skip(10 * time.Minute)
			l.next("scale_down underused 5")
			change(l)
			l.stays("hold stabilizing 6", 10*time.Minute)
			l.next("scale_down underused 5")
		})
	}
}
