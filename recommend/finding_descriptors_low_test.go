package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestDescriptorsLow(t *testing.T) {
	fleet := soundFleet(3)
	fleet.Celld.FDLimit, fleet.App.WebSocketsPerCell = 1024, 1.5
	p := examine(t, "descriptors_low", fleet)
	p.staysClear(time.Hour)
	p.Fleet.ChangeApp(func(a *sim.App) { a.WebSocketsPerCell = 1.6 })
	f := p.raises(2*time.Minute, recommend.Warning, "840 of 1,024", "LimitNOFILE")
	p.Fleet.ChangeApp(func(a *sim.App) { a.WebSocketsPerCell = 1.5 })
	p.stays(time.Hour, recommend.Warning)
	p.restartWith(func(c *sim.Celld) { c.FDLimit = p.figureIn(f, "to <N> ") })
	p.clears(11 * time.Minute)
}
