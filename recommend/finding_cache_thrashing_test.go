package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestCacheThrashing(t *testing.T) {
	p := examine(t, "cache_thrashing", soundFleet(2))
	var cells, startsEachPoll uint64
	publishes := map[string]uint64{}
	p.amendNodes(func(n *poller.Node) {
		publishes[n.Name] += startsEachPoll
		n.State.Occupied, n.State.Publishes, n.Limits.IdleEviction = cells, poller.Known(publishes[n.Name]), poller.Known(false)
		n.State.Stops = poller.Optional[uint64]{}
	})
	cells, startsEachPoll = 500, 100 // With room left, no cell makes way for another.
	p.staysClear(20 * time.Minute)
	cells, startsEachPoll = 1000, 5
	p.staysClear(20 * time.Minute)

	startsEachPoll = 100
	p.raises(10*time.Minute, recommend.Warning, "cold start", "CELLD_IDLE_EVICT_S=300", "CELLD_MAX_RESIDENT_CELLS=992")
	startsEachPoll = 5
	p.clears(20 * time.Minute)
}
