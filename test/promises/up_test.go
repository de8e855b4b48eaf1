package promises_test

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Promise 2: up needs only evidence. Promise 4: growth must be earned.

const (
	// patience is how long an overload may go unanswered: the scale-up window and cooldown, twice over.
	patience = 10 * time.Minute
	// A cooldown waits longestJoin for a new node to be ready, and a rollout may deny a need for longestRollout.
	longestJoin    = 15 * time.Minute
	longestRollout = 30 * time.Minute
)

func overloadIsAnswered(r *run, v *verdict) { r.requireAdviceUp(v, r.overload) }

// requireAdviceUp wants advice up wherever a need has lasted, with no reason to hold. need describes it, or is empty.
func (r *run) requireAdviceUp(v *verdict, need func(moment int) string) {
	// began is when the need did, excused the last time that a hold was in order, and settled the last with no rollout.
	var began, excused, settled time.Duration
	answered, sizeKnown := -longestJoin, false
	for i := range r.moments {
		m := &r.moments[i]
		sizeKnown = sizeKnown || !m.stale && !m.partial
		rollout := m.Rollout || m.closing
		if !rollout {
			settled = m.at
		}
		if i > 0 && r.moments[i-1].up() && (m.Size > r.moments[i-1].Size || len(m.nodes) > len(r.moments[i-1].nodes)) {
			answered = m.at // It is all one who added the nodes, or for how long.
		}
		overload := need(i)
		joining := m.at == answered || m.at-answered < longestJoin && m.Ready < m.Size
		// At an uneven cap nodes thrash, and refuse requests, at any load. So after an addition the advice is to mend that.
		uneven := m.advice.Reason == recommend.ReasonNodesWillNotHelp && !m.advice.Assessment.IdleEviction.Is(true) && math.Mod(m.cap, 32) > 0
		if overload == "" || uneven || joining || m.exporterRestarted {
			began = m.at
		}
		atMaximum := r.settings.MaxReplicas > 0 && max(m.Size, m.listed()) >= r.settings.MaxReplicas
		if m.at == began || atMaximum || !sizeKnown || m.partial || rollout && m.at-max(began, settled) < longestRollout {
			excused = m.at
		}
		if m.at-excused > max(patience, 3*r.settings.PollInterval) {
			v.require(i, m.up(), "for %s %s, and advice is not up", m.at-began, overload)
		}
	}
}

// overload says how the answering nodes show that the fleet is too small. It is empty if they do not.
func (r *run) overload(i int) string {
	m := &r.moments[i]
	if m.answered() == 0 {
		return ""
	}
	full := m.carries(shares{cells: 1, memory: 1})
	refusing := m.count(func(n *node) bool { return n.answered && n.Refusing && n.FitsWithHeadroom >= 1 }) > 0
	if refusing && !m.bare && !m.heavy() && float64(m.Demand) > full*float64(len(m.nodes)) {
		return "the fleet has been full and has refused requests"
	}

	within := r.loosest()
	switch {
	case r.toldEverything() && r.fleet.Celld.KeepIdle && !m.resized:
		within = shares{cells: within.cells} // A declared cap earns one addition, with or without idle eviction.
	case !r.asIfTold(m):
		return ""
	case !r.toldEverything():
		within.cpu = 0
	}
	// Once a leak has outrun two additions, promise 4 says to stop asking for memory.
	if m.bare || m.heavy() || m.leaking && m.advice.Reason == recommend.ReasonNodesWillNotHelp {
		within.memory = 0
	}
	// A node that the gate keeps unready takes no requests, and nor would another. One that has just started shows little CPU.
	// Nor does any poll show the work that waits on one saturated node, which is for the finding hot_node.
	hot := m.hasFinding("hot_node") && m.count(func(n *node) bool { return n.Cells*m.cellCPU > n.CPUs }) > 0
	if m.bare || m.Ready < m.Size || r.justStarted(i) || hot {
		within.cpu = 0
	}
	// A node that has missed a few polls counts with the cells that it last showed.
	var shown float64
	for _, n := range m.nodes {
		for _, before := range slices.Backward(r.moments[max(i-3, 0) : i+1]) {
			if seen := before.node(n.Name); n.listed && seen.answered {
				shown += seen.Cells
				break
			}
		}
	}
	size := m.listed()
	if r.fleet.Kubernetes {
		size = max(size, m.Size)
	}
	if min(shown, float64(m.Demand)) > 1.15*float64(size)*m.carries(within) {
		return "the load has been well over its target"
	}
	return ""
}

