package recommend_test

import (
	"slices"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestThresholdNotInForce(t *testing.T) {
	fleet := soundFleet(3)
	fleet.Kubernetes = false
	p := examine(t, "threshold_not_in_force", fleet)
	// The unit has MemoryMax=1G, so we assume a threshold of 819 MiB, and celld takes the host's.
	used, shedding := uint64(819), false
	p.amendNodes(func(n *poller.Node) {
		n.Limits.MemoryBytes, n.State.Occupied = poller.Known[uint64](1<<30), 10
		n.State.InUseBytes, n.State.CgroupWorkingSetBytes = poller.Known[uint64](100<<20), poller.Optional[uint64]{}
		if n.Name == "node-1" {
			n.State.InUseBytes, n.State.Shedding = poller.Known(used<<20), poller.Known(shedding)
		}
	})
	p.staysClear(10 * time.Minute)
	used, shedding = 900, true
	p.staysClear(10 * time.Minute)

	shedding = false
	p.once(recommend.Warning)
	p.raises(2*time.Minute, recommend.Warning, "900 MiB", "MemoryMax", "CELLD_MAX_RSS_MB=819")
	advice := p.Step().Advice
	if !slices.Contains(advice.Doubts, "threshold_not_in_force") || !slices.Equal(p.among(advice.Findings).Nodes, []string{"node-1"}) {
		t.Errorf("got the doubts %v and the findings %+v", advice.Doubts, advice.Findings)
	}
	shedding = true
	p.clears(10 * time.Minute)
}
