package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/sim"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestSingleNode(t *testing.T) {
	p := examine(t, "single_node", soundFleet(1))
	p.raises(0, recommend.Info, "waits for the bucket", "run 2 nodes")
	p.Fleet.Resize(2)
	p.staysClear(time.Minute)
	p.Fleet.SetFault(1, sim.Fault{Dead: true}) // That is another finding.
	p.staysClear(time.Hour)
}
