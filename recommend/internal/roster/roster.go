// Package roster follows a fleet's nodes from poll to poll: which have joined,
// left, restarted or gone silent, and what each one last carried.
package roster

import (
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/window"
)

// LongestBoot is how long a new node is given to become ready.
const LongestBoot = 15 * time.Minute

// Poll is one poll of a fleet.
type Poll struct {
	window.Clock
	Nodes    []poller.Node
	Answered int
	// UpWindow, DownWindow and WebSockets are the fleet's settings.
	UpWindow, DownWindow time.Duration
	WebSockets           bool
	// CellCap and Threshold are the fleet's lowest. They and EvictsIdleCells are declared or learned.
	CellCap, Threshold poller.Optional[uint64]
	EvictsIdleCells    bool
	// LatchIsHarm is true where a node that holds the pressure latch need not be seen to go on holding it.
	LatchIsHarm bool
	// Adding is true while the nodes of an addition are awaited.
	Adding bool
}

// Roster is an immutable value. The zero Roster has seen no poll.
type Roster struct {
	// Members[i] is the node Nodes[i] of the last poll that listed any.
	Members []Member
	// polls and heard count the polls that any node answered, in the scale-up and the scale-down window.
	polls, heard window.Tally
}

// Roll is what one poll showed of the members as a whole.
type Roll struct {
	Joined, Left, Restarted int
	Shedding                int
	// Gaps have missed two polls in a row.
	Gaps int
	// Of the nodes that are expected to hold cells, Missed have missed this poll
	// alone, and Unheard have missed more.
	Missed, Unheard int
	// FoundDown have been down since they were first polled, so what they held before is unknown.
	FoundDown int
	// Dead nodes and Routers count toward the fleet's size, and carry no cells.
	Dead, Routers int
	// DeadAdditions are those of Dead that came with an addition.
	DeadAdditions int
	// Filled nodes were added and are not ready, yet their peers' overflow has filled them.
	Filled int
}

// Next returns the roster after a poll.
func (r Roster) Next(p *Poll) (Roster, Roll) {
	if len(p.Nodes) == 0 {
		return r, Roll{} // An empty list is likelier a failed lookup than an empty fleet.
	}
	var roll Roll
	r.Members, roll.Joined, roll.Left = match(r.Members, p)
	// If no node answers a poll, the fault is likelier ours, so no node is marked silent.
	r.polls = r.polls.Next(p.Answered > 0, p.Now, p.UpWindow)
	r.heard = r.heard.Next(p.Answered > 0, p.Now, p.DownWindow)
	for i := range p.Nodes {
		r.Members[i].next(p, &p.Nodes[i], r.heard)
		roll.count(&r.Members[i], &p.Nodes[i])
	}
	return r, roll
}

// KeptWaiting reports whether cells waited for room on a member in at least half
// of the polls that it answered, from a time within the scale-up window on.
func (r Roster) KeptWaiting(m *Member, from time.Time) bool {
	waits, missed := m.waits.Since(from), m.silences.Since(from)
	// One wait just before a node fell silent is not a lasting one.
	return waits > min(missed, 1) && 2*waits >= r.polls.Since(from)-missed
}

func (roll *Roll) count(m *Member, node *poller.Node) {
	if m.Restarted {
		roll.Restarted++
	}
	if m.Shedding {
		roll.Shedding++
	}
	switch {
	case IsLeaving(node):
		return
	case m.Dead:
		if roll.Dead++; m.Added {
			roll.DeadAdditions++
		}
	case IsRouter(node):
		roll.Routers++
	case m.Misses == 1 && !m.Booting:
		roll.Missed++
	case m.Misses > 1 && !m.Booting:
		roll.Unheard++
	case m.Added && isFilledUnready(node):
		roll.Filled++
	}
	if m.Misses >= 2 {
		roll.Gaps++
	}
	if !m.Heard && !m.Booting && !m.Dead && !IsRouter(node) && isDown(node) {
		roll.FoundDown++
	}
}

// match returns a copy of the members in the order of this poll's nodes.
func match(before []Member, p *Poll) (members []Member, joined, left int) {
	members = InOrder(before, p.Nodes, func(m *Member) *string { return &m.Name })
	for i := range members {
		if m := &members[i]; m.Joined.IsZero() {
			m.Joined, m.Since, m.Booting, m.Added = p.Now, p.Now, p.Adding || len(before) > 0, p.Adding
			joined++
		}
	}
	if len(before) == 0 {
		return members, 0, 0
	}
	return members, joined, max(len(before)-(len(members)-joined), 0)
}

// InOrder returns a copy of what is remembered of each node, in the order of the nodes. A new node's record has only its name.
func InOrder[Record any](before []Record, nodes []poller.Node, name func(*Record) *string) []Record {
	records := make([]Record, len(nodes))
	var index map[string]int
	for i := range nodes {
		at, found := i, i < len(before) && *name(&before[i]) == nodes[i].Name
		if !found {
			if index == nil {
				index = make(map[string]int, len(before))
				for j := range before {
					index[*name(&before[j])] = j
				}
			}
			at, found = index[nodes[i].Name]
		}
		if found {
			records[i] = before[at]
		}
		*name(&records[i]) = nodes[i].Name
	}
	return records
}
