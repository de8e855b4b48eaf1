package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func largeCells(demand sim.Curve) sim.Config {
	return sim.Config{
		Nodes: 2, Celld: sim.Celld{MaxResidentCells: 1000, Memory: 2 * sim.GiB},
		App: sim.App{Demand: demand, CellMemory: 21 * sim.MiB},
	}
}

func TestCapExceedsMemory(t *testing.T) {
	p := examine(t, "cap_exceeds_memory", largeCells(sim.Flat(10)))
	p.staysClear(time.Hour) // Five cells a node are too few to go by.
	p.Fleet.ChangeApp(func(a *sim.App) { a.Demand = sim.Flat(100) })
	f := p.raises(3*time.Minute, recommend.Warning, "each cell takes 21 MiB, and an empty node 48 MiB", "CELLD_MAX_RESIDENT_CELLS=64")
	p.Fleet.ChangeApp(func(a *sim.App) { a.Demand = sim.Flat(10) })
	p.stays(6*time.Hour, recommend.Warning) // A quiet night mends nothing.

	p.Fleet.ChangeApp(func(a *sim.App) { a.Demand = sim.Flat(500) })
	p.restartWith(func(c *sim.Celld) { c.MaxResidentCells = p.figureIn(f, "CELLD_MAX_RESIDENT_CELLS=<N>") })
	p.clears(12 * time.Minute)
	if load := p.Step().Advice.Load; load.Shedding > 0 || !load.Cells.Is(128) {
		t.Errorf("want both nodes at the new cap and neither shedding, got %+v", load)
	}
}

func TestCapExceedsMemoryIsOnlyAHintFromOneSampleWithRoomLeft(t *testing.T) {
	examine(t, "cap_exceeds_memory", largeCells(sim.Flat(80))).once(recommend.Info, "if an empty node takes 64 MiB")
	examine(t, "cap_exceeds_memory", largeCells(sim.Flat(140))).once(recommend.Warning)
}

func TestCapExceedsMemoryAllowsForALargeEmptyNode(t *testing.T) {
	fleet := largeCells(sim.Ramp(0, 600, sim.Epoch(), time.Hour))
	fleet.App.EmptyMemory, fleet.App.CellMemory = 900*sim.MiB, sim.MiB/2
	examine(t, "cap_exceeds_memory", fleet).staysClear(3 * time.Hour)
}

func TestCapExceedsMemoryIsNotACapThatJustFitsNorOneHeavyNode(t *testing.T) {
	fleet := soundFleet(3)
	fleet.App.CellMemory = 5 * sim.MiB
	p := examine(t, "cap_exceeds_memory", fleet)
	p.Fleet.SetFault(0, sim.Fault{ExtraMemory: 2 * sim.GiB})
	p.staysClear(time.Hour)
}
