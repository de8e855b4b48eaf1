package sim_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/poller"
)

// Each test here sets up a fleet like one that was recorded on celld's own
// decision core, and expects the story that the recording tells.

// recorded has the memory of the recorded fleets: 50 MiB, and 4 MiB a cell.
func recorded(nodes int, demand float64, celld sim.Celld) sim.Config {
	return sim.Config{
		Nodes: nodes, Kubernetes: true, Celld: celld,
		App: sim.App{Demand: sim.Flat(demand), EmptyMemory: 50 * sim.MiB, CellMemory: 4 * sim.MiB},
	}
}

func TestOnePeerTakesARemovedNodeAndRefusesOnlyPinnedCells(t *testing.T) {
	for name, test := range map[string]struct {
		sockets     float64
		hibernating bool
		least, most uint64
	}{
		"pinned":      {1, false, 20, 350}, // The core refused 2 to 350.
		"hibernating": {1, true, 0, 0},
		"no sockets":  {0, false, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			config := recorded(8, 8*535, sim.Celld{MaxResidentCells: 1000})
			config.App.WebSocketsPerCell, config.App.Hibernating = test.sockets, test.hibernating
			f := sim.New(config)
			f.Resize(7)
			f.Advance(75 * time.Second)
			between(t, "the successor's cells", state(f, 0).Occupied, 980, 1000)
			between(t, "another peer's cells", state(f, 1).Occupied, 505, 550)
			f.Advance(time.Hour)
			between(t, "refused", uint64(f.Truth().Refused), test.least, test.most)
			equal(t, "unserved an hour later", f.Truth().Unserved, 0)
		})
	}
}

func TestADrainThatLatchesItsSuccessorStallsARollingRestart(t *testing.T) {
	config := recorded(5, 5*121, sim.Celld{Memory: sim.GiB})
	config.App.WebSocketsPerCell = 1
	f := sim.New(config)
	f.RollingRestart()
	f.Advance(2 * time.Minute)
	equal(t, "the successor's latch", state(f, 0).SheddingReason, "memory")
	between(t, "its waiters", state(f, 0).CapacityWaiting.Or(0), 10, 16)
	equal(t, "the restarted node is ready", nodes(f)[4].Pod.Ready, false)
	between(t, "refused", uint64(f.Truth().Refused), 50, 345)
}

func TestANodeOfPinnedCellsCannotShed(t *testing.T) {
	config := recorded(3, 3*150, sim.Celld{Memory: sim.GiB, NoGate: true})
	config.App.WebSocketsPerCell, config.App.Turnover = 1, 100*time.Hour
	f := sim.New(config)
	f.SetFault(0, sim.Fault{ExtraMemory: 200 * sim.MiB})
	f.Resize(6)
	f.Advance(30 * time.Minute)
	equal(t, "shedding", state(f, 0).Shedding, poller.Known(true))
	between(t, "its cells", state(f, 0).Occupied, 148, 150)
	equal(t, "refused", f.Truth().Refused, 0)
}

func TestOverloadIsColdStartsUntilEvictionsFallBehind(t *testing.T) {
	f := sim.New(recorded(3, 800, sim.Celld{MaxResidentCells: 200}))
	for range 40 {
		f.Advance(15 * time.Second)
		between(t, "waiters", state(f, 0).CapacityWaiting.Or(0), 0, state(f, 0).Evicting.Or(0))
	}
	// The core's full nodes published 2.4 to 9.9 times their cells in ten minutes.
	between(t, "publishes", state(f, 0).Publishes.Or(0)-200, 480, 1980)
	between(t, "cold starts", uint64(f.Truth().ColdStarts), 2900, 3100)
	equal(t, "refused", f.Truth().Refused, 0)

	setDemand(f, 3000)
	f.Advance(time.Minute)
	between(t, "waiters beyond the evictions", state(f, 0).CapacityWaiting.Or(0), state(f, 0).Evicting.Or(0)+1, 16)
	between(t, "refused", uint64(f.Truth().Refused), 1000, 3000)
}

func TestACapThatIsNoMultipleOf32ThrashesWithIdleEvictionOff(t *testing.T) {
	for name, test := range map[string]struct {
		celld       sim.Celld
		least, most uint64
	}{
		"1,000":              {sim.Celld{MaxResidentCells: 1000, KeepIdle: true}, 3000, 4000}, // The core published 3,500.
		"1,024":              {sim.Celld{MaxResidentCells: 1024, KeepIdle: true}, 0, 200},
		"with idle eviction": {sim.Celld{MaxResidentCells: 1000}, 0, 200},
	} {
		f := sim.New(recorded(3, 1000, test.celld))
		f.Advance(2 * time.Hour)
		before := state(f, 0).Publishes.Or(0)
		f.Advance(10 * time.Minute)
		between(t, name+": publishes in ten minutes", state(f, 0).Publishes.Or(0)-before, test.least, test.most)
		equal(t, name+": refused", f.Truth().Refused, 0)
	}
}

func TestWithIdleEvictionOffLatchesAreBriefAndRefuseNothing(t *testing.T) {
	f := sim.New(recorded(3, 200, sim.Celld{Memory: sim.GiB, KeepIdle: true}))
	var latches, inARow uint64
	for range 4 * 240 {
		f.Advance(15 * time.Second)
		if inARow++; state(f, 0).Shedding.Is(false) {
			inARow = 0
		}
		latches += inARow
		between(t, "latched polls in a row", inARow, 0, 1)
	}
	between(t, "latches", latches, 5, 30)
	equal(t, "refused", f.Truth().Refused, 0)
}

func TestAThresholdAboveMemoryLeavesTheHardLineInForce(t *testing.T) {
	config := small(1, 900)
	config.Celld.MaxRSS = poller.Known(1500 * sim.MiB)
	f := sim.New(config)
	equal(t, "reason", state(f, 0).SheddingReason, "rss-hard")
	equal(t, "line", f.Nodes()[0].Line, float64(950*sim.MiB))
}

func TestTheGateIsDeclaredAsItIs(t *testing.T) {
	for _, off := range []bool{false, true} {
		f := sim.New(recorded(1, 0, sim.Celld{NoGate: off}))
		equal(t, "gate", nodes(f)[0].Limits.ReadinessGate, poller.Known(!off))
	}
}

func TestACopyGoesOnAsTheFleetWouldAndLeavesItAlone(t *testing.T) {
	config := capped(4, 2400)
	config.App.Noise = 0.05
	f := sim.New(config)
	f.Resize(3)
	f.Advance(15 * time.Second)
	same, changed := f.Copy(), f.Copy()
	changed.Resize(1)
	for _, each := range []*sim.Fleet{changed, same, f} {
		each.Advance(time.Hour)
	}
	equal(t, "the copy", same.Truth(), f.Truth())
	equal(t, "refused by the fleet", f.Truth().Refused, 0)
	equal(t, "the changed copy refuses", changed.Truth().Refused > 0, true)
}
