package findings

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/words"
)

// nodesWillNotHelp reports a need that the policy has stopped adding nodes for.
func nodesWillNotHelp(f *fleet, _ suspicion) Finding {
	if f.Futile == nil {
		return Finding{}
	}
	found := Finding{Severity: Warning, Detail: f.Futile.Detail + "; " + f.WhyFutile(), Remedy: f.FutileRemedy()}
	if f.Futile.Harmful {
		found.Severity = Critical
	}
	if w := f.Workload; w != nil && w.LimitsFixed && (f.Futile.Signal == Shedding || f.Futile.Signal == Queueing) {
		found.Remedy += f.toTakeEffect()
	}
	return found
}

// WhyFutile is a clause that says how it is known that more nodes will not help. Futile must be set.
func (in *Input) WhyFutile() string {
	switch in.Futile.Cause {
	case ShedsEmpty:
		return in.Futile.Node.Name + " sheds with no cells, so it has no load to move"
	case HighBaseline:
		return "a node uses " + words.Bytes(in.Futile.BaselineBytes) + " with no cells, and so would a new one"
	}
	return "the last two additions did not relieve it"
}

// FutileRemedy says what to do in place of adding nodes. Futile must be set.
func (in *Input) FutileRemedy() string {
	switch futile := in.Futile; {
	case futile.Cause == ShedsEmpty:
		return emptySheddingRemedy(futile.Node)
	case futile.Cause == HighBaseline:
		return fmt.Sprintf("raise CELLD_MAX_RSS_MB to %d or more, with the memory for that", roomForCells(futile.BaselineBytes))
	case futile.Signal == Latency || futile.Signal == CPU:
		return "one cell runs on one node, so look for a busy cell, slow application code or a slow bucket"
	case futile.Signal == Cells || futile.Signal == Shedding && in.IdleEvictionOff:
		return "set CELLD_IDLE_EVICT_S=300, because without it every cell ever touched stays resident"
	case futile.Signal == Pressure:
		return "look in the application for memory that does not depend on cells, or give each node more memory"
	case futile.Signal == Queueing:
		return "busy cells never leave their node, so raise CELLD_MAX_RESIDENT_CELLS or spread new cells at the load balancer"
	case futile.Node != nil && isPinned(futile.Node):
		return fmt.Sprintf("close some of the %s on %s, or give it more memory: celld cannot shed a cell that holds a WebSocket",
			words.Counted(futile.Node.State.WebSockets.Or(0), "WebSocket"), futile.Node.Name)
	}
	return "look on that node for one large cell, a leak, or a CELLD_MAX_RSS_MB that is too low"
}

// isPinned reports a node that cannot clear its latch, which takes shedding a
// fifth of its memory, because too many of its cells hold a socket.
func isPinned(node *poller.Node) bool {
	return float64(node.State.WebSockets.Or(0)) > headroomShare*float64(node.State.Occupied)
}

func emptySheddingRemedy(node *poller.Node) string {
	if hard, ok := node.State.HardBytes().Get(); ok && node.State.SheddingReason == "rss-hard" {
		return fmt.Sprintf("it uses %s with page cache, so give it more memory, and restart it", words.Bytes(hard))
	}
	used, ok := node.State.PressureBytes().Get()
	if !ok {
		return "raise CELLD_MAX_RSS_MB or its memory, and restart it"
	}
	return fmt.Sprintf("it uses %s when empty, so raise CELLD_MAX_RSS_MB to %d or more, with the memory for that, and restart it",
		words.Bytes(used), roomForCells(used))
}

// roomForCells is a threshold in MiB. A latch clears at 80% of it, and cells need room below that.
func roomForCells(emptyBytes uint64) uint64 { return (emptyBytes/mebibyte + 1) * 2 }
