package report

import (
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
	"github.com/celld-exporter/celld-exporter/poller"
)

// Nodes lists nodes with their load and condition.
func Nodes(nodes []api.Node) []document.Block {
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
			{Text: Count(waiting)}, {Text: Count(sockets)}, condition(node),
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

func condition(node *api.Node) document.Phrase {
	switch state := node.State; {
	case node.Failure != nil:
		return document.Phrase{Text: "poll failed: " + node.Failure.Detail, Tone: document.Bad}
	case state == nil:
		return document.Phrase{Text: Unknown, Tone: document.Bad}
	case state.Shedding.Is(true):
		return document.Phrase{Text: shedding(state.SheddingReason), Tone: document.Bad}
	case state.Draining.Is(true):
		return document.Phrase{Text: "draining", Tone: document.Warn}
	case node.Ready.Is(false):
		return document.Phrase{Text: "unready", Tone: document.Warn}
	case state.Headroom.Is(false):
		return document.Phrase{Text: "low on memory", Tone: document.Warn}
	}
	return document.Phrase{Text: "ok", Tone: document.Good}
}
