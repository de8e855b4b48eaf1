package sim

import (
	"math"
	"time"
)

// Truth is what the simulator knows, and a poll may not show.
type Truth struct {
	// Size is the number of nodes asked for, and Ready the number in the load balancer.
	Size, Ready int
	// Demand is the cells that want to be resident, and Unserved those of them that have no slot.
	// Dormant are those that have yet to wake after a drain or a crash.
	Demand, Unserved, Dormant int
	// Shed are those that a latch has evicted, and whose next request will be a cold start.
	Shed int
	// ColdStarts counts the requests so far that were served by evicting a cell
	// in use, and Refused those that found no room and failed.
	ColdStarts, Refused int
	// Rollout is true while a node drains, waits to be replaced, or swaps to new code.
	Rollout bool
}

// Truth returns the facts to judge advice by.
func (f *Fleet) Truth() Truth {
	f.mu.Lock()
	defer f.mu.Unlock()
	unserved, awake := f.homeless.pinned+f.homeless.active, f.awake()
	for _, n := range f.nodes {
		unserved += n.reconnecting
	}
	return Truth{
		Size: f.size(), Ready: f.readyNodes(),
		Demand: int(count(f.demand)), Unserved: int(count(unserved)), Dormant: int(count(f.demand - awake.pinned - awake.active - f.shed)),
		Shed: int(count(f.shed)), ColdStarts: int(count(f.coldStarts)), Refused: int(count(f.refused)),
		Rollout: f.now.Before(f.swappingUntil) ||
			f.countNodes(func(n *node) bool { return n.stage == draining || n.outdated || n.replacing }) > 0,
	}
}

// NodeTruth is what the simulator knows of one node, whether or not it answers.
type NodeTruth struct {
	Name string
	// Running is false while the node boots, drains or is dead.
	Running, Ready bool
	// Started is when its process did.
	Started time.Time
	// Shedding is true while a latch is held, if only for seconds, and Refusing
	// while cells wait with no eviction under way for them.
	Shedding, Refusing bool
	// Cells are the residents, and Cap is the most that there can be; it is infinite with no cap.
	Cells, Cap float64
	// Baseline is the memory that no eviction frees, and Memory is that with the cells'.
	// At Line the node sheds or, with shedding off, is killed.
	Baseline, Memory, Line float64
	// Fits is the most cells that it can hold as it is now, with its leak and its
	// page cache, and FitsWithHeadroom the most that leave it memory headroom.
	Fits, FitsWithHeadroom float64
	CPUs                   float64
}

// Nodes returns the facts of each node, in the order of [Fleet.Observe].
func (f *Fleet) Nodes() []NodeTruth {
	f.mu.Lock()
	defer f.mu.Unlock()
	app := &f.config.App
	nodes := make([]NodeTruth, len(f.nodes))
	for i, n := range f.nodes {
		threshold, hard := n.celld.lines()
		if math.IsInf(hard, 1) {
			hard = float64(n.celld.Memory)
		}
		fits := func(share float64) float64 { return max(min(n.cap(), n.cellsAt(share, app)), 0) }
		baseline := n.overhead(app) + float64(app.ActiveCache)
		nodes[i] = NodeTruth{
			Name: n.name, Running: n.stage == running, Ready: n.ready, Started: n.started,
			Shedding: n.shownShedding() != "", Refusing: n.queued >= 0.5,
			Cells: n.occupied(), Cap: n.cap(),
			Baseline: baseline, Memory: baseline + n.occupied()*float64(app.CellMemory), Line: min(threshold, hard),
			Fits: fits(1), FitsWithHeadroom: fits(clearShare), CPUs: float64(n.celld.CPUs),
		}
	}
	return nodes
}
