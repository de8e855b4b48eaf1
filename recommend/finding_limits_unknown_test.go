package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestLimitsUnknown(t *testing.T) {
	p := examine(t, "limits_unknown", sim.Config{Nodes: 2, Told: sim.ToldNothing})
	p.raises(0, recommend.Info, "--memory", "--max-resident-cells")
	for _, limits := range []poller.Limits{
		{MemoryBytes: poller.Known[uint64](1 << 30)},
		{MaxResidentCells: poller.Known[uint64](100)},
		{MaxResidentCells: poller.Known[uint64](0)}, // Routers have nothing to be sized by.
	} {
		p.amendNodes(func(n *poller.Node) { n.Limits = limits })
		p.staysClear(time.Minute)
	}
}
