package findings

import (
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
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

func (f *fleet) noteVitals() {
	d, nodes := &f.memory, f.Nodes
	if len(nodes) == 0 {
		return
	}
	if f.Roll.Joined+f.Roll.Left > 0 || f.Rollout {
		d.disturbedAt = f.Now
	}
	periodEnds := f.Lasted(d.periodSince, f.climbPeriod())
	if periodEnds {
		d.periodSince = f.Now
	}

	d.vitals = roster.InOrder(d.vitals, nodes, func(v *vitals) *string { return &v.name })
	for i := range nodes {
		node, m, v := &nodes[i], &f.Members[i], &d.vitals[i]
		v.stopping = v.stopping || roster.IsLeaving(node)
		f.noteSilence(&v.silence, node, v.stopping || m.Booting)
		f.noteCrashes(&v.restarts, node, m.Restarted && m.Fresh && !v.stopping)
		if m.Restarted {
			v.climb, v.shortSince, d.disturbedAt = climb{}, time.Time{}, f.Now
		}
		if state := node.State; state != nil {
			v.stopping = roster.IsDraining(state) || roster.IsLeaving(node)
			v.shortSince = f.Streak(v.shortSince, state.Headroom.Is(false))
			v.climb.sample(state)
		}
		if periodEnds {
			v.climb.endPeriod()
		}
	}
}

// unsettled reports whether load may still be uneven after a change, since resident cells never move.
func (f *fleet) unsettled() bool {
	return f.Within(f.memory.disturbedAt, f.DownWindow)
}

// suspect is a node at this poll, with what is remembered of it.
type suspect struct {
	*poller.Node
	*vitals
	member *roster.Member
}

// suspects returns the nodes that match. It allocates nothing when none does.
func (f *fleet) suspects(match func(suspect) bool) []suspect {
	var found []suspect
	for i := range f.Nodes {
		if s := (suspect{&f.Nodes[i], &f.memory.vitals[i], &f.Members[i]}); match(s) {
			found = append(found, s)
		}
	}
	return found
}
