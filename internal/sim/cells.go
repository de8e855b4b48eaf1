package sim

import (
	"math"
	"slices"
	"time"
)

const (
	// shedPerSecond follows from celld's four evictions at a time, taken here to last 0.4 s each.
	shedPerSecond = 10
	// rebalancePerSecond is celld's ceiling for a whole fleet: 32 cells every 5 s.
	rebalancePerSecond = 32.0 / 5
	// negligible is an amount of cells that is only rounding error.
	negligible = 1e-6
)

// sleepers were in use on a node that drained, and are dormant on its successors.
type sleepers struct {
	cells float64
	until time.Time
}

func (f *Fleet) moveCells(step time.Duration) {
	f.drawDemand()
	f.sleepers = slices.DeleteFunc(f.sleepers, func(s sleepers) bool { return !f.now.Before(s.until) })

	staying := math.Exp(-float64(step) / float64(f.config.App.Turnover))
	if active := f.active(); active > 0 {
		staying = min(staying, f.awake()/active)
	}
	for _, n := range f.nodes {
		n.retire(n.active * (1 - staying))
		if n.latched() {
			n.shed(step, &f.config.App)
		}
	}
	f.place()
	f.rebalance(step)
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
func (f *Fleet) awake() float64 {
	cells := f.demand
	for _, s := range f.sleepers {
		cells -= s.cells
	}
	return max(cells, 0)
}

func (f *Fleet) active() float64 {
	var cells float64
	for _, n := range f.nodes {
		cells += n.active
	}
	return cells
}

// retire takes cells out of use. Idle eviction keeps their ownership.
func (n *node) retire(cells float64) {
	n.active -= cells
	n.idle += cells
	if !n.celld.KeepIdle {
		n.dormant += n.idle
		n.evict(n.idle)
	}
}

// evict takes idle cells first.
func (n *node) evict(cells float64) {
	idle := min(cells, n.idle)
	n.idle -= idle
	n.active = max(n.active-(cells-idle), 0)
	n.evicted += cells
	n.evictions += cells
	n.stops += cells
}

// shed walks down towards the line at which the latch clears.
func (n *node) shed(step time.Duration, app *App) {
	toClear := math.Ceil(n.excess/float64(app.CellMemory)) + 1
	n.evict(min(toClear, shedPerSecond*step.Seconds(), n.occupied()))
}

// place gives each cell that has no node to the one that the load balancer
// picks. What that node cannot take goes to the least loaded peer, ready or not.
func (f *Fleet) place() {
	arriving := max(f.awake()-f.active(), 0)
	f.unserved = arriving
	weights := f.trafficWeights()
	if weights == 0 {
		return
	}
	for _, n := range f.nodes {
		f.unserved -= n.admit(arriving*n.trafficWeight()/weights, &f.config.App)
	}
	portion := max(f.unserved/float64(4*len(f.nodes)), 1)
	for f.unserved > negligible {
		var emptiest *node
		for _, n := range f.nodes {
			if n.room(&f.config.App) > negligible && (emptiest == nil || n.occupied() < emptiest.occupied()) {
				emptiest = n
			}
		}
		if emptiest == nil {
			return
		}
		f.unserved -= emptiest.admit(min(portion, f.unserved), &f.config.App)
	}
}

func (n *node) trafficWeight() float64 {
	if !n.ready {
		return 0
	}
	return 1 + n.favour + n.fault.ExtraTraffic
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
func (n *node) room(app *App) float64 {
	if n.stage != running || n.latched() {
		return 0
	}
	if latchAt := n.cellsAtLatch(app); latchAt < n.cap() {
		return max(latchAt-n.occupied(), 0)
	}
	return n.cap() - n.active // At the cap, each waiter evicts an idle cell.
}

// admit returns how many of the cells the node took.
func (n *node) admit(cells float64, app *App) float64 {
	cells = min(cells, n.room(app))
	n.active += cells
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
