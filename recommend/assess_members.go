package recommend

import (
	"iter"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// next takes in a poll's list of nodes. It also returns the roll of the members,
// and how many nodes are absent: part of the size, not listed, and not yet dead.
func (w watch) next(f *facts, awaited int) (_ watch, roll roster.Roll, absent int) {
	nodes := f.obs.Snapshot.Nodes
	if w.blindPolls++; len(nodes) > 0 && f.obs.Stale == "" {
		w.blindPolls = 0
	}
	w.roster, roll = w.roster.Next(&roster.Poll{
		Clock: f.Clock, Nodes: nodes, Answered: f.load.Answered, Adding: awaited > 0,
		UpWindow: f.settings.ScaleUp.Window, DownWindow: f.settings.ScaleDown.Window, WebSockets: f.settings.WebSockets,
	})
	w.ready = f.load.Ready
	w.seenWhole = w.seenWhole || len(nodes) > 0 && f.load.Answered == len(nodes)

	// The nodes of an addition are still on their way. Any other pod that stays
	// unlisted has lost its machine, unless it is the list that is at fault.
	absent = max(f.current-len(nodes)-max(awaited-f.load.Ready, 0), 0)
	w.absentSince = f.Streak(w.absentSince, absent > 0 && f.load.Answered > 0 && f.obs.Stale == "")
	if f.Lasted(w.absentSince, f.settings.ScaleDown.Window/2) {
		roll.Dead, absent = roll.Dead+absent, 0
	}
	return w, roll, absent
}

// members yields each listed node with what is remembered of it.
func (f *facts) members() iter.Seq2[*poller.Node, *roster.Member] {
	return func(yield func(*poller.Node, *roster.Member) bool) {
		for i := range f.obs.Snapshot.Nodes {
			if !yield(&f.obs.Snapshot.Nodes[i], &f.watch.roster.Members[i]) {
				return
			}
		}
	}
}

// hosts yields the members that answered and may hold cells.
func (f *facts) hosts() iter.Seq2[*poller.Node, *roster.Member] {
	return func(yield func(*poller.Node, *roster.Member) bool) {
		for node, m := range f.members() {
			if node.State != nil && !roster.IsRouter(node) && !yield(node, m) {
				return
			}
		}
	}
}

// isSilent reports a member that should hold cells and did not answer.
func isSilent(node *poller.Node, m *roster.Member) bool {
	return node.State == nil && !m.Booting && !roster.IsLeaving(node) && !roster.IsRouter(node)
}

// unseen counts the nodes that are capacity, and whose load has never been seen.
func (f *facts) unseen() int {
	n := f.absent
	for node, m := range f.members() {
		n += when(isSilent(node, m) && !m.Heard && !m.Dead, 1)
	}
	return n
}

// partlyHidden reports whether this poll may have missed some of the load.
func (f *facts) partlyHidden() bool {
	return f.load.Answered == 0 || f.roll.Missed+f.roll.Unheard+f.absent > 0
}

// serving counts the nodes that carry their share of the load.
func (f *facts) serving() int { return f.load.Ready + f.roll.Filled }

// more is the size with extra nodes. It counts from the nodes in service, because
// those on their way may be all that is needed. A node that has gone silent is
// not on its way, so it never cancels the need.
func (f *facts) more(extra int) int {
	lost := f.roll.Dead
	if f.obs.Workload == nil { // Here a node is ready when it answers.
		lost += f.absent
		for node, m := range f.members() {
			lost += when(isSilent(node, m) && m.Heard && !m.Dead, 1)
		}
	}
	return max(plus(min(f.serving(), f.current), extra), plus(min(f.serving()+lost, f.current), 1))
}

// nextRemoved names the node that would go: the one that the workload would
// take or, where a person chooses, the emptiest.
func (f *facts) nextRemoved() *Removal {
	w := f.obs.Workload
	var chosen *poller.Node
	for node := range f.members() {
		emptier := node.State != nil && !roster.IsRouter(node) && (chosen == nil || node.State.Occupied <= chosen.State.Occupied)
		if w == nil && emptier || w != nil && node.Name == w.NextRemoved {
			chosen = node
		}
	}
	switch {
	case chosen == nil:
		return nil
	case chosen.State == nil:
		return &Removal{Node: chosen.Name}
	}
	return &Removal{chosen.Name, poller.Known(chosen.State.Occupied), chosen.State.WebSockets}
}
