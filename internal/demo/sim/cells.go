package sim

import (
	"math"
	"slices"
	"time"
)

const (
	// evictionsPerSecond follows from celld's four evictions at a time, taken here to last 0.4 s each.
	evictionsPerSecond = 10
	// rebalancePerSecond is celld's ceiling for a whole fleet: 32 cells every 5 s.
	rebalancePerSecond = 32.0 / 5
	// negligible is an amount of cells that is only rounding error.
	negligible = 1e-6
)

// cells is an amount of cells in use, by kind.
type cells struct{ pinned, active float64 }

// sleepers were active on a node that stopped, and are dormant until their next request.
type sleepers struct {
	cells float64
	until time.Time
	// owner is the ordinal of the node that was handed them, or nobody.
	owner int
}

const nobody = -1

// putToSleep takes a stopping node's active cells out of demand for a while. The successor may be nil.
func (f *Fleet) putToSleep(n, successor *node) {
	s := sleepers{cells: n.active, until: f.now.Add(f.config.App.Dip), owner: nobody}
	if successor != nil {
		s.owner = successor.ordinal
	}
	if s.cells > 0 {
		f.sleepers = append(f.sleepers, s)
	}
}

func (f *Fleet) moveCells(step time.Duration) {
	app := &f.config.App
	f.drawDemand()
	f.wake()
	f.revisitShed(step)

	staying := math.Exp(-float64(step) / float64(app.Turnover))
	stay := func(wanted, placed float64) float64 {
		if placed <= 0 {
			return staying
		}
		return min(staying, wanted/placed)
	}
	wanted, placed := f.awake(), f.placed()
	pinnedStay, activeStay := stay(wanted.pinned, placed.pinned), stay(wanted.active, placed.active)
	for _, n := range f.nodes {
		n.retire(pinnedStay, activeStay)
		if n.latched() {
			f.shedLatched(n, step)
		}
		n.reconnecting -= n.admitPinned(n.reconnecting, app)
	}
	for again := true; again; {
		f.place()
		again = false
		for _, n := range f.nodes {
			again = f.shedBriefly(n, step) || again
		}
	}
	f.rebalance(step)
}

// wake brings back the sleepers that are due. Those still in use wake on their
// owner, however full it is, and the rest are replaced by cells that start anywhere.
func (f *Fleet) wake() {
	app := &f.config.App
	f.sleepers = slices.DeleteFunc(f.sleepers, func(s sleepers) bool {
		due := !f.now.Before(s.until)
		if owner := f.node(s.owner); due && owner != nil {
			owner.admitActive(s.cells*math.Exp(-float64(app.Dip)/float64(app.Turnover)), app)
		}
		return due
	})
}

func (f *Fleet) drawDemand() {
	app := &f.config.App
	noise := 1 + app.Noise*(2*f.random.Float64()-1)
	f.demand = max(app.Demand(f.now)*noise, 0)
	f.requests = f.demand / 10
	if app.Requests != nil {
		f.requests = max(app.Requests(f.now)*noise, 0)
	}
}

// awake is the demand that is asking for a node now.
func (f *Fleet) awake() cells {
	pinned := f.demand * f.config.App.pinnedShare()
	active := f.demand - pinned - f.shed
	for _, s := range f.sleepers {
		active -= s.cells
	}
	return cells{pinned, max(active, 0)}
}

// placed is the demand that has a node, though it may be waiting for room there.
func (f *Fleet) placed() (placed cells) {
	for _, n := range f.nodes {
		placed.pinned += n.pinned + n.reconnecting
		placed.active += n.active
	}
	return placed
}

// retire takes all but the given shares of cells out of use. Idle eviction keeps their ownership.
func (n *node) retire(pinnedStay, activeStay float64) {
	n.idle += n.pinned*(1-pinnedStay) + n.active*(1-activeStay)
	n.pinned *= pinnedStay
	n.reconnecting *= pinnedStay
	n.active *= activeStay
	if !n.celld.KeepIdle {
		n.dormant += n.idle
		n.evict(n.idle)
	}
}

// evictable are the residents that no WebSocket pins.
func (n *node) evictable() float64 { return n.active + n.idle }

// evict takes idle cells first, and never a pinned one.
func (n *node) evict(cells float64) {
	cells = min(cells, n.evictable())
	idle := min(cells, n.idle)
	n.idle -= idle
	n.active = max(n.active-(cells-idle), 0)
	n.countEvictions(cells)
}

