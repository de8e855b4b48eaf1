package document

import (
	"bufio"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
)

// Terminal is where text is going.
type Terminal struct {
	Width int
	Color bool
}

// WriteText writes the document for a terminal. Code is never wrapped, so that it can be copied.
func (d *Document) WriteText(w io.Writer, terminal Terminal) error {
	t := textWriter{bufio.NewWriter(w), terminal}
	t.wrap("", d.Title, strong)
	t.wrap("", d.Lead, Quiet)
	for _, section := range d.Sections {
		if section.Title != "" {
			title, badge := Printable(section.Title), Printable(section.Badge.Text)
			rule := strings.Repeat("─", max(t.Width-runewidth.StringWidth(title+badge)-7, 2))
			t.line("")
			t.line(t.paint("── ", Quiet) + t.paint(title, strong) + t.paint(" "+rule+"── ", Quiet) + t.paint(badge, section.Badge.Tone))
		}
		for i, block := range section.Blocks {
			if _, unseen := block.(Figure); unseen {
				continue
			}
			if i == 0 || section.Blocks[i-1].Kind() != "heading" {
				t.line("")
			}
			t.block(block)
		}
	}
	return t.out.Flush()
}

const strong Tone = "strong"

type textWriter struct {
	out *bufio.Writer
	Terminal
}

// line leaves a failure for Flush to report.
func (t textWriter) line(text string) { _, _ = t.out.WriteString(strings.TrimRight(text, " ") + "\n") }

func (t textWriter) block(block Block) {
	switch b := block.(type) {
	case Heading:
		t.wrap("", string(b), strong)
	case Paragraph:
		t.wrap("", b.Text, b.Tone)
	case Code:
		t.wrap("", b.Label, Plain)
		for line := range strings.SplitSeq(strings.TrimRight(b.Text, "\n"), "\n") {
			t.line("    " + t.paint(Printable(line), Notice))
		}
	case Facts:
		var rows [][]Phrase
		for _, f := range b {
			rows = append(rows, []Phrase{Words(f.Label), {Text: f.Value, Tone: strong}, {Text: f.Note, Tone: Quiet}})
		}
		t.grid(make([]Column, 3), rows)
	case Table:
		head := make([]Phrase, len(b.Columns))
		for i, column := range b.Columns {
			head[i] = Phrase{Text: strings.ToUpper(column.Name), Tone: Quiet}
		}
		t.grid(b.Columns, append([][]Phrase{head}, b.Rows...))
	}
}

// grid aligns rows. The last column wraps beside the others or, with too little room there, goes under them.
func (t textWriter) grid(columns []Column, rows [][]Phrase) {
	const gutter, leastRoom = 2, 40
	last := len(columns) - 1
	widths := make([]int, len(columns))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], runewidth.StringWidth(Printable(cell.Text)))
		}
	}
	used := 0
	for _, width := range widths[:last] {
		used += width + gutter
	}
	beside := t.Width-used >= min(widths[last], leastRoom) || columns[last].Numeric
	for r, row := range rows {
		var line strings.Builder
		for i, cell := range row[:last] {
			fill := runewidth.FillRight
			if columns[i].Numeric {
				fill = runewidth.FillLeft
			}
			line.WriteString(t.paint(fill(Printable(cell.Text), widths[i]), cell.Tone) + strings.Repeat(" ", gutter))
		}
		switch cell := row[last]; {
		case columns[last].Numeric:
			t.line(line.String() + t.paint(runewidth.FillLeft(Printable(cell.Text), widths[last]), cell.Tone))
		case beside:
			lead := line.String()
			for _, part := range fold(Printable(cell.Text), t.Width-used) {
				t.line(lead + t.paint(part, cell.Tone))
				lead = strings.Repeat(" ", used)
			}
		default:
			t.line(line.String())
			if heading := r == 0 && columns[last].Name != ""; !heading {
				t.wrap("    ", cell.Text, cell.Tone)
			}
		}
	}
}

func (t textWriter) wrap(indent, text string, tone Tone) {
	if text == "" {
		return
	}
	for _, line := range fold(Printable(text), t.Width-len(indent)) {
		t.line(indent + t.paint(line, tone))
	}
}

// fold breaks text between words. It returns at least one line.
func fold(text string, width int) []string {
	lines := []string{""}
	used := 0
	for word := range strings.SplitSeq(text, " ") {
		size := runewidth.StringWidth(word)
		switch {
		case used == 0:
			lines[len(lines)-1], used = word, size
		case used+1+size > width:
			lines, used = append(lines, word), size
		default:
			lines[len(lines)-1] += " " + word
			used += 1 + size
		}
	}
	return lines
}

func (t textWriter) paint(text string, tone Tone) string {
	if !t.Color || tone == Plain || text == "" {
		return text
	}
	code := map[Tone]string{strong: "1", Quiet: "2", Good: "32", Notice: "36", Warn: "33", Bad: "1;31"}[tone]
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Printable spells out the characters that would move the cursor, end a line or reorder one.
func Printable(text string) string {
	acts := func(r rune) bool { return unicode.IsControl(r) || r > 0xff && unicode.Is(unicode.Bidi_Control, r) }
	if !strings.ContainsFunc(text, acts) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if acts(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
