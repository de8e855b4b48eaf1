package document

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"
)

// Terminal is where text is going.
type Terminal struct {
	Width int
	Color bool
}

// WriteText writes the document for a terminal. Code is never wrapped, so that it can be copied.
func (d *Document) WriteText(w io.Writer, terminal Terminal) error {
	t := &textWriter{Terminal: terminal, out: bufio.NewWriter(w)}
	t.wrap("", d.Title, strong)
	t.wrap("", d.Lead, Quiet)
	for _, section := range d.Shown() {
		headed := false
		if section.Title != "" {
			t.gap()
			t.title(section.Title, section.Badge)
		}
		for _, block := range section.Blocks {
			switch block.(type) {
			case Figure, Form, Prose:
				continue
			}
			if !headed && !section.Compact {
				t.gap()
			}
			t.block(block)
			_, headed = block.(Heading)
		}
	}
	return t.out.Flush()
}

const strong Tone = "strong"

type textWriter struct {
	Terminal
	out   *bufio.Writer
	begun bool
}

func (t *textWriter) line(text string) {
	t.begun = true
	_, _ = t.out.WriteString(strings.TrimRight(text, " ") + "\n") // Flush reports a failure.
}

func (t *textWriter) gap() {
	if t.begun {
		t.line("")
	}
}

func (t *textWriter) title(title string, badge Phrase) {
	const lead = "── "
	title, text := printable(title), printable(badge.Text)
	if text != "" {
		title += ": "
	}
	room := t.Width - runewidth.StringWidth(lead+title+text+" ")
	if room < 0 {
		t.wrap("", lead+title+text, strong)
		return
	}
	t.line(t.paint(lead, Quiet) + t.paint(title, strong) + t.paint(text, badge.Tone) + " " + t.paint(strings.Repeat("─", room), Quiet))
}

func (t *textWriter) block(block Block) {
	switch b := block.(type) {
	case Heading:
		t.wrap("", string(b), strong)
	case Phrase:
		t.wrap("", b.Text, b.Tone)
	case Code:
		// A command keeps a line of its own, so that a triple click selects it and nothing else.
		line := b.Label + " " + b.Text
		if b.Language != "sh" && !strings.Contains(line, "\n") && runewidth.StringWidth(line) <= t.Width {
			t.line(printable(b.Label) + " " + t.paint(printable(b.Text), Notice))
			return
		}
		t.wrap("", b.Label, Plain)
		t.code("    ", b.Text)
	case Steps:
		for i, step := range b {
			t.wrap(fmt.Sprintf("%3d. ", i+1), step.Text, Plain)
			t.code("       ", step.Command.Or(""))
		}
	case Facts:
		var table Table
		for _, f := range b {
			table.Rows = append(table.Rows, []Phrase{{Text: f.Label}, strong.Say(f.Value), Quiet.Say(f.Note)})
		}
		t.grid(table)
	case Table:
		var head []Phrase
		for _, name := range b.Columns {
			head = append(head, Quiet.Say(strings.ToUpper(name)))
		}
		b.Rows = append([][]Phrase{head}, b.Rows...)
		t.grid(b)
	}
}

func (t *textWriter) code(indent, text string) {
	for line := range strings.Lines(text) {
		t.line(indent + t.paint(printable(strings.TrimSuffix(line, "\n")), Notice))
	}
}

// wrap starts the first line with lead, and indents the rest as far.
func (t *textWriter) wrap(lead, text string, tone Tone) {
	if text == "" {
		return
	}
	for _, line := range fold(printable(text), t.Width-len(lead)) {
		t.line(lead + t.paint(line, tone))
		lead = strings.Repeat(" ", len(lead))
	}
}

// fold breaks text between words, and within one that is wider than a line. It returns at least one line.
func fold(text string, width int) []string {
	lines := []string{""}
	used := 0
	for word := range strings.SplitSeq(text, " ") {
		if len(word) > width { // Most words are spared the cost of measuring twice.
			word = runewidth.Wrap(word, max(width, 2))
		}
		for piece := range strings.SplitSeq(word, "\n") {
			size := runewidth.StringWidth(piece)
			switch {
			case used == 0:
				lines[len(lines)-1], used = piece, size
			case used+1+size > width:
				lines, used = append(lines, piece), size
			default:
				lines[len(lines)-1] += " " + piece
				used += 1 + size
			}
		}
	}
	return lines
}

func (t *textWriter) paint(text string, tone Tone) string {
	if !t.Color || tone == Plain || text == "" {
		return text
	}
	code := map[Tone]string{strong: "1", Quiet: "2", Good: "32", Notice: "36", Warn: "33", Bad: "1;31"}[tone]
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// grid aligns rows. A last cell that does not fit wraps beside the others or, with too little room there, goes under them.
func (t *textWriter) grid(table Table) {
	const leastRoom = 40
	widths, used := t.columnWidths(table.Rows)
	for r, row := range table.Rows {
		last, lead := len(row)-1, ""
		for i, cell := range row[:last] {
			lead += t.cell(cell, table.Numeric(i), widths[i]) + strings.Repeat(" ", gutter)
		}
		cell := row[last]
		switch text, more, room := printable(cell.Text), printable(cell.More), t.Width-used; {
		case table.Numeric(last):
			t.line(lead + t.cell(cell, true, widths[last]))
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
			if heading := r == 0 && table.Columns != nil; !heading {
				t.wrap("    ", cell.Text, cell.Tone)
				t.wrap("    ", cell.More, cell.Tone)
			}
		}
	}
}

const gutter = 2

// columnWidths also returns where the last column starts. A table that is too wide takes room from its first column.
func (t *textWriter) columnWidths(rows [][]Phrase) (widths []int, used int) {
	const leastFirst, shortPhrase = 24, 12
	widths = make([]int, len(rows[0]))
	last := len(widths) - 1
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
func (t *textWriter) cell(cell Phrase, numeric bool, width int) string {
	const cut = "..."
	text, fill := printable(cell.Text), runewidth.FillRight
	if excess := runewidth.StringWidth(text) - width; excess > 0 {
		text = runewidth.TruncateLeft(text, excess+len(cut), cut)
	}
	if numeric {
		fill = runewidth.FillLeft
	}
	return t.paint(fill(text, width), cell.Tone)
}

// steering matches the characters that would move the cursor, end a line or reorder one.
var steering = regexp.MustCompile(`[\p{Cc}\x{61c}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2066}-\x{2069}]`)

// printable spells those out.
func printable(text string) string {
	return steering.ReplaceAllStringFunc(text, func(char string) string { return strings.Trim(strconv.QuoteToASCII(char), `"`) })
}
