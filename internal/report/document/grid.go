package document

import (
	"strings"

	"github.com/mattn/go-runewidth"
)

// grid aligns rows. A last cell that does not fit wraps beside the others or, with too little room there, goes under them.
func (t *textWriter) grid(columns []Column, rows [][]Phrase) {
	const leastRoom = 40
	last := len(columns) - 1
	widths, used := t.columnWidths(columns, rows)
	for r, row := range rows {
		var line strings.Builder
		for i, cell := range row[:last] {
			line.WriteString(t.cell(cell, columns[i], widths[i]) + strings.Repeat(" ", gutter))
		}
		cell, lead := row[last], line.String()
		switch text, more, room := printable(cell.Text), printable(cell.More), t.Width-used; {
		case columns[last].Numeric:
			t.line(lead + t.cell(cell, columns[last], widths[last]))
		case room >= min(runewidth.StringWidth(text+more), leastRoom):
			parts := fold(text, room)
			if more != "" {
				parts = append(parts, fold(more, room)...)
			}
			for _, part := range parts {
				t.line(lead + t.paint(part, cell.Tone))
				lead = strings.Repeat(" ", used)
			}
		default:
			t.line(lead)
			if heading := r == 0 && columns[last].Name != ""; !heading {
				t.wrap("    ", cell.Text, cell.Tone)
				t.wrap("    ", cell.More, cell.Tone)
			}
		}
	}
}

const gutter = 2

// columnWidths also returns where the last column starts. A table that is too wide takes room from its first column.
func (t *textWriter) columnWidths(columns []Column, rows [][]Phrase) (widths []int, used int) {
	const leastFirst, shortPhrase = 24, 12
	last := len(columns) - 1
	widths = make([]int, len(columns))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], runewidth.StringWidth(printable(cell.Text)))
		}
	}
	for _, width := range widths[:last] {
		used += width + gutter
	}
	taken := max(min(used+min(widths[last], shortPhrase)-t.Width, widths[0]-leastFirst), 0)
	widths[0] -= taken
	return widths, used - taken
}

// cell fills a width. The end of a name tells it from its neighbours, so one that is too long loses its start.
func (t *textWriter) cell(cell Phrase, column Column, width int) string {
	const cut = "..."
	text, fill := printable(cell.Text), runewidth.FillRight
	if excess := runewidth.StringWidth(text) - width; excess > 0 {
		text = runewidth.TruncateLeft(text, excess+len(cut), cut)
	}
	if column.Numeric {
		fill = runewidth.FillLeft
	}
	return t.paint(fill(text, width), cell.Tone)
}
