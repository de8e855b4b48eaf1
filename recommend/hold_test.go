package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestAWorkloadScaledToZeroIsLeftAlone(t *testing.T) {
	l := newTimeline(t, 0, 0).onKubernetes()
	l.settings.MinReplicas = 3
	l.stays("hold stopped", time.Hour)
}

func TestARolloutDeniesANeedForThirtyMinutesAtMost(t *testing.T) {
	l := newTimeline(t, 3, 600).onKubernetes()
	l.workload.Rollout = "1 of 3 pods updated"
	l.stays("hold rollout 3", time.Hour)
	l.blockedBy("")
	l.shed(0, true)
	l.stays("hold rollout 3!", 30*time.Minute-pollEvery)
	l.blockedBy(recommend.BlockedRollout)
	if !l.last.Required.Is(4) {
		t.Errorf("required is %v during the hold", l.last.Required)
	}
	l.stays("scale_up shedding 4!", time.Hour)
}

func TestARolloutWithdrawsAdviceAndAnIncidentPhaseDoesNot(t *testing.T) {
	for phase, want := range map[recommend.Phase]string{
		recommend.PhaseRollingOut: "hold rollout 3",
		recommend.PhaseRecreating: "hold rollout 3",
		"Paused":                  "hold not_ready 3",
		recommend.PhasePending:    "scale_up cells 4",
		recommend.PhaseDegraded:   "scale_up cells 4",
		recommend.PhaseReady:      "scale_up cells 4",
	} {
		l := advisedUp(t)
		l.workload.Phase = phase
		l.stays(want, 20*time.Minute)
	}
}

func TestAnIncidentPhaseHoldsAllButUrgentAdvice(t *testing.T) {
	l := newTimeline(t, 3, 840).onKubernetes()
	l.workload.Phase = recommend.PhaseDegraded
	l.stays("hold not_ready 3", 10*time.Minute)
	l.blockedBy(recommend.BlockedNotReady)
	l.shed(0, true)
	l.next("scale_up shedding 4!")

	l = newTimeline(t, 6, 10).onKubernetes()
	l.workload.Phase = recommend.PhasePending
	l.stays("hold not_ready 6", time.Hour)
}

func TestANodeThatShedsWithNoCellsIsNotHelpedByMore(t *testing.T) {
	for name, threshold := range map[string]poller.Optional[uint64]{"known": poller.Known[uint64](64 * mebibyte), "unknown": {}} {
		t.Run("threshold "+name, func(t *testing.T) {
			l := newTimeline(t, 1, 0)
			l.limits.MaxRSSBytes = threshold
			l.memory(111)
			l.shed(0, true)
			l.nodes[0].Headroom, l.nodes[0].CapacityWaiting = poller.Known(false), poller.Known[uint64](1)
			l.stays("scale_up shedding 2!", 2*time.Minute)
			l.stays("hold nodes_will_not_help 1!", time.Hour)
			l.says("111 MiB when empty")
			l.nodes[0].Occupied = 1
			l.next("scale_up")
		})
	}
}

func TestARolloutThatOurOwnStepBeganHoldsNoUrgentAdvice(t *testing.T) {
	l := newTimeline(t, 3, 600).onKubernetes()
	l.shed(0, true)
	l.next("scale_up shedding 4!")
	l.workload.Rollout = "a variable was set"
	l.stays("scale_up shedding 4!", 5*time.Minute)

	l.resize(4)
	l.skip(3 * time.Minute)
	l.restart()
	l.skip(pollEvery)
	l.next("scale_up shedding 5!")
}

func TestARolloutThatShowsAPollAfterItsAdditionHoldsNoUrgentAdvice(t *testing.T) {
	l := newTimeline(t, 3, 600).onKubernetes()
	l.shed(0, true)
	l.next("scale_up shedding 4!")
	l.resize(4)
	l.next("hold cooldown 4!")
	l.workload.Rollout = "a variable was set"
	l.skip(3 * time.Minute)
	l.next("scale_up shedding 5!")
}
