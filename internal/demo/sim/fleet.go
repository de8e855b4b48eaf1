package sim

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/celld-exporter/celld-exporter/recommend"
)

// longestStep keeps a long advance from skipping a latch or a drain.
const longestStep = 15 * time.Second

// Fleet is a simulated fleet. It is safe for concurrent use.
type Fleet struct {
	mu     *sync.Mutex
	config Config
	// random draws from source, which a copy of the fleet copies.
	source rand.PCG
	random *rand.Rand
	now    time.Time
	// nodes are in the order of their ordinals.
	nodes []*node

	demand, requests float64
	// homeless is the demand that no node had room for in the last step.
	homeless cells
	// shed are the cells in use that lost their slot to a latch, and have had no request since.
	shed     float64
	sleepers []sleepers
	// coldStarts and refused count requests since the start.
	coldStarts, refused float64

	// These are what the fleet's owner is doing to it.
	swappingUntil time.Time
	rollout       string
	phase         recommend.Phase
}

// New returns a fleet at its start.
func New(config Config) *Fleet {
	config = config.withDefaults()
	f := &Fleet{mu: new(sync.Mutex), config: config, source: *rand.NewPCG(config.Seed, 0), now: config.Start}
	f.random = rand.New(&f.source)
	for range config.Nodes {
		n := f.add()
		n.start(f.now)
		n.ready = true
	}
	f.drawDemand()
	f.place()
	for _, n := range f.nodes {
		if n.admitted = 0; !n.celld.KeepIdle {
			n.dormant = 3 * n.occupied()
		}
	}
	f.sample(longestStep)
	return f
}

// Copy returns a fleet that goes on from here on its own, to try what a change would do.
func (f *Fleet) Copy() *Fleet {
	f.mu.Lock()
	defer f.mu.Unlock()
	c := new(*f)
	c.mu, c.random, c.sleepers, c.nodes = new(sync.Mutex), rand.New(&c.source), slices.Clone(f.sleepers), nil
	for _, n := range f.nodes {
		c.nodes = append(c.nodes, new(*n))
	}
	return c
}

// Now returns the fleet's virtual time.
func (f *Fleet) Now() time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.now
}

// Advance runs the fleet for d.
func (f *Fleet) Advance(d time.Duration) { f.advanceTo(f.Now().Add(d)) }

// advanceTo runs the fleet until t, if that is still to come.
func (f *Fleet) advanceTo(t time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.now.Before(t) {
		step := min(t.Sub(f.now), longestStep)
		f.now = f.now.Add(step)
		f.runProcesses()
		f.moveCells(step)
		f.rotate(step)
		f.sample(step)
		f.openGates()
	}
}

// Resize asks for size nodes. A StatefulSet drains its highest ordinals, and
// any other fleet its emptiest nodes.
func (f *Fleet) Resize(size int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.size() < size {
		f.add()
	}
	for f.size() > max(size, 0) {
		n := f.nextRemoved()
		n.leaving = true
		f.stop(n)
	}
}

// Surge adds a node that was not asked for, as a rollout does, and drains it after d.
func (f *Fleet) Surge(d time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.add().surgeUntil = f.now.Add(d)
}

// SetFault replaces the fault of the node with that ordinal, if there is one.
func (f *Fleet) SetFault(ordinal int, fault Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if n := f.node(ordinal); n != nil {
		n.fault = fault
	}
}

// Restart drains the node with that ordinal, if there is one, and starts it
// again. Unlike [Fleet.RollingRestart], Kubernetes reports no rollout.
func (f *Fleet) Restart(ordinal int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if n := f.node(ordinal); n != nil {
		f.stop(n)
	}
}

// ChangeApp edits the application or its traffic, with no restart.
func (f *Fleet) ChangeApp(edit func(*App)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	edit(&f.config.App)
	f.config.App = f.config.App.withDefaults()
}

// ChangeCelld edits the settings that nodes start with from now on. Follow it
// with [Fleet.RollingRestart] or [Fleet.Recreate].
func (f *Fleet) ChangeCelld(edit func(*Celld)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	edit(&f.config.Celld)
	f.config.Celld = f.config.Celld.withDefaults()
}

// RollingRestart restarts each node once the one before is ready. Like a real
// one, it stalls while the readiness gate stays shut.
func (f *Fleet) RollingRestart() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, n := range f.nodes {
		n.outdated = true
	}
}

// Recreate restarts every node at once.
func (f *Fleet) Recreate() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, n := range f.nodes {
		n.replacing = true
		f.stop(n)
	}
}

// Deploy swaps the resident cells to new application code, over d.
func (f *Fleet) Deploy(d time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.swappingUntil = f.now.Add(d)
}

// Report sets the rollout and the phase that Kubernetes reports, whatever the nodes do.
func (f *Fleet) Report(rollout string, phase recommend.Phase) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.rollout, f.phase = rollout, phase
}

// node returns nil if no node has that ordinal.
func (f *Fleet) node(ordinal int) *node {
	if i := slices.IndexFunc(f.nodes, func(n *node) bool { return n.ordinal == ordinal }); i >= 0 {
		return f.nodes[i]
	}
	return nil
}

// add boots a node under the lowest free ordinal.
func (f *Fleet) add() *node {
	ordinal := 0
	for ordinal < len(f.nodes) && f.nodes[ordinal].ordinal == ordinal {
		ordinal++
	}
	n := &node{
		ordinal: ordinal,
		name:    f.config.Name + "-" + strconv.Itoa(ordinal),
		celld:   f.config.Celld,
		// Steps of the golden angle spread evenly over any number of nodes.
		favour:  f.config.Imbalance * math.Cos(2.4*float64(ordinal)),
		process: process{stage: booting, until: f.now.Add(f.config.BootTime)},
	}
	f.nodes = slices.Insert(f.nodes, ordinal, n)
	return n
}

func (f *Fleet) nextRemoved() *node {
	var next *node
	for _, n := range f.nodes {
		if n.wanted() && (next == nil || f.config.Kubernetes || n.occupied() <= next.occupied()) {
			next = n
		}
	}
	return next
}

func (f *Fleet) size() int { return f.countNodes((*node).wanted) }

func (f *Fleet) readyNodes() int { return f.countNodes(func(n *node) bool { return n.ready }) }

func (f *Fleet) countNodes(match func(*node) bool) int {
	total := 0
	for _, n := range f.nodes {
		if match(n) {
			total++
		}
	}
	return total
}
