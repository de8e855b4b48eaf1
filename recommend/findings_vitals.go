package recommend

import (
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
)

// vitals is what the findings remember of one node.
type vitals struct {
	name     string
	silence  silence
	restarts restarts
	climb    climb
	// shortSince is when it last began to lack memory headroom, while it still does.
	shortSince time.Time
	// stopping is true from the start of a drain until the node answers as normal again.
	stopping bool
}

func (e *evaluation) noteVitals() {
	d, nodes := &e.state.diagnosis, e.obs.Snapshot.Nodes
	if len(nodes) == 0 {
		return
	}
	if e.roll.joined || e.roll.left || e.pause.reason == ReasonRollout {
		d.disturbedAt = e.now
	}
	periodEnds := e.lasted(d.periodSince, e.climbPeriod())
	if periodEnds {
		d.periodSince = e.now
	}

	d.vitals = vitalsOf(nodes, d.vitals)
	for i := range nodes {
		node, v := &nodes[i], &d.vitals[i]
		v.stopping = v.stopping || isLeaving(node)
		e.noteSilence(&v.silence, node, v.stopping || e.state.members[i].booting)
		if e.noteRestart(&v.restarts, node, v.stopping) {
			v.climb, v.shortSince, d.disturbedAt = climb{}, time.Time{}, e.now
		}
		if state := node.State; state != nil {
			v.stopping = isDraining(state) || isLeaving(node)
			v.shortSince = e.streak(v.shortSince, state.Headroom.Is(false))
			v.climb.sample(state)
		}
		if periodEnds {
			v.climb.endPeriod()
		}
	}
}

// unsettled reports whether load may still be uneven after a change, since resident cells never move.
func (e *evaluation) unsettled() bool {
	return e.within(e.state.diagnosis.disturbedAt, e.settings.ScaleDown.Window)
}

// vitalsOf returns a copy of the known vitals, in the order of the nodes.
func vitalsOf(nodes []poller.Node, known []vitals) []vitals {
	if slices.EqualFunc(nodes, known, func(n poller.Node, v vitals) bool { return n.Name == v.name }) {
		return slices.Clone(known)
	}
	byName := make(map[string]vitals, len(known))
	for _, v := range known {
		byName[v.name] = v
	}
	all := make([]vitals, len(nodes))
	for i := range nodes {
		all[i] = byName[nodes[i].Name]
		all[i].name = nodes[i].Name
	}
	return all
}

// suspect is a node at this poll, with what is remembered of it.
type suspect struct {
	*poller.Node
	*vitals
	member *member
}

// suspects returns the nodes that match. It allocates nothing when none does.
func (e *evaluation) suspects(match func(suspect) bool) []suspect {
	var found []suspect
	for i := range e.obs.Snapshot.Nodes {
		if s := (suspect{&e.obs.Snapshot.Nodes[i], &e.state.diagnosis.vitals[i], &e.state.members[i]}); match(s) {
			found = append(found, s)
		}
	}
	return found
}
