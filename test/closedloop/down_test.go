package closedloop_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
)

func TestRareMissedPollsDoNotKeepALargeIdleFleetFromShrinking(t *testing.T) {
	fleet := capped(100, 500)
	fleet.MissedPolls = 0.001
	scenario{fleet: fleet}.run(t, func(t *testing.T, l timeline) {
		l.between(0, 15*time.Minute).sometime(t, "advice down", down)
		l.never(t, "advice up", up)
		// A removal takes the 10m window, a drain, and the wait for approval.
		switch l.approval {
		case sim.AtOnce:
			within(t, "removals", l.removals(), 24, 36)
		case late:
			within(t, "removals", l.removals(), 7, 9)
		default:
			within(t, "changes of advice", l.changes(), 1, 1)
		}
	})
}

func TestTheDipAfterADrainIsNotRoomForAnotherRemoval(t *testing.T) {
	// Six nodes carry this at 60% of their cap, and five would be over the target.
	fleet := capped(8, 3600)
	fleet.App.Dip = 30 * time.Minute
	scenario{fleet: fleet}.run(t, func(t *testing.T, l timeline) {
		l.sometime(t, "advice down", down)
		l.never(t, "overshoot", func(m moment) bool { return m.Recommended.Or(0) < 6 })
		l.never(t, "advice up", up)
		if l.answered() {
			within(t, "final size", l.last().Size, 6, 6)
		}
	})
}

func TestARemovalWaitsUntilOnePeerCouldTakeThePinnedCells(t *testing.T) {
	// Seven nodes would be at 61% of their cap, but the one that took the eighth would need 107%.
	t.Run("pinned", func(t *testing.T) {
		scenario{fleet: pinned(capped(8, 4280)), length: 2 * time.Hour, events: events{time.Hour: demand(3400)}}.run(t, func(t *testing.T, l timeline) {
			l.between(0, time.Hour).never(t, "advice down while two nodes do not fit on one", down)
			l.sometime(t, "advice down once they do", down)
			l.never(t, "refused request", refused)
		})
	})
	t.Run("free to rotate", func(t *testing.T) {
		scenario{fleet: capped(8, 4280), length: time.Hour}.run(t, func(t *testing.T, l timeline) {
			l.sometime(t, "advice down", down)
			l.never(t, "refused request", refused)
		})
	})
}

func TestRestartsInTurnAreNotRoomForARemoval(t *testing.T) {
	// Three nodes would be at 87% of their cap once the cells had woken.
	fleet := capped(4, 2600)
	fleet.App.Dip = 40 * time.Minute
	restarts := events{}
	for ordinal := range 4 {
		restarts[time.Duration(20+3*ordinal)*time.Minute] = func(f *sim.Fleet) { f.Restart(ordinal) }
	}
	scenario{fleet: fleet, events: restarts, length: 2 * time.Hour}.run(t, func(t *testing.T, l timeline) {
		l.between(45*time.Minute, time.Hour).sometime(t, "most cells dormant", func(m moment) bool { return m.Dormant > 1300 })
		l.never(t, "advice down", down)
	})
}

func TestNodesThatKeepCrashingForbidARemoval(t *testing.T) {
	// Each crash costs one poll.
	crash := func(f *sim.Fleet) {
		for ordinal := range 2 {
			f.SetFault(ordinal, sim.Fault{CrashAfter: 3 * time.Minute, Backoff: 15 * time.Second})
		}
	}
	scenario{fleet: capped(3, 300), events: events{time.Minute: crash}, length: time.Hour}.run(t, func(t *testing.T, l timeline) {
		l.never(t, "advice down", down)
	})
}
