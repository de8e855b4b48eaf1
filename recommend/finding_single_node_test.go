package recommend_test

import (
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestSingleNode(t *testing.T) {
	p := examine(t, "single_node", soundFleet(1))
	p.raises(0, recommend.Info, "nothing takes over", "run 2 nodes")
	p.Fleet.Resize(2)
	p.staysClear(time.Minute)
	p.Fleet.SetFault(1, sim.Fault{Dead: true}) // That is another finding.
	p.staysClear(time.Hour)
}

func TestSingleNodePromisesFasterWritesOnlyUnderFleetDurability(t *testing.T) {
	for _, bucket := range []bool{true, false} {
		p := examine(t, "single_node", soundFleet(1))
		p.Amend = func(obs *recommend.Observation) { obs.Workload.BucketDurability = poller.Known(bucket) }
		if f := p.raises(0, recommend.Info); strings.Contains(f.Remedy, "writes") == bucket {
			t.Errorf("with bucket durability %t, the remedy is: %s", bucket, f.Remedy)
		}
	}
}