// justStarted is true if some node's process is new since the poll before.
func (r *run) justStarted(i int) bool {
	return i > 0 && r.moments[i].count(func(n *node) bool { return !n.Started.Equal(r.moments[i-1].node(n.Name).Started) }) > 0
}

// thrashingIsAnswered leaves ten minutes to measure the starts, and asks nothing while the gate keeps a node unready.
func thrashingIsAnswered(r *run, v *verdict) {
	var calmAt time.Duration
	r.requireAdviceUp(v, func(i int) string {
		m := &r.moments[i]
		tooSmall := float64(m.Demand) > m.carries(shares{cells: 1, memory: 1})*float64(len(m.nodes))
		inSight := m.answered() == len(m.nodes) && !m.bare && !m.exporterRestarted && !r.justStarted(i)
		// Page cache takes headroom away at any load, so only a latch shows that such a node is full.
		if r.fleet.App.PageCache > r.fleet.Celld.Memory/4 && m.count(func(n *node) bool { return !r.latchSeen(i, n.Name) }) > 0 {
			inSight = false
		}
		// A node that every poll finds just after it has shed looks like one that evicts idle cells, unless it is known to keep them, and its limit is known.
		unseen := m.count(func(n *node) bool { return !r.seenFull(i, n.Name) })
		if r.fleet.Told == sim.ToldNothing && unseen > 0 || !r.fleet.Celld.KeepIdle && unseen == len(m.nodes) {
			inSight = false
		}
		if !m.thrashing() || !tooSmall || !inSight || m.heavy() || m.nodes[0].FitsWithHeadroom < m.nodes[0].Fits/4 || m.Ready < m.Size || len(m.nodes) != len(r.moments[max(i-1, 0)].nodes) {
			calmAt = m.at
		}
		if m.at-calmAt < 10*time.Minute {
			return ""
		}
		return "full nodes have evicted cells in use to start others"
	})
}

// latchSeen is true if a poll caught a node's latch in the five minutes up to moment i.
func (r *run) latchSeen(i int, name string) bool {
	return slices.ContainsFunc(r.moments[max(i+1-r.polls(5*time.Minute), 0):i+1], func(m moment) bool { return m.node(name).Shedding })
}

// seenFull is true if a poll found a node latched, at its cap or short of headroom, in the ten minutes up to moment i.
func (r *run) seenFull(i int, name string) bool {
	return slices.ContainsFunc(r.moments[max(i+1-r.polls(10*time.Minute), 0):i+1], func(m moment) bool {
		n := m.node(name)
		return n.Shedding || n.Cells >= min(n.Cap-2, n.FitsWithHeadroom)
	})
}

// enough is a size that no reading of the load up to moment i can call too small.
func (r *run) enough(i int) int {
	peak := r.moments[i].peak
	if r.settings.Strategy == recommend.Planned {
		peak = r.last().peak
	}
	return r.enoughFor(&r.moments[i], float64(peak))
}

func (r *run) enoughFor(m *moment, cells float64) int {
	within := r.strictest()
	// Where the baseline leaves little room under the target, cells get a share of the room above the baseline.
	baseline := m.baseline / m.line
	within.memory = max(within.memory, baseline+within.memory*(1-baseline)/2)
	if !r.toldEverything() {
		within.cpu /= m.cpus // The target is then a share of one core.
	}
	// Page cache leaves a node less room than its limits say.
	var fits float64
	for _, n := range m.nodes {
		fits += cmp.Or(n.FitsWithHeadroom, n.Fits/2)
	}
	var size int
	if carried := min(m.carries(within), fits/float64(len(m.nodes))); carried >= 1 {
		size = int(math.Ceil(leeway * max(r.loadFactor, 1) * cells / carried))
	}
	for _, f := range r.faults {
		size += f.nodes
	}
	return max(size, r.settings.MinReplicas, r.highestFloor(), 2)
}

