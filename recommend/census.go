package recommend

import (
	"iter"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// census is how large a fleet is, who is in it, and how that has changed.
type census struct {
	*poll
	limits
	size poller.Optional[int]
	// current is the size or, while that is unknown, the nodes listed.
	current  int
	resize   resize
	reported *Resize
	change   change
	watch    watch
	roll     roster.Roll
	// absent nodes are part of the size, are not listed, and are not yet dead.
	absent int
	pause  pause
	// rollsOutInIncident is as in [memory]. Such a rollout is likely one of our own steps, so it does not hold advice up.
	rollsOutInIncident bool
}

func takeCensus(m memory, p *poll, l limits) (memory, *census) {
	c := &census{poll: p, limits: l, pause: pauseOf(p)}
	c.size, c.current = sizeOf(p.obs, m.Size)
	c.resize = resizeOf(p, m.Size, c.size, &m.change)
	c.reported, m.Recorded = reportedResize(p.obs, m.Recorded, c.size)
	m.change = m.after(p, c.resize, &m.watch)
	c.watch, c.roll, c.absent = m.watch.next(p, &l, c.current, m.Awaited)
	c.change = m.withJoiners(c)
	c.rollsOutInIncident = c.pause == rollingOut && (m.RollsOutInIncident || p.asked.urgent || c.inUpCooldown())
	m.Size, m.change, m.watch, m.RollsOutInIncident = c.size.Else(m.Size), c.change, c.watch, c.rollsOutInIncident
	return m, c
}

// next takes in a poll's list of nodes. It also returns the roll of the members, and how many nodes are absent.
func (w watch) next(p *poll, l *limits, size, awaited int) (_ watch, roll roster.Roll, absent int) {
	nodes := p.obs.Snapshot.Nodes
	if w.blindPolls++; len(nodes) > 0 && p.obs.Stale == "" {
		w.blindPolls = 0
	}
	w.roster, roll = w.roster.Next(&roster.Poll{
		Clock: p.Clock, Nodes: nodes, Answered: p.load.Answered, Adding: awaited > 0,
		UpWindow: p.settings.ScaleUp.Window, DownWindow: p.settings.ScaleDown.Window, WebSockets: p.settings.WebSockets,
		CellCap: l.cellCap, Threshold: l.threshold, EvictsIdleCells: l.evictsIdleCells(),
		LatchIsHarm: l.evictsIdleCells() || p.once && !l.keepsIdleCells(),
	})
	w.ready = p.load.Ready
	w.seenWhole = w.seenWhole || len(nodes) > 0 && p.load.Answered == len(nodes)

	// The nodes of an addition are still on their way. Any other pod that stays
	// unlisted has lost its machine, unless it is the list that is at fault.
	absent = max(size-len(nodes)-max(awaited-p.load.Ready, 0), 0)
	w.absentSince = p.Streak(w.absentSince, absent > 0 && p.load.Answered > 0 && p.obs.Stale == "")
	if p.Lasted(w.absentSince, p.settings.ScaleDown.Window/2) {
		roll.Dead, absent = roll.Dead+absent, 0
	}
	return w, roll, absent
}

// stopped reports whether the workload is scaled to zero.
func (c *census) stopped() bool { return c.obs.Workload != nil && c.current == 0 }

// minimum is the fewest nodes that this fleet may have.
func (c *census) minimum() int { return c.settings.Bound(0, c.current) }

// members yields each listed node with what is remembered of it.
func (c *census) members() iter.Seq2[*poller.Node, *roster.Member] {
	return func(yield func(*poller.Node, *roster.Member) bool) {
		for i := range c.obs.Snapshot.Nodes {
			if !yield(&c.obs.Snapshot.Nodes[i], &c.watch.roster.Members[i]) {
				return
			}
		}
	}
}

// hosts yields the members that answered and may hold cells.
func (c *census) hosts() iter.Seq2[*poller.Node, *roster.Member] {
	return func(yield func(*poller.Node, *roster.Member) bool) {
		for node, m := range c.members() {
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
func (c *census) unseen() int {
	n := c.absent
	for node, m := range c.members() {
		n += when(isSilent(node, m) && !m.Heard && !m.Dead, 1)
	}
	return n
}

// partlyHidden reports whether this poll may have missed some of the load.
func (c *census) partlyHidden() bool {
	return c.load.Answered == 0 || c.roll.Missed+c.roll.Unheard+c.absent > 0
}

// serving counts the nodes that carry their share of the load.
func (c *census) serving() int { return c.load.Ready + c.roll.Filled }

// more is the size with extra nodes. It counts from the nodes in service, because those that were
// added may be all that is needed. A node that has gone silent, or has only come back to the list, never cancels the need.
func (c *census) more(extra int) int {
	lost := c.roll.Dead + when(c.obs.Workload == nil, c.absent)
	returned := c.change.undoesRemoval(c.poll, c.current) && !c.awaitsJoiners() && c.obs.Workload == nil
	for node, m := range c.members() {
		silent := isSilent(node, m) && m.Heard && !m.Dead || m.Booting && (returned || !m.Added)
		lost += when(silent && (node.Pod == nil || !node.Pod.Ready), 1)
	}
	return max(plus(min(c.serving(), c.current), extra), plus(min(c.serving()+lost, c.current), 1))
}

// nextRemoved names the node that would go: the one that the workload would
// take or, where a person chooses, the emptiest.
func (c *census) nextRemoved() *Removal {
	w := c.obs.Workload
	var chosen *poller.Node
	for node := range c.members() {
		emptier := w == nil && node.State != nil && !roster.IsRouter(node) && (chosen == nil || node.State.Occupied <= chosen.State.Occupied)
		if emptier || w != nil && node.Name == w.NextRemoved {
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