func (n *node) countEvictions(cells float64) {
	n.evicted += cells
	n.evictions += cells
	n.stops += cells
}

// place finds a node for each cell that has none. Pinned cells go first, since
// they stay once they are in, and take the slots of active cells if they must.
func (f *Fleet) place() {
	app, wanted := &f.config.App, f.awake()
	f.homeless.pinned = f.spread(wanted.pinned-f.placed().pinned, func(n *node, cells float64) float64 {
		return n.admitPinned(min(cells, n.room(app)), app)
	})
	for _, n := range f.nodes {
		if n.ready {
			f.homeless.pinned -= n.admitPinned(f.homeless.pinned, app)
		}
	}
	f.homeless.active = f.spread(wanted.active-f.placed().active, func(n *node, cells float64) float64 {
		return n.admitActive(cells, app)
	})
}

// spread offers each arriving cell to the node that the load balancer picks. What that
// node cannot take goes to the least loaded peer, ready or not. It returns what is left.
func (f *Fleet) spread(arriving float64, admit func(*node, float64) float64) (left float64) {
	left = max(arriving, 0)
	weights := f.trafficWeights()
	if weights == 0 || left == 0 {
		return left
	}
	for _, n := range f.nodes {
		left -= admit(n, arriving*n.trafficWeight()/weights)
	}
	portion := max(left/float64(4*len(f.nodes)), 1)
	for left > negligible {
		peer := f.emptiest(func(n *node) bool { return n.room(&f.config.App) > negligible })
		if peer == nil {
			return left
		}
		left -= admit(peer, min(portion, left))
	}
	return 0
}

func (n *node) trafficWeight() float64 {
	if !n.ready {
		return 0
	}
	return 1 + n.favour + n.fault.ExtraTraffic
}

func (n *node) trafficShare(weights float64) float64 {
	if !n.ready {
		return 0
	}
	return n.trafficWeight() / weights
}

func (f *Fleet) trafficWeights() float64 {
	var weights float64
	for _, n := range f.nodes {
		weights += n.trafficWeight()
	}
	return weights
}

func (n *node) cap() float64 {
	if n.celld.MaxResidentCells == 0 {
		return math.Inf(1)
	}
	return float64(n.celld.MaxResidentCells)
}

// room is how many more cells the node admits before it is full or latches.
func (n *node) room(app *App) float64 { return n.roomBeside(n.pinned+n.active, app) }

// roomBeside is the node's room if it evicts all but the kept cells. It evicts
// for a waiter at the cap, but for memory only once it has latched.
func (n *node) roomBeside(kept float64, app *App) float64 {
	if n.stage != running || n.latched() {
		return 0
	}
	if latchAt := n.cellsAtLatch(app); latchAt < n.cap() {
		return max(latchAt-n.occupied(), 0)
	}
	return max(n.cap()-kept, 0)
}

// admitActive returns how many of the cells the node took.
func (n *node) admitActive(cells float64, app *App) float64 {
	return n.admit(&n.active, min(cells, n.room(app)))
}

// admitPinned returns how many of the cells the node took. At the cap they evict active cells too.
func (n *node) admitPinned(cells float64, app *App) float64 {
	if cells <= 0 {
		return 0
	}
	return n.admit(&n.pinned, min(cells, n.roomBeside(n.pinned, app)))
}

func (n *node) admit(kind *float64, cells float64) float64 {
	*kind += cells
	n.dormant = max(n.dormant-cells, 0)
	n.admitted += cells
	n.publishes += cells
	n.evict(max(n.occupied()-n.cap(), 0))
	return cells
}

// rebalance evens out owned cells. Only dormant ones move, so it relieves nobody.
func (f *Fleet) rebalance(step time.Duration) {
	owned := func(n *node) float64 { return n.occupied() + n.dormant }
	var donor, receiver *node
	for _, n := range f.nodes {
		if n.ready && !n.latched() && (donor == nil || owned(n) > owned(donor)) {
			donor = n
		}
		if n.canSucceed() && (receiver == nil || owned(n) < owned(receiver)) {
			receiver = n
		}
	}
	if donor == nil || receiver == nil || owned(receiver) >= 0.98*owned(donor) {
		return
	}
	moved := min((owned(donor)-owned(receiver))/2, donor.dormant, rebalancePerSecond*step.Seconds())
	donor.dormant -= moved
	donor.handedOff += moved
	donor.rebalanced += moved
	receiver.dormant += moved
}
