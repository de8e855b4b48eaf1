package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestCrashLooping(t *testing.T) {
	for name, test := range map[string]struct {
		kubernetes bool
		says       string
	}{
		"a pod that fences itself": {true, "cannot renew its lease"},
		"a listed node":            {false, "node-1 is restarting again and again. It restarted 3 times within 30 minutes"},
	} {
		t.Run(name, func(t *testing.T) {
			fleet := soundFleet(3)
			fleet.Kubernetes = test.kubernetes
			p := examine(t, "crash_looping", fleet)
			p.staysClear(time.Minute)
			p.Fleet.SetFault(1, sim.Fault{CrashAfter: 5 * time.Minute})
			p.raises(30*time.Minute, recommend.Critical, test.says)
			p.stays(2*time.Hour, recommend.Critical)
			p.Fleet.SetFault(1, sim.Fault{})
			p.clears(18 * time.Minute)
		})
	}
}

func TestCrashLoopingIgnoresRareCrashesAndDeliberateRestarts(t *testing.T) {
	for _, kubernetes := range []bool{true, false} {
		fleet := soundFleet(3)
		fleet.Kubernetes = kubernetes
		p := examine(t, "crash_looping", fleet)
		for range 6 {
			p.staysClear(5 * time.Minute)
			p.Fleet.Recreate()
		}
		p.Fleet.SetFault(0, sim.Fault{CrashAfter: 40 * time.Minute})
		p.staysClear(4 * time.Hour)
	}
}

func TestCrashLoopingReadsAPodsOldRestartsOnlyWhileItIsDown(t *testing.T) {
	p := examine(t, "crash_looping", soundFleet(3))
	p.amendNodes(func(n *poller.Node) { n.Pod.Restarts = 7 })
	p.once("")
	p.Fleet.SetFault(2, sim.Fault{Dead: true})
	p.Fleet.Advance(time.Minute)
	p.once(recommend.Critical, "it has restarted 7 times, and is down", "OOMKilled")
	p.stays(5*time.Minute, recommend.Critical)
	p.Fleet.SetFault(2, sim.Fault{})
	p.clears(time.Minute)
}

func TestCrashLoopingIgnoresAnOldPodThatIsBeingRemoved(t *testing.T) {
	p := examine(t, "crash_looping", soundFleet(3))
	p.Fleet.SetFault(2, sim.Fault{Dead: true})
	p.Fleet.Advance(time.Minute)
	p.amendNodes(func(n *poller.Node) { n.Pod.Restarts, n.Pod.Terminating = 7, n.State == nil })
	p.once("")
}
