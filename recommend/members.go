package recommend

import (
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
)

// longestBoot is how long a new node is given to become ready.
const longestBoot = 15 * time.Minute

// member is what is remembered of one node. State.members[i] is Snapshot.Nodes[i].
type member struct {
	name string
	// since is when its polls began to count.
	since time.Time
	// booting is true for a node that appeared after the first poll and has not
	// answered yet; added is true if it came with an addition.
	booting, added bool
	misses         int
	// silent counts its missed polls in the scale-down window, and waiting its
	// polls with cells waiting for room in the scale-up window.
	silent, waiting tally
	emptySince      time.Time
	// dead is true while it is no capacity.
	dead bool
}

// roll is what one poll showed of the members as a whole.
type roll struct {
	joined, left bool
	// missing nodes did not answer, though they are expected to hold cells; gaps have missed two polls in a row.
	missing, gaps int
	// dead nodes and routers count toward the fleet's size, and carry no cells.
	dead, routers int
	// filled nodes were added and are not ready, yet their peers' overflow has filled them.
	filled int
}

func (e *evaluation) noteMembers() {
	s, nodes := &e.state, e.obs.Snapshot.Nodes
	s.blindPolls++
	if len(nodes) > 0 && e.obs.Stale == "" {
		s.blindPolls = 0
	}
	if len(nodes) == 0 {
		return // An empty list is likelier a failed lookup than an empty fleet.
	}
	s.upPolls = s.upPolls.next(true, e.now, e.settings.ScaleUp.Window)
	s.downPolls = s.downPolls.next(true, e.now, e.settings.ScaleDown.Window)
	s.members = e.matchMembers()
	for i := range nodes {
		node, m := &nodes[i], &s.members[i]
		e.noteMember(m, node)
		switch {
		case isLeaving(node):
			continue
		case m.dead:
			e.roll.dead++
		case isRouter(node):
			e.roll.routers++
		case node.State == nil && !m.booting:
			e.roll.missing++
		case m.added && isFilledUnready(node):
			e.roll.filled++
		}
		if m.misses >= 2 {
			e.roll.gaps++
		}
	}
}

// matchMembers returns a copy of the members in the order of this poll's nodes.
func (e *evaluation) matchMembers() []member {
	before, nodes := e.state.members, e.obs.Snapshot.Nodes
	members := make([]member, len(nodes))
	var index map[string]int
	kept := 0
	for i := range nodes {
		at, found := i, i < len(before) && before[i].name == nodes[i].Name
		if !found {
			if index == nil {
				index = make(map[string]int, len(before))
				for j := range before {
					index[before[j].name] = j
				}
			}
			at, found = index[nodes[i].Name]
		}
		if found {
			members[i] = before[at]
			kept++
			continue
		}
		added := e.state.change.awaited > 0
		members[i] = member{name: nodes[i].Name, since: e.now, booting: added || len(before) > 0, added: added}
	}
	e.roll.joined, e.roll.left = len(before) > 0 && kept < len(nodes), kept < len(before)
	return members
}

func (e *evaluation) noteMember(m *member, node *poller.Node) {
	state := node.State
	// An added node that never answers stays booting. Were it to count as dead,
	// each one that failed to start would ask for another.
	if m.booting && (state != nil || !m.added && e.lasted(m.since, longestBoot)) {
		m.booting, m.since = false, e.now
	}
	m.misses++
	if state != nil {
		m.misses = 0
		m.emptySince = e.streak(m.emptySince, state.Occupied == 0)
	}
	m.waiting = m.waiting.next(isQueueing(node), e.now, e.settings.ScaleUp.Window)
	m.silent = m.silent.next(state == nil && !m.booting, e.now, e.settings.ScaleDown.Window)
	m.dead = e.silentForHalfWindow(m)
}

// silentForHalfWindow counts the part of the window from before a node was watched as answered.
func (e *evaluation) silentForHalfWindow(m *member) bool {
	if m.silent == nil {
		return false
	}
	window := e.settings.ScaleDown.Window
	watched := float64(min(e.now.Sub(m.since), window)) / float64(window)
	return 2*float64(m.silent.since(m.since))*watched >= float64(e.state.downPolls.since(m.since))
}

// isFilledUnready reports a node that celld's readiness gate keeps out of the
// load balancer, and that has no more to give anyway: waiting for it is no use.
func isFilledUnready(node *poller.Node) bool {
	return node.Pod != nil && !node.Pod.Ready && node.State != nil && node.State.Occupied > 0 && node.State.Headroom.Is(false)
}

// serving counts the nodes that carry their share of the load.
func (e *evaluation) serving() int { return e.load.Ready + e.roll.filled }

func isLeaving(node *poller.Node) bool { return node.Pod != nil && node.Pod.Terminating }

// count returns how many of the nodes that answered match.
func (e *evaluation) count(match func(*poller.State) bool) int {
	n := 0
	for i := range e.obs.Snapshot.Nodes {
		if state := e.obs.Snapshot.Nodes[i].State; state != nil && match(state) {
			n++
		}
	}
	return n
}

// spare is the nodes that count toward the fleet's size, and carry no cells.
func (r roll) spare() int { return r.dead + r.routers }
