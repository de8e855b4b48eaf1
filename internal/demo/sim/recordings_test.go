package sim_test

import (
	"math"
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

// defaultNode is what node 0 showed at the polls of some hours, after its first.
type defaultNode struct {
	least, most, latched, longestLatch, noHeadroom, waited, polls uint64
	// startsPercent and stopsPercent are in ten minutes, as a share of the resident cells.
	startsPercent, stopsPercent uint64
}

func watchDefaultNode(config sim.Config, hours uint64) (defaultNode, sim.Truth) {
	f := sim.New(config)
	f.Advance(time.Hour)
	first, seen := state(f, 0), defaultNode{least: math.MaxUint64, polls: 240 * hours}
	var inARow, cells uint64
	for range seen.polls {
		f.Advance(15 * time.Second)
		s := state(f, 0)
		if inARow++; s.Shedding.Is(false) {
			inARow = 0
		}
		if s.Headroom.Is(false) {
			seen.noHeadroom++
		}
		cells += s.Occupied
		seen.least, seen.most = min(seen.least, s.Occupied), max(seen.most, s.Occupied)
		seen.latched, seen.longestLatch = seen.latched+min(inARow, 1), max(seen.longestLatch, inARow)
		seen.waited += s.CapacityWaiting.Or(0)
	}
	seen.startsPercent = 100 * 40 * (state(f, 0).Publishes.Or(0) - first.Publishes.Or(0)) / cells
	seen.stopsPercent = 100 * 40 * (state(f, 0).Stops.Or(0) - first.Stops.Or(0)) / cells
	return seen, f.Truth()
}

// The figures in comments are the core's.
func TestADefaultNodeFillsLatchesBrieflyAndDropsAQuarter(t *testing.T) {
	seen, truth := watchDefaultNode(recorded(2, 100, sim.Celld{Memory: sim.GiB, KeepIdle: true}), 48)
	between(t, "fewest cells", seen.least, 138, 146)                                        // 142
	between(t, "most cells", seen.most, 190, 194)                                           // 193
	between(t, "latched polls in 10,000", 10000*seen.latched/seen.polls, 10, 50)            // 24
	equal(t, "latched polls in a row", seen.longestLatch, 1)                                // 1
	between(t, "percent of polls with no headroom", 100*seen.noHeadroom/seen.polls, 70, 88) // 82
	between(t, "starts", seen.startsPercent, 12, 20)                                        // 16
	between(t, "stops", seen.stopsPercent, 12, 20)                                          // 16
	equal(t, "waiters", seen.waited, 0)
	equal(t, "refused", truth.Refused, 0)
}

func TestOverloadedDefaultNodesThrashUntilThereAreEnough(t *testing.T) {
	config := recorded(3, 800, sim.Celld{Memory: sim.GiB, KeepIdle: true})
	config.App.Revisit = 80 * time.Second
	seen, truth := watchDefaultNode(config, 2)
	between(t, "percent of polls latched", 100*seen.latched/seen.polls, 4, 12)               // 5 to 9
	between(t, "latched polls in a row", seen.longestLatch, 1, 2)                            // 1
	between(t, "percent of polls with no headroom", 100*seen.noHeadroom/seen.polls, 70, 92)  // 83
	between(t, "starts", seen.startsPercent, 400, 560)                                       // 478
	between(t, "percent of cells not resident", uint64(100*truth.Shed/truth.Demand), 30, 45) // 42% of requests were cold starts.
	equal(t, "refused", truth.Refused, 0)

	config.Nodes = 8
	seen, _ = watchDefaultNode(config, 2)
	between(t, "starts on eight nodes", seen.startsPercent, 20, 60)
}

func TestWithIdleEvictionCellsStopWhileThereIsHeadroom(t *testing.T) {
	seen, _ := watchDefaultNode(recorded(2, 200, sim.Celld{Memory: sim.GiB}), 2)
	equal(t, "polls with no headroom", seen.noHeadroom, 0)
	between(t, "stops", seen.stopsPercent, 45, 82) // The core's were 58, and 82 at most.
}

func TestTheExporterKnowsOnlyWhatItWasTold(t *testing.T) {
	config := recorded(1, 0, sim.Celld{Memory: sim.GiB, MaxResidentCells: 100})
	for told, want := range map[sim.Told]poller.Limits{sim.ToldMemory: {MemoryBytes: poller.Known(uint64(sim.GiB))}, sim.ToldNothing: {}} {
		config.Told = told
		equal(t, told.String(), nodes(sim.New(config))[0].Limits, want)
	}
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
