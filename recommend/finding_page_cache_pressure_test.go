package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestPageCachePressure(t *testing.T) {
	fleet := soundFleet(3)
	fleet.App.PageCache = 3 * sim.GiB
	p := examine(t, "page_cache_pressure", fleet)
	p.staysClear(time.Hour)
	p.Fleet.ChangeApp(func(a *sim.App) { a.PageCache = 4 * sim.GiB })
	f := p.raises(3*time.Minute, recommend.Warning, "5.5 GiB of its 6.0 GiB", "4.0 GiB of that is cache")
	p.once(recommend.Warning)
	p.restartWith(func(c *sim.Celld) { c.Memory = sim.Bytes(p.figureIn(f, "limit to <N>Gi")) * sim.GiB })
	p.clears(11 * time.Minute)
}

func TestPageCachePressureNeedsNoDeclaredLimitOnceTheNodeSheds(t *testing.T) {
	fleet := soundFleet(1)
	fleet.Told, fleet.App.PageCache = sim.ToldNothing, 5*sim.GiB
	examine(t, "page_cache_pressure", fleet).once(recommend.Warning)
}

func TestPageCachePressureIsNotANodeThatCellsFill(t *testing.T) {
	fleet := soundFleet(3)
	fleet.App.CellMemory, fleet.App.PageCache = 9*sim.MiB, 600*sim.MiB
	examine(t, "page_cache_pressure", fleet).staysClear(time.Hour)
}
