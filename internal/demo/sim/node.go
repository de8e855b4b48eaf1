package sim

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// crashBackoff is how long a supervisor waits before it restarts a crashed process.
const crashBackoff = 2 * time.Minute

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

	// Resident cells are pinned, active or idle: in use with a WebSocket, in use
	// without one, or not in use. Dormant cells are owned but not resident.
	pinned, active, idle, dormant float64
	// reconnecting are the dormant cells whose WebSocket clients wait for room on this node.
	reconnecting float64
	// queued are the cells that wait with no eviction under way for them.
	queued float64
	// admitted and evicted are the cells that came and went in the last step.
	admitted, evicted float64
	// brief is the latches that both closed and cleared in the last step.
	brief briefLatches

	leaked, garbage float64
	pressure
	gauges

	publishes, stops, evictions, handedOff, rebalanced float64
}

func (n *node) wanted() bool { return !n.leaving && n.surgeUntil.IsZero() }

func (n *node) occupied() float64 { return n.pinned + n.active + n.idle }

func (n *node) start(now time.Time) { n.process = process{stage: running, started: now} }

func (f *Fleet) stop(n *node) {
	if n.stage == running {
		n.stage, n.until, n.ready = draining, f.now.Add(f.config.DrainTime), false
	}
}

// exit loses the process, until the next has booted. Its cells are taken over as requests come for them.
func (f *Fleet) exit(n *node, downFor time.Duration) {
	f.putToSleep(n, nil)
	n.process = process{stage: booting, until: f.now.Add(downFor)}
}

func (f *Fleet) crash(n *node, selfFenced bool) {
	f.exit(n, cmp.Or(n.fault.Backoff, crashBackoff))
	n.restarts++
	n.selfFenced = selfFenced
}

// runProcesses boots, crashes, drains and restarts nodes.
func (f *Fleet) runProcesses() {
	for _, n := range f.nodes {
		n.admitted, n.evicted, n.brief = 0, 0, briefLatches{}
		if !n.surgeUntil.IsZero() && !f.now.Before(n.surgeUntil) {
			n.leaving = true
			f.stop(n)
		}
		switch {
		case n.fault.Dead || n.fault.Hung:
			f.exit(n, f.config.BootTime)
		case n.stage == booting && !n.leaving && !f.now.Before(n.until):
			n.celld = f.config.Celld
			n.start(f.now)
		case n.stage == draining:
			f.drain(n)
		case n.stage == running && n.fault.CrashAfter > 0 && f.now.Sub(n.started) >= n.fault.CrashAfter:
			f.crash(n, true)
		}
	}
	f.nodes = slices.DeleteFunc(f.nodes, func(n *node) bool { return n.leaving && n.stage == booting })
	f.continueRollingRestart()
}

// drain gives every cell to one peer: of those with headroom, the one with the
// fewest residents. Its cap is not consulted. With no such peer the node keeps
// its cells until its deadline, and they are then taken over as after a crash.
func (f *Fleet) drain(n *node) {
	successor := f.emptiest((*node).canSucceed)
	if owned := n.occupied() + n.dormant; successor != nil && owned > 0 {
		f.putToSleep(n, successor)
		successor.dormant += owned
		successor.reconnecting += n.pinned + n.reconnecting
		n.handedOff += owned
		n.countEvictions(n.occupied())
		n.pinned, n.active, n.idle, n.dormant, n.reconnecting = 0, 0, 0, 0, 0
	}
	if !f.now.Before(n.until) {
		f.exit(n, f.config.BootTime)
	}
}

// emptiest returns the matching node with the fewest residents, or nil.
func (f *Fleet) emptiest(match func(*node) bool) *node {
	var emptiest *node
	for _, n := range f.nodes {
		if (emptiest == nil || n.occupied() < emptiest.occupied()) && match(n) {
			emptiest = n
		}
	}
	return emptiest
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
		f.stop(next)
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
