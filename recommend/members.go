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
	// It appeared at joined, and its polls count from since.
	joined, since time.Time
	// booting is true for a node that appeared after the first poll and has not
	// answered yet; added is true if it came with an addition.
	booting, added bool
	misses         int
	// silent counts its missed polls in the scale-down window, and waiting its
	// polls with cells waiting for room in the scale-up window.
	silent, waiting            tally
	emptySince, answeringSince time.Time
	// dead is true while it is no capacity.
	dead bool
}

// roll is what one poll showed of the members as a whole.
type roll struct {
	joined, left bool
	// gaps have missed two polls in a row.
	gaps int
	// Of the nodes that are expected to hold cells, missed have missed this poll
	// alone, and unheard have missed more, or are not even listed.
	missed, unheard int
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
	// When no node answers, the fault is likelier on the way to them, and says nothing of their capacity.
	s.downPolls = s.downPolls.next(e.load.Answered > 0, e.now, e.settings.ScaleDown.Window)
	s.members, s.seenWhole = e.matchMembers(), s.seenWhole || e.load.Answered == len(nodes)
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
		case m.misses == 1 && !m.booting:
			e.roll.missed++
		case m.misses > 1 && !m.booting:
			e.roll.unheard++
		case m.added && isFilledUnready(node):
			e.roll.filled++
		}
		if m.misses >= 2 {
			e.roll.gaps++
		}
	}
}

// noteAbsent counts the desired nodes that are not listed, such as a pod that
// has lost its machine, as silent ones. Those of an addition are still on their way.
func (e *evaluation) noteAbsent() {
	s := &e.state
	absent := e.current - e.load.Nodes - max(s.change.awaited-e.load.Ready, 0)
	s.absentSince = e.streak(s.absentSince, absent > 0 && e.load.Answered > 0)
	if e.lasted(s.absentSince, e.settings.ScaleDown.Window/2) {
		e.roll.dead += absent
	} else if absent > 0 {
		e.roll.unheard += absent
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
		members[i] = member{name: nodes[i].Name, joined: e.now, since: e.now, booting: added || len(before) > 0, added: added}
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
	m.silent = m.silent.next(state == nil && !m.booting && e.load.Answered > 0, e.now, e.settings.ScaleDown.Window)
	// A node that has been back for a scale-up window is capacity again, before it could be a reason to add one.
	m.answeringSince = e.streak(m.answeringSince, state != nil)
	m.dead = e.silentForHalfWindow(m) && !e.lasted(m.answeringSince, e.settings.ScaleUp.Window)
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
