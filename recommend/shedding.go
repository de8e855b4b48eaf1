package recommend

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/poller"
)

// shedding asks for one more node for each that holds the pressure latch,
// whatever the average: a latched node admits no cell.
func shedding(e *evaluation) reading {
	if e.load.Shedding == 0 {
		if unknown := e.count(func(s *poller.State) bool { return !s.Shedding.IsKnown() }); unknown > 0 {
			return reading{
				detail:   nodeCount(unknown) + " did not say whether it is shedding",
				ifUnread: "see what /state gives for shedding on these nodes: a newer celld may need a newer exporter",
			}
		}
		return reading{detail: "no node is shedding"}
	}

	var example *poller.Node
	withCells := 0
	for i := range e.obs.Snapshot.Nodes {
		node := &e.obs.Snapshot.Nodes[i]
		if node.State == nil || !node.State.Shedding.Is(true) {
			continue
		}
		if !e.shedsEmpty(i) {
			withCells++
			example = node
		} else if example == nil {
			example = node
		}
	}
	detail := fmt.Sprintf("%s shedding and refusing new cells (%s: %s)",
		e.someNodesAre(e.load.Shedding), example.Name, example.State.SheddingReason)
	if withCells > 0 {
		return exactly(e.more(withCells), detail)
	}
	r := exactly(e.more(e.load.Shedding), detail)
	r.futile = "it holds no cells to move; " + emptySheddingRemedy(example)
	return r
}

func sheddingCure(e *evaluation) string {
	if e.idleEvictionOff() {
		return idleEvictionRemedy
	}
	return "look on that node for one large cell, a leak, or a CELLD_MAX_RSS_MB that is too low"
}

// shedsEmpty reports whether a node is shedding though it has held no cell for
// the scale-up window. Its memory is its own, and no peer can take any of it.
func (e *evaluation) shedsEmpty(i int) bool {
	state := e.obs.Snapshot.Nodes[i].State
	return state != nil && state.Shedding.Is(true) && e.lasted(e.state.members[i].emptySince, e.settings.ScaleUp.Window)
}

func emptySheddingRemedy(node *poller.Node) string {
	if hard, ok := node.State.HardBytes().Get(); ok && node.State.SheddingReason == "rss-hard" {
		return fmt.Sprintf("it uses %s with page cache, so give it more memory, and restart it", byteSize(hard))
	}
	used, ok := node.State.PressureBytes().Get()
	if !ok {
		return "raise CELLD_MAX_RSS_MB or its memory, and restart it"
	}
	// The latch clears at 80% of the threshold, and cells need room below that.
	return fmt.Sprintf("it uses %s when empty, so raise CELLD_MAX_RSS_MB to %d or more, with the memory for that, and restart it",
		byteSize(used), (used>>20+1)*2)
}
