package findings

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// nodesWillNotHelp reports a need that the policy has stopped adding nodes for.
func nodesWillNotHelp(f *fleet, _ suspicion) Finding {
	if f.Futile == nil {
		return Finding{}
	}
	found := Finding{Severity: Warning, Detail: words.Sentences(f.Futile.Detail, "more nodes will not help, because "+f.WhyFutile()), Fix: f.insteadOfNodes()}
	if f.Futile.Node != nil {
		found.Nodes = []string{f.Futile.Node.Name}
	}
	if f.Futile.Harmful {
		found.Severity = Critical
	}
	return found
}

// WhyFutile is a clause that says how it is known that more nodes will not help. Futile must be set.
func (in *Input) WhyFutile() string {
	switch in.Futile.Cause {
	case ShedsEmpty:
		if used, known := in.Futile.Node.State.PressureBytes().Get(); known {
			return "node " + in.Futile.Node.Name + " is full with no cells: it uses " + words.Bytes(used) + " when empty"
		}
		return "node " + in.Futile.Node.Name + " is full with no cells"
	case HighBaseline:
		return "a node uses " + words.Bytes(in.Futile.BaselineBytes) + " with no cells, and so would a new one"
	case UnevenCap:
		return "without idle eviction, a cap that is not a multiple of 32 makes busy cells evict each other at any load"
	}
	return "the last two additions made no difference"
}

func (f *fleet) insteadOfNodes() Fix {
	switch futile := f.Futile; {
	case futile.Cause == ShedsEmpty:
		return f.roomForEmpty(futile.Node)
	case futile.Cause == HighBaseline:
		return f.roomAbove(&f.Nodes[0], futile.BaselineBytes)
	case futile.Signal == Latency || futile.Signal == CPU:
		return advise("look for one busy cell, slow application code or a slow bucket", "one cell runs on one node, however many there are")
	case futile.Signal == Cells || futile.Signal == Thrashing || futile.Signal == Shedding && f.IdleEviction.Is(false):
		return Fix{Advice: "Let idle cells leave memory.", Options: []Option{evictIdleCells()}, Otherwise: withoutIdleEviction}
	case futile.Signal == Pressure:
		return advise("look in the application for memory that does not depend on cells", "or give each node more memory")
	case futile.Signal == Queueing:
		fix := advise("spread new cells evenly at the load balancer, because busy cells never leave their node")
		if limit := f.CellCap.Or(0); limit > 0 && f.usableCap(limit+limit/4+isolateCells) > limit {
			fix.Options = []Option{set(CellCap, f.usableCap(limit+limit/4+isolateCells)).provided("if memory allows")}
		}
		return fix
	case futile.Node != nil && roster.IsPinned(futile.Node.State):
		return Fix{Advice: closeSockets(futile.Node) + " Or give each node more memory."}
	}
	return advise("look on that node for one large cell, a leak, or a memory threshold that is too low")
}

func closeSockets(node *poller.Node) string {
	return fmt.Sprintf("Close some of the %s on node %s, because celld cannot shed a cell that holds a WebSocket.",
		words.Counted(node.State.WebSockets.Or(0), "WebSocket"), node.Name)
}

func (f *fleet) roomForEmpty(node *poller.Node) Fix {
	if hard, ok := node.State.HardBytes().Get(); ok && node.State.SheddingReason == "rss-hard" {
		return Fix{Options: []Option{f.moreMemory(node, roundedUp(2*float64(hard)))}, Otherwise: shrinkBaseline}
	}
	if used, ok := node.State.PressureBytes().Get(); ok {
		return f.roomAbove(node, used)
	}
	return advise("give each node more memory, and a higher memory threshold")
}

const shrinkBaseline = "Make the application use less memory when it holds no cell."

// roomAbove doubles what an empty node uses. A latch clears at 80% of the threshold, and cells need room below that.
func (f *fleet) roomAbove(node *poller.Node, emptyBytes uint64) Fix {
	return Fix{Options: []Option{f.higherThreshold(node, (emptyBytes/mebibyte+1)*2)}, Otherwise: shrinkBaseline}
}
