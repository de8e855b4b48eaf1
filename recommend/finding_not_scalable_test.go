package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestNotScalable(t *testing.T) {
	examine(t, "not_scalable", soundFleet(2)).staysClear(time.Minute)

	fleet := soundFleet(1)
	fleet.Celld.Ownership = "memory"
	p := examine(t, "not_scalable", fleet)
	p.stays(5*time.Minute, recommend.Info)
	p.Fleet.ChangeApp(func(a *sim.App) { a.Demand = sim.Flat(900) })
	p.raises(3*time.Minute, recommend.Warning, "node-0 is running with no bucket", "bucket")
	p.restartWith(func(c *sim.Celld) { c.Ownership = "s3" })
	p.clears(3 * time.Minute)
}
