package status

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"

	"github.com/celld-exporter/celld-exporter/internal/document"
	"github.com/celld-exporter/celld-exporter/internal/web"
	"github.com/celld-exporter/celld-exporter/poller"
)

const unknown = "-"

func (s *screen) nodes(nodes []web.Node) {
	if len(nodes) == 0 {
		return
	}
	rows := [][]string{{"NODE", "STATE", "CELLS", "OF CAP", "MEMORY", "OF THRESHOLD", "WAITING", "SOCKETS"}}
	tones := []style{dim}
	for i := range nodes {
		condition, tone := condition(&nodes[i])
		rows, tones = append(rows, append([]string{document.Printable(nodes[i].Name), condition}, figures(&nodes[i])...)), append(tones, tone)
	}
	widths := columnWidths(rows)
	s.line("")
	for i, row := range rows {
		// The end of a name tells nodes apart, so a long one loses its start.
		if excess := runewidth.StringWidth(row[0]) - widths[0]; excess > 0 {
			row[0] = runewidth.TruncateLeft(row[0], excess+3, "...")
		}
		for column := range row {
			if column < 2 {
				row[column] = runewidth.FillRight(row[column], widths[column])
			} else {
				row[column] = runewidth.FillLeft(row[column], widths[column])
			}
		}
		s.line(s.paint(tones[i], runewidth.Truncate("  "+strings.Join(row, "  "), width, "")))
	}
	for _, node := range nodes {
		if node.Failure != nil {
			s.paragraph(plain, "  ! ", node.Name+": "+node.Failure.Detail)
		}
	}
}

// columnWidths fits the table to the screen at the cost of its first column.
func columnWidths(rows [][]string) []int {
	widths, total := make([]int, len(rows[0])), 0
	for column := range widths {
		for _, row := range rows {
			widths[column] = max(widths[column], runewidth.StringWidth(row[column]))
		}
		total += 2 + widths[column]
	}
	widths[0] = max(widths[0]-max(total-width, 0), len("NODE"))
	return widths
}

func condition(n *web.Node) (string, style) {
	switch {
	case n.Failure != nil:
		return document.Printable(string(n.Failure.Cause)), red
	case n.State == nil:
		return unknown, red
	case n.State.Shedding.Is(true):
		return "shedding", red
	case n.State.Draining.Is(true):
		return "draining", yellow
	case n.Ready.Is(false):
		return "unready", yellow
	case n.State.Headroom.Is(false):
		return "no headroom", yellow
	}
	return "ok", plain
}

func figures(n *web.Node) []string {
	if n.State == nil {
		return []string{unknown, unknown, unknown, unknown, unknown, unknown}
	}
	cells, pressure, memory := poller.Known(n.State.Occupied), n.State.PressureBytes(), unknown
	if bytes, ok := pressure.Get(); ok {
		memory = humanize.IBytes(bytes)
	}
	return []string{
		figure(cells), share(cells, n.Limits.MaxResidentCells), memory, share(pressure, n.Limits.Threshold()),
		figure(n.State.CapacityWaiting), figure(n.State.WebSockets),
	}
}

func figure(n poller.Optional[uint64]) string {
	if !n.IsKnown() {
		return unknown
	}
	return humanize.Comma(int64(min(n.Or(0), math.MaxInt64)))
}

func share(n, limit poller.Optional[uint64]) string {
	if !n.IsKnown() || limit.Or(0) == 0 {
		return unknown
	}
	return fmt.Sprintf("%.0f%%", 100*float64(n.Or(0))/float64(limit.Or(0)))
}
