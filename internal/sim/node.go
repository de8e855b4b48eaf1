package sim

import (
	"math"
	"slices"
	"time"
)

const (
	drainTime = 30 * time.Second
	// crashBackoff is how long a supervisor waits before it restarts a crashed process.
	crashBackoff = 2 * time.Minute
)

type stage int

const (
	booting stage = iota
	running
	draining
)

// node is a place in the fleet, which outlasts the processes that run in it.
type node struct {
	ordinal int
	name    string
	celld   Celld
	fault   Fault
	// favour is how much more than an even share of traffic the node gets; it may be negative.
	favour float64
	// leaving is set on a node that will not come back from its drain.
	leaving    bool
	surgeUntil time.Time
	// outdated waits its turn in a rolling restart, and replacing lasts from then until it is ready.
	outdated, replacing bool
	restarts            uint64
	selfFenced          bool

	process
}

// process is all that a restart resets.
type process struct {
	stage stage
	// until is when a boot or a drain ends.
	until   time.Time
	started time.Time
	ready   bool

	// Resident cells are active or idle. Dormant cells are owned but not resident.
	active, idle, dormant float64
	// admitted and evicted are the cells that came and went in the last step.
	admitted, evicted float64

	leaked, garbage float64
	pressure
	gauges

	publishes, stops, evictions, handedOff, rebalanced float64
}

func (n *node) wanted() bool { return !n.leaving && n.surgeUntil.IsZero() }

func (n *node) occupied() float64 { return n.active + n.idle }

func (n *node) start(now time.Time) { n.process = process{stage: running, started: now} }

func (n *node) stop(now time.Time) {
	if n.stage == running {
		n.stage, n.until, n.ready = draining, now.Add(drainTime), false
	}
}

// crash loses the process. Its cells are taken over as requests come for them.
func (n *node) crash(now time.Time, selfFenced bool) {
	n.process = process{stage: booting, until: now.Add(crashBackoff)}
	n.restarts++
	n.selfFenced = selfFenced
}

// runProcesses boots, crashes, drains and restarts nodes.
func (f *Fleet) runProcesses(step time.Duration) {
	for _, n := range f.nodes {
		n.admitted, n.evicted = 0, 0
		if !n.surgeUntil.IsZero() && !f.now.Before(n.surgeUntil) {
			n.leaving = true
			n.stop(f.now)
		}
		switch {
		case n.fault.Dead || n.fault.Hung:
			n.process = process{stage: booting, until: f.now.Add(f.config.BootTime)}
		case n.stage == booting && !n.leaving && !f.now.Before(n.until):
			n.celld = f.config.Celld
			n.start(f.now)
		case n.stage == draining:
			f.drain(n, step)
		case n.stage == running && n.fault.CrashAfter > 0 && f.now.Sub(n.started) >= n.fault.CrashAfter:
			n.crash(f.now, true)
		case n.stage == running && n.rss > float64(n.celld.Memory):
			n.crash(f.now, false)
		}
	}
	f.nodes = slices.DeleteFunc(f.nodes, func(n *node) bool { return n.leaving && n.stage == booting })
	f.continueRollingRestart()
}

// drain hands cells to peers with headroom. With no such peer the node keeps
// them until its deadline. Either way they stay dormant until a request comes.
func (f *Fleet) drain(n *node, step time.Duration) {
	successors := f.countNodes((*node).canSucceed)
	left := n.until.Sub(f.now)
	if left > 0 && successors == 0 {
		return
	}
	share := float64(step) / float64(max(left, 0)+step)
	owned := share * (n.occupied() + n.dormant)
	for _, peer := range f.nodes {
		if peer.canSucceed() {
			peer.dormant += owned / float64(successors)
		}
	}
	f.sleepers = append(f.sleepers, sleepers{cells: share * n.active, until: f.now.Add(f.config.App.Dip)})
	n.handedOff += owned
	n.dormant -= share * n.dormant
	n.evict(share * n.occupied())
	if left <= 0 {
		n.process = process{stage: booting, until: f.now.Add(f.config.BootTime)}
	}
}

func (n *node) canSucceed() bool { return n.stage == running && !n.latched() && n.headroom }

func (f *Fleet) continueRollingRestart() {
	var next *node
	for _, n := range f.nodes {
		if n.replacing && !n.leaving {
			return
		}
		if n.outdated {
			next = n
		}
	}
	if next != nil {
		next.outdated, next.replacing = false, true
		next.stop(f.now)
	}
}

// openGates is celld's readiness gate: a new process stays out of the load
// balancer while any node drains, sheds or lacks headroom. It never times out,
// and once open it stays open.
func (f *Fleet) openGates() {
	settled := !slices.ContainsFunc(f.nodes, func(n *node) bool { return n.stage != booting && !n.canSucceed() })
	for _, n := range f.nodes {
		if n.stage == running && !n.ready && (settled || n.celld.NoGate) {
			n.ready, n.replacing = true, false
		}
	}
}

func count(amount float64) uint64 { return uint64(math.Round(max(amount, 0))) }
