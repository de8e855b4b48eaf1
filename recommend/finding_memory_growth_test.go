package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestMemoryGrowth(t *testing.T) {
	for leak, within := range map[sim.Bytes]time.Duration{600 * sim.MiB: 2 * time.Hour, 20 * sim.MiB: 24 * time.Hour} {
		fleet := soundFleet(2)
		fleet.App.LeakPerHour, fleet.App.MemoryNoise, fleet.App.Noise = leak, 100*sim.MiB, 0.02
		p := examine(t, "memory_growth", fleet)
		p.Settings.PollInterval = time.Minute
		p.raises(within, recommend.Warning, "with no more cells", "refuse new cells in about")
		p.stays(3*time.Hour, recommend.Warning)
		p.Fleet.ChangeApp(func(a *sim.App) { a.LeakPerHour = 0 })
		p.Fleet.Recreate()
		p.clears(15 * time.Minute)
	}
}

func TestMemoryGrowthEndsOnceMemoryLevelsOff(t *testing.T) {
	fleet := soundFleet(1)
	fleet.App.LeakPerHour = 600 * sim.MiB
	p := examine(t, "memory_growth", fleet)
	p.raises(2*time.Hour, recommend.Warning)
	p.Fleet.ChangeApp(func(a *sim.App) { a.LeakPerHour = 0 })
	p.clears(4 * time.Hour)
}

func TestMemoryGrowthIsNotMoreCellsNorOneStep(t *testing.T) {
	fleet := soundFleet(2)
	fleet.App.Demand, fleet.App.MemoryNoise = sim.Ramp(400, 1400, sim.Epoch(), 6*time.Hour), 200*sim.MiB
	p := examine(t, "memory_growth", fleet)
	p.staysClear(8 * time.Hour)
	p.Fleet.ChangeApp(func(a *sim.App) { a.EmptyMemory = sim.GiB })
	p.staysClear(8 * time.Hour)
}

func TestMemoryGrowthIsNotOneLeapWithALittleCreep(t *testing.T) {
	fleet := soundFleet(1)
	fleet.App.LeakPerHour = 120 * sim.MiB
	p := examine(t, "memory_growth", fleet)
	p.staysClear(100 * time.Minute)
	p.Fleet.ChangeApp(func(a *sim.App) { a.EmptyMemory, a.LeakPerHour = sim.GiB, 0 })
	p.staysClear(6 * time.Hour)
}

func TestMemoryGrowthIsNotCellsThatGrowAsLoadDoes(t *testing.T) {
	fleet := soundFleet(1)
	fleet.App.Demand = sim.Ramp(200, 600, sim.Epoch(), 4*time.Hour)
	p := examine(t, "memory_growth", fleet)
	for size := 3 * sim.MiB; size < 5*sim.MiB; size += sim.MiB / 6 {
		p.Fleet.ChangeApp(func(a *sim.App) { a.CellMemory = size })
		p.staysClear(20 * time.Minute)
	}
}
