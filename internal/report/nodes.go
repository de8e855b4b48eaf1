package report

import (
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
)

// Nodes lists nodes with their load and condition.
func Nodes(nodes []fleet.Node) []document.Block {
	if len(nodes) == 0 {
		return []document.Block{document.Paragraph{Text: "No node is listed.", Tone: document.Quiet}}
	}
	table := document.Table{Columns: []document.Column{
		{Name: "Node"}, {Name: "Cells", Numeric: true}, {Name: "Of cap", Numeric: true}, {Name: "Memory", Numeric: true},
		{Name: "Of threshold", Numeric: true}, {Name: "Waiting", Numeric: true}, {Name: "Sockets", Numeric: true}, {Name: "State"},
	}}
	for i := range nodes {
		node := &nodes[i]
		var cells, memory, waiting, sockets poller.Optional[uint64]
		if state := node.State; state != nil {
			cells, memory, waiting, sockets = poller.Known(state.Occupied), state.PressureBytes(), state.CapacityWaiting, state.WebSockets
		}
		table.Rows = append(table.Rows, []document.Phrase{
			{Text: node.Name}, {Text: Count(cells)}, {Text: Share(cells, node.Limits.MaxResidentCells, 1)},
			{Text: Bytes(memory)}, {Text: Share(memory, node.Limits.Threshold(), 1)},
			{Text: Count(waiting)}, {Text: Count(sockets)}, nodeState(node),
		})
	}
	return []document.Block{table}
}

// shedding puts celld's reason in words, where it is one that we know.
func shedding(reason string) string {
	switch reason {
	case "":
		return "shedding"
	case "memory", "rss":
		return "shedding: memory is full"
	case "rss-hard":
		return "shedding: at the hard limit"
	case "resident_cells":
		return "shedding: at the cell cap"
	}
	return "shedding: " + reason
}

// nodeState names the worst that is true of a node. It is "ok" only if the node could take another cell.
func nodeState(node *fleet.Node) document.Phrase {
	state := node.State
	if node.Failure != nil {
		return document.Phrase{Text: "poll failed: " + node.Failure.Detail, Tone: document.Bad}
	} else if state == nil {
		return document.Phrase{Text: Unknown, Tone: document.Bad}
	}
	reached := func(used uint64, limit poller.Optional[uint64]) bool { return limit.Or(0) > 0 && used >= limit.Or(0) }
	atCap := reached(state.Occupied, node.Limits.MaxResidentCells)
	switch waiting := state.CapacityWaiting.Or(0); {
	case state.Shedding.Is(true):
		return document.Phrase{Text: shedding(state.SheddingReason), Tone: document.Bad}
	case state.Draining.Is(true):
		return document.Phrase{Text: "draining", Tone: document.Warn}
	case waiting > 0:
		return document.Phrase{Text: "full: " + words.Counted(waiting, "cell") + " waiting for room", Tone: document.Bad}
	case node.Ready.Is(false):
		return document.Phrase{Text: "unready", Tone: document.Warn}
	case atCap:
		return document.Phrase{Text: "at its cell cap", Tone: document.Warn}
	case state.Headroom.Is(false), reached(state.PressureBytes().Or(0), node.Limits.Threshold()):
		return document.Phrase{Text: "low on memory", Tone: document.Warn}
	}
	return document.Phrase{Text: "ok", Tone: document.Good}
}
