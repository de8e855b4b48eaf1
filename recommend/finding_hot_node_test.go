package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestHotNode(t *testing.T) {
	for limit, edit := range map[string]func(*sim.Config){
		"cell cap":         func(*sim.Config) {},
		"memory threshold": func(c *sim.Config) { c.Celld.MaxResidentCells, c.App.CellMemory = 0, 4*sim.MiB },
		"CPUs":             func(c *sim.Config) { c.App.Demand, c.App.Requests = sim.Flat(100), sim.Flat(900) },
	} {
		t.Run(limit, func(t *testing.T) {
			fleet := soundFleet(5)
			edit(&fleet)
			p := examine(t, "hot_node", fleet)
			p.Fleet.SetFault(1, sim.Fault{ExtraTraffic: 0.5})
			p.staysClear(2 * time.Hour)
			p.Fleet.SetFault(1, sim.Fault{ExtraTraffic: 2.5})
			p.raises(time.Hour, recommend.Warning, "node-1 is much fuller", "of its "+limit)
			p.stays(2*time.Hour, recommend.Warning)
			p.Fleet.SetFault(1, sim.Fault{})
			p.clears(30 * time.Minute)
		})
	}
}

func TestHotNodeIsNotAFullFleetNorOneThatHasJustGrown(t *testing.T) {
	fleet := soundFleet(2)
	fleet.App.Demand = sim.Flat(1950)
	p := examine(t, "hot_node", fleet)
	p.staysClear(time.Hour)
	p.Fleet.Resize(4)
	p.staysClear(time.Hour)
}
