package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestIdleEvictionOffIsAWarningAtAnyLoad(t *testing.T) {
	for _, demand := range []float64{0, 30, 1500, 5000} {
		fleet := soundFleet(3)
		fleet.Celld.KeepIdle, fleet.App.Demand = true, sim.Flat(demand)
		p := examine(t, "idle_eviction_off", fleet)
		p.once(recommend.Warning, "all 3 nodes", "CELLD_IDLE_EVICT_S=300", "restart")
		p.stays(time.Hour, recommend.Warning)
		p.restartWith(func(c *sim.Celld) { c.KeepIdle = false })
		p.clears(2 * time.Minute)
	}
}

func TestIdleEvictionOffDoesNotMatterOnARouter(t *testing.T) {
	p := examine(t, "idle_eviction_off", soundFleet(2))
	p.amendNodes(func(n *poller.Node) {
		n.Limits = poller.Limits{MaxResidentCells: poller.Known[uint64](0), IdleEviction: poller.Known(false)}
	})
	p.once("")
}
