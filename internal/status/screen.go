package status

import (
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/celld-exporter/celld-exporter/internal/document"
)

const width = 100

// style is an ANSI escape sequence.
type style string

const (
	plain  style = ""
	bold   style = "\x1b[1m"
	dim    style = "\x1b[2m"
	red    style = "\x1b[31m"
	yellow style = "\x1b[33m"
	cyan   style = "\x1b[36m"
)

// screen lays out text for a terminal.
type screen struct {
	strings.Builder
	colour bool
}

func (s *screen) line(text string) { s.WriteString(text + "\n") }

func (s *screen) paint(tone style, text string) string {
	if !s.colour || tone == plain {
		return text
	}
	return string(tone) + text + "\x1b[0m"
}

// paragraph wraps text after a label, and indents the other lines to match.
func (s *screen) paragraph(tone style, label, text string) {
	room, line := width-len(label), ""
	flush := func() {
		s.line(s.paint(tone, label+line))
		label, line = strings.Repeat(" ", len(label)), ""
	}
	for word := range strings.SplitSeq(document.Printable(text), " ") {
		for piece := range strings.SplitSeq(runewidth.Wrap(word, room), "\n") {
			if line != "" && runewidth.StringWidth(line)+1+runewidth.StringWidth(piece) > room {
				flush()
			}
			line = strings.TrimPrefix(line+" "+piece, " ")
		}
	}
	flush()
}

// verbatim writes text that is to be copied, unwrapped.
func (s *screen) verbatim(label, text string) {
	for line := range strings.Lines(text) {
		s.line(label + document.Printable(strings.TrimSuffix(line, "\n")))
		label = strings.Repeat(" ", len(label))
	}
}
