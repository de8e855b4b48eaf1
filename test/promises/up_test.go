package promises_test

import (
	"math"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/recommend"
)

// Promise 2: up needs only evidence. Promise 4: every addition is on trial.

const (
	// patience is how long an overload may go unanswered: the scale-up window and cooldown, twice over.
	patience = 10 * time.Minute
	// A cooldown waits longestJoin for a new node to be ready, and a rollout may deny a need for longestRollout.
	longestJoin    = 15 * time.Minute
	longestRollout = 30 * time.Minute
)

func overloadIsAnswered(r *run, v *verdict) {
	// began is when the overload did, and excused is the last time that a hold was in order.
	var began, excused time.Duration
	resized, sizeKnown := -longestJoin, false
	for i := range r.moments {
		m := &r.moments[i]
		sizeKnown = sizeKnown || !m.stale && !m.partial
		overload := r.overload(i)
		atMaximum := r.settings.MaxReplicas > 0 && max(m.Size, m.listed()) >= r.settings.MaxReplicas
		joining := m.at-resized < longestJoin && m.Ready < m.Size
		if overload == "" || joining || m.exporterRestarted {
			began = m.at
		}
		if m.at == began || atMaximum || !sizeKnown || m.partial || m.Rollout && m.at-began < longestRollout {
			excused = m.at
		}
		if m.at-excused > max(patience, 3*r.settings.PollInterval) {
			v.require(i, m.up(), "for %s %s, and advice is not up", m.at-began, overload)
		}
		if m.followed {
			resized, began, excused = m.at, m.at, m.at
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
	refusing := m.count(func(n *node) bool { return n.answered && n.Refusing }) > 0
	if refusing && !m.bare && !m.heavy() && float64(m.Demand) > full*float64(len(m.nodes)) {
		return "the fleet has been full and has refused requests"
	}
	if r.fleet.Undeclared || r.fleet.Celld.KeepIdle {
		return ""
	}

	within := r.loosest()
	if m.bare || m.heavy() {
		within.memory = 0
	}
	if m.bare {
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

// enough is a size that no reading of the load up to moment i can call too small.
func (r *run) enough(i int) int {
	if r.settings.Strategy == recommend.Planned {
		return r.enoughFor(&r.moments[i], peakDemand(r.moments))
	}
	return r.enoughFor(&r.moments[i], peakDemand(r.moments[:i+1]))
}

func (r *run) enoughFor(m *moment, cells float64) int {
	within := r.strictest()
	// Where the baseline leaves little room under the target, cells get a share of the room above the baseline.
	baseline := m.baseline / m.line
	within.memory = max(within.memory, baseline+within.memory*(1-baseline)/2)
	var size int
	if carried := m.carries(within); carried >= 1 && baseline < 1 {
		size = int(math.Ceil(leeway * cells / carried))
	}
	for _, f := range r.faults {
		size += f.nodes
	}
	return max(size, r.settings.MinReplicas, 2)
}

// futileAdditionsStop allows two additions on trial, and one more, since idle eviction off earns one of its own.
func futileAdditionsStop(r *run, v *verdict) {
	futile := 0
	for i := range r.moments {
		switch m := &r.moments[i]; {
		case m.followed && m.down():
			futile = 0
		case m.followed && m.Size >= r.enough(i):
			futile++
			v.require(i, futile <= 3, "this is addition %d to a fleet whose load fits on %d nodes", futile, r.enough(i))
		}
	}
}

// asksAreInProportion allows a doubling, since shedding asks for a node for each that sheds.
func asksAreInProportion(r *run, v *verdict) {
	for i := range r.moments {
		if m := &r.moments[i]; m.up() && (i == 0 || m.asks() != r.moments[i-1].asks()) {
			var resident float64 // With idle eviction off, this is all that a poll can show of the load.
			for _, n := range m.nodes {
				resident += n.Cells
			}
			enough := max(r.enough(i), r.enoughFor(m, resident))
			v.require(i, m.asks() <= 2*max(len(m.nodes), enough)+1, "advice is up to %d, and the load fits on %d nodes", m.asks(), enough)
		}
	}
}
