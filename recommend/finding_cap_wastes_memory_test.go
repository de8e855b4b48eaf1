package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestCapWastesMemory(t *testing.T) {
	fleet := soundFleet(3)
	fleet.Celld.MaxResidentCells, fleet.App.Demand = 200, sim.Flat(150)
	p := examine(t, "cap_wastes_memory", fleet)
	p.staysClear(time.Hour) // The cap is not what sizes this fleet.
	p.Fleet.ChangeApp(func(a *sim.App) { a.Demand = sim.Flat(400) })
	p.raises(3*time.Minute, recommend.Info, "cap of 200", "room for 1,280 cells", "CELLD_MAX_RESIDENT_CELLS=384")
	p.once(recommend.Info)

	p.restartWith(func(c *sim.Celld) { c.MaxResidentCells = 1280 })
	p.Fleet.ChangeApp(func(a *sim.App) { a.Demand = sim.Flat(3800) })
	p.clears(12 * time.Minute)
	if load := p.Step().Advice.Load; load.Shedding > 0 {
		t.Errorf("the new cap is too high: %+v", load)
	}
}

func TestCapWastesMemoryIsNotACapWithAFairMargin(t *testing.T) {
	examine(t, "cap_wastes_memory", soundFleet(3)).staysClear(time.Hour)
}

func TestTheRoomForCellsFitsTheDescriptorsAndIsAMultipleOf32(t *testing.T) {
	for descriptors, want := range map[uint64]string{524288: "52,416", 65536: "6,528", 4096: "384"} {
		p := examine(t, "cap_wastes_memory", soundFleet(2))
		p.amendNodes(func(n *poller.Node) {
			n.Limits.MaxResidentCells, n.Limits.MemoryBytes = poller.Known[uint64](128), poller.Known[uint64](64<<30)
			n.State = &poller.State{Occupied: 100, InUseBytes: poller.Known[uint64](80 << 20), FDLimit: poller.Known(descriptors)}
		})
		p.raises(3*time.Minute, recommend.Info, "room for "+want+" cells", "CELLD_MAX_RESIDENT_CELLS=256")
	}
}
