package recommend

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/poller"
)

// memory sizes the fleet so that celld's pressure figure stays within the
// target share of the threshold at which it sheds.
func memory(e *evaluation) reading {
	const ifUnread = "run celld v0.2.1 or later, which reports its memory"
	if !e.load.Threshold.IsKnown() {
		return headroom(e)
	}
	if !e.load.MemoryBytes.IsKnown() {
		return reading{ifUnread: ifUnread, detail: "no node reports its memory, which takes celld v0.2.1"}
	}
	c := e.memoryCapacity()
	r := c.reading(e, byteSize(c.load.Or(0))+" of memory is")
	if silent := e.count(func(s *poller.State) bool { return !s.InUseBytes.IsKnown() }); silent > 0 {
		r.ifUnread = ifUnread
		r.detail += ", without " + nodeCount(silent) + " that reported no memory"
	}
	return r
}

func memoryOutcome(e *evaluation, size int) string {
	if !e.load.Threshold.IsKnown() || !e.load.MemoryBytes.IsKnown() {
		return ""
	}
	return e.memoryCapacity().outcome(e, size)
}

// memoryCapacity counts a node with no cells as at most one node's worth,
// because none of its memory can move to another.
func (e *evaluation) memoryCapacity() capacity {
	oneNode := e.load.Threshold.Or(0) / 100 * uint64(e.targets.Memory)
	var load uint64
	for i := range e.obs.Snapshot.Nodes {
		node := &e.obs.Snapshot.Nodes[i]
		if node.State == nil || isRouter(node) {
			continue
		}
		used := node.State.PressureBytes().Or(0)
		if node.State.Occupied == 0 {
			used = min(used, oneNode)
		}
		load = sum(load, used)
	}
	return capacity{poller.Known(load), e.load.Threshold, e.targets.Memory}
}

// headroom stands in when no threshold is known: celld itself says whether it
// is below the lines at which a latch would clear.
func headroom(e *evaluation) reading {
	short := e.count(func(s *poller.State) bool { return s.Headroom.Is(false) && s.Occupied > 0 })
	if 2*short <= e.load.Answered {
		return reading{detail: "no memory threshold is known, and most nodes are not short of headroom for their cells"}
	}
	return exactly(e.more(1+when(e.limitsKnown(), e.roll.dead)), fmt.Sprintf("%s out of memory headroom", e.someNodesAre(short)))
}
