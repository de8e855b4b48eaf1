package closedloop_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
)

func TestNoiseAtABoundaryChangesAdviceOnce(t *testing.T) {
	for name, fleet := range map[string]sim.Config{
		"between 3 and 4 nodes":      capped(3, 2110),
		"overloaded between 4 and 5": capped(3, 2800),
		"near a removal":             capped(4, 1856),
	} {
		t.Run(name, func(t *testing.T) {
			fleet.App.Noise = 0.02
			scenario{fleet: fleet}.run(t, func(t *testing.T, l timeline) {
				if !l.answered() {
					within(t, "changes of advice", l.changes(), 1, 1)
					return
				}
				within(t, "changes of size", l.additions()+l.removals(), 1, 2)
				within(t, "changes of size that were undone", min(l.additions(), l.removals()), 0, 0)
			})
		})
	}
}

func TestARemovalThatHadToBeUndoneIsNotAdvisedAgain(t *testing.T) {
	// Six such nodes use under 60% of their threshold, and a hot one fills until it sheds.
	byMemory := memoryBound(3500)
	byMemory.Nodes = 6
	for name, test := range map[string]struct {
		fleet     sim.Config
		recurring sim.Fault
	}{
		"a latch just beyond the scale-down window": {capped(6, 3600), sim.Fault{LatchEvery: 11 * time.Minute, LatchFor: 20 * time.Second}},
		"a hot node": {byMemory, sim.Fault{ExtraTraffic: 3}},
	} {
		t.Run(name, func(t *testing.T) {
			scenario{fleet: test.fleet, events: events{time.Minute: fault(test.recurring)}}.run(t, func(t *testing.T, l timeline) {
				l.sometime(t, "urgent advice up", func(m moment) bool { return up(m) && m.Urgent })
				within(t, "removals", l.removals(), 0, 1)
				l.never(t, "ratchet", above(12))
			})
		})
	}
}

func TestASurgePodLeavesAdviceUnchanged(t *testing.T) {
	surges := events{}
	for at := 20 * time.Minute; at < length; at += time.Hour {
		surges[at] = func(f *sim.Fleet) { f.Surge(5 * time.Minute) }
	}
	for name, fleet := range map[string]sim.Config{"steady": capped(3, 1800), "short of a node": capped(3, 2500)} {
		t.Run(name, func(t *testing.T) {
			fleet.Kubernetes = true
			scenario{fleet: fleet, events: surges, kubernetesOnly: true}.run(t, func(t *testing.T, l timeline) {
				for i, want := range (scenario{fleet: fleet}).play(l.approval).moments {
					if got := l.moments[i]; got.Action != want.Action || got.Recommended != want.Recommended {
						t.Errorf("with surge pods:\n%s\nwithout:\n%s", got, want)
						return
					}
				}
			})
		})
	}
}
