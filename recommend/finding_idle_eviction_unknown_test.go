package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestIdleEvictionUnknown(t *testing.T) {
	p := examine(t, "idle_eviction_unknown", sim.Config{Nodes: 2, Told: sim.ToldNothing})
	p.raises(0, recommend.Info, "whether the nodes evict", "--idle-eviction")
	for _, declared := range []bool{true, false} {
		p.amendNodes(func(n *poller.Node) { n.Limits.IdleEviction = poller.Known(declared) })
		p.staysClear(time.Minute)
	}
}