// growthIsEarned counts the additions to a fleet that was already large enough. A removal
// takes one back, and a load that has grown by a tenth since the first of them is a new case.
func growthIsEarned(r *run, v *verdict) {
	type budget struct {
		spent, demand int
		last          time.Duration
	}
	budgets := map[recommend.Reason]*budget{}
	for i := range r.moments {
		switch m := &r.moments[i]; {
		case m.Size < r.moments[max(i-1, 0)].Size:
			for _, b := range budgets {
				b.spent = max(b.spent-1, 0)
			}
		case m.heavy() && r.settings.PollInterval > time.Minute && m.advice.Assessment.Movable.BaselineBytes == 0:
			// A new node has filled by its first poll, so its own memory cannot be told from its cells'.
		case m.followed && m.Size >= r.enough(i):
			b := budgets[m.advice.Reason]
			if b == nil || 10*m.Demand > 11*b.demand {
				b = &budget{demand: m.Demand}
				budgets[m.advice.Reason] = b
			}
			// Harm that comes back after an hour had been relieved, which earns a third addition.
			most := 2
			if m.advice.Urgent && m.at-b.last >= time.Hour {
				most = 3
			}
			b.spent, b.last = b.spent+1, m.at
			v.require(i, b.spent <= most, "this is addition %d for %s to a fleet whose load fits on %d nodes", b.spent, m.advice.Reason, r.enough(i))
		}
	}
}

// onlyFullGetsOneAddition is about a flat load on nodes with no idle eviction, for as long as nobody is harmed.
func onlyFullGetsOneAddition(r *run, v *verdict) {
	if !r.fleet.Celld.KeepIdle || !r.flat || !r.calm() || r.settings.Targets.CPU > 0 {
		return
	}
	additions := 0
	for i := range r.moments {
		m := &r.moments[i]
		if m.ColdStarts+m.Refused+m.Unserved+m.Shed > 0 || r.latchLasted(i, 30*time.Second) || m.count(func(n *node) bool { return n.Refusing }) > 0 {
			return
		}
		if m.count(func(n *node) bool { return n.Shedding && 0.75*n.Cells < n.sockets }) > 0 {
			return // Sockets pin so many cells that the latch may not clear.
		}
		if pinned := min(r.fleet.App.WebSocketsPerCell, 1) * float64(m.Demand); pinned > float64(m.Size)*m.carries(r.strictest()) {
			return // Cells that hold a socket are real demand, and they alone are past the target.
		}
		v.require(i, !m.advice.Urgent, "advice is urgent for a fleet that is only full")
		if !m.up() || m.advice.Reason == recommend.ReasonCalendar || m.advice.Reason == recommend.ReasonBelowMinimum {
			continue
		}
		// A declared cap is sized to its target, in one step.
		if !r.toldEverything() || math.IsInf(m.cap, 1) {
			v.require(i, m.asks() <= max(m.advice.Current+1, r.settings.MinReplicas, r.highestFloor()), "advice is up to %d for a fleet of %d that is only full", m.asks(), m.advice.Current)
		}
		v.require(i, additions == 0, "advice is up again for a fleet that is only full, and has had its addition")
		if m.followed {
			additions++
		}
	}
}

// asksAreInProportion allows a doubling, since shedding asks for a node for each that sheds.
func asksAreInProportion(r *run, v *verdict) {
	most := 0
	for i := range r.moments {
		if m := &r.moments[i]; m.up() && m.asks() > most && (!m.heavy() || m.advice.Reason != recommend.ReasonCalendar) {
			most = m.asks()
			enough := max(r.enough(i), r.enoughFor(m, m.resident()))
			v.require(i, m.asks() <= 2*max(len(m.nodes), enough)+1, "advice is up to %d, and the load fits on %d nodes", m.asks(), enough)
		}
	}
}
