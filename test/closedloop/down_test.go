package closedloop_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/sim"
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
