package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestDrainUnsafe(t *testing.T) {
	p := examine(t, "drain_unsafe", soundFleet(3))
	sockets, rollout := uint64(100), ""
	p.Amend = func(obs *recommend.Observation) {
		obs.Workload.Rollout = rollout
		for _, n := range obs.Snapshot.Nodes {
			n.State.Occupied, n.State.WebSockets = 600, poller.Known(sockets)
		}
	}
	p.staysClear(10 * time.Minute)
	sockets = 600
	p.raises(2*time.Minute, recommend.Info, "600 cells with a WebSocket", "120%", "add a node before a restart")
	rollout = "1 of 3 pods have the new revision"
	p.raises(0, recommend.Warning)
	sockets, rollout = 100, ""
	p.clears(10 * time.Minute)
}
