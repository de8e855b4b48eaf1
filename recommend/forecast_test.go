package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func (l *timeline) planning(size int) *timeline {
	l.settings.Strategy, l.plan = recommend.Planned, &recommend.Plan{Size: size, Detail: "a peak is due"}
	return l
}

func TestAPlanAsksAheadWithNoWindow(t *testing.T) {
	l := newTimeline(t, 3, 300).planning(8)
	l.next("scale_up forecast 8")
	l.says("A peak is due.")
}

func TestUnderAPlanThePeakTargetReplacesTheOthers(t *testing.T) {
	l := newTimeline(t, 4, 850).planning(4)
	l.stays("hold steady 4", time.Hour)
	l.cells(851)
	l.stays("hold stabilizing", 2*time.Minute)
	l.next("scale_up cells 5")
}

func TestWithNoPlanToTrustAdviceIsReactiveAndSaysSo(t *testing.T) {
	for want, edit := range map[string]func(*timeline){
		"there is too little history": func(l *timeline) { l.plan = &recommend.Plan{Detail: "there is too little history"} },
		"there is no history":         func(l *timeline) { l.plan = nil },
		"without idle eviction":       func(l *timeline) { l.limits.IdleEviction = poller.Known(false) },
	} {
		l := newTimeline(t, 4, 800).planning(9)
		edit(l)
		l.skip(2 * time.Minute)
		l.next("scale_up cells 5")
		l.says("Advice follows the present load, because " + want)
	}
}

func TestOneApprovalCoversSeveralRemovals(t *testing.T) {
	for name, l := range map[string]*timeline{"listed": newTimeline(t, 8, 100), "on Kubernetes": newTimeline(t, 8, 100).onKubernetes()} {
		t.Run(name, func(t *testing.T) {
			l.t = t
			l.planning(5).stays("hold", 10*time.Minute)
			l.next("scale_down underused 5")
			l.says("Wait 5 minutes between removals")
			id := l.last.ID
			for size := 7; size > 5; size-- {
				if l.workload == nil {
					l.nodes[size].Draining = poller.Known(true)
					l.next("hold rollout")
				}
				l.resize(size)
				l.next("scale_down underused 5")
				l.says("Remove the next node in 5 minutes")
				l.stays("scale_down underused 5", 5*time.Minute)
			}
			if l.last.ID != id {
				t.Errorf("the id went from %s to %s", id, l.last.ID)
			}
			l.resize(5)
			l.next("hold cooldown 5")
		})
	}
}

func TestAPlannedRemovalThatHasBegunKeepsItsMargin(t *testing.T) {
	l := newTimeline(t, 8, 400).planning(2)
	l.skip(10 * time.Minute)
	l.next("scale_down underused 5")
	l.resize(7)
	l.cells(600) // These fit on 5 nodes at the target, but the removed node's cells are still to come.
	l.next("scale_down underused 6")
}

func TestAPlannedRemovalObeysTheRulesForDown(t *testing.T) {
	l := newTimeline(t, 8, 570).planning(2)
	l.skip(10 * time.Minute)
	l.next("scale_down underused 6") // What is resident now must fit, whatever is forecast.
	l.cells(700)
	l.next("scale_down underused 7")
	l.nodes[0].Headroom = poller.Known(false)
	l.next("hold no_headroom 8")
}
