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

func TestIdleEvictionOffForbidsOnlyARemovalThatWouldFillAnUnevenCap(t *testing.T) {
	for _, c := range []struct {
		cellCap, cellsEach uint64
		want               string
	}{{1000, 520, "hold removal_unsafe 8"}, {1000, 300, "scale_down underused 7"}, {992, 520, "scale_down underused 7"}} {
		l := newTimeline(t, 8, c.cellsEach)
		l.settings.SkipFindings, l.limits = false, poller.Limits{MaxResidentCells: poller.Known(c.cellCap), IdleEviction: poller.Known(false)}
		l.skip(10 * time.Minute)
		l.next(c.want)
	}
}
