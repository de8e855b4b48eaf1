package recommend

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/poller"
)

// queueing asks for one more node when any one node has had cells waiting for
// room in half the polls of a full scale-up window. A brief wait is normal: at
// its cap, celld evicts an idle cell for each that waits.
func queueing(e *evaluation) reading {
	window := e.settings.ScaleUp.Window
	r := reading{detail: "no node has a lasting wait for room"}
	for i := range e.state.members {
		m := &e.state.members[i]
		from := m.since
		if ready := e.state.change.readyAt; ready.After(from) { // Earlier waits have had their answer.
			from = ready
		}
		if m.waiting == nil || !e.lasted(from, window) {
			continue
		}
		waits, polls := m.waiting.since(from), e.state.upPolls.since(from)
		if 2*waits < polls {
			continue
		}
		r = exactly(e.more(1), fmt.Sprintf("cells waited for room on %s in %d of the last %s, and fail after 15s of that",
			m.name, waits, counted(polls, "poll")))
		if !e.shedsEmpty(i) {
			break
		}
		r.futile = "they wait behind a node that sheds with no cells"
	}
	return r
}

func queueingCure(*evaluation) string {
	return "busy cells never leave their node, so raise CELLD_MAX_RESIDENT_CELLS or spread new cells at the load balancer"
}

// isQueueing reports whether cells wait for room on a node. Without idle
// eviction a node lives at its cap, where every new cell waits for the eviction
// that it causes, so there only the waits beyond those count.
func isQueueing(node *poller.Node) bool {
	if node.State == nil {
		return false
	}
	waiting := node.State.CapacityWaiting.Or(0)
	if node.Limits.IdleEviction.Is(false) {
		return waiting > node.State.Evicting.Or(0)
	}
	return waiting > 0
}
