package document

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// WriteMarkdown writes the document as CommonMark with GitHub's tables.
func (d *Document) WriteMarkdown(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "# %s\n\n%s\n", escape(d.Title), escape(d.Lead))
	for _, section := range d.Shown() {
		if section.Title != "" {
			fmt.Fprintf(out, "\n## %s\n", escape(strings.TrimSuffix(section.Title+": "+section.Badge.Text, ": ")))
		}
		for _, block := range section.Blocks {
			writeMarkdownBlock(out, block)
		}
	}
	return out.Flush()
}

func writeMarkdownBlock(out io.Writer, block Block) {
	switch b := block.(type) {
	case Heading:
		fmt.Fprintf(out, "\n### %s\n", escape(string(b)))
	case Phrase:
		fmt.Fprintf(out, "\n%s\n", escape(b.Text))
	case Code:
		fmt.Fprintf(out, "\n%s\n\n%s", escape(b.Label), fenced("", b.Language, b.Text))
	case Steps:
		for i, step := range b {
			number := fmt.Sprintf("%d. ", i+1)
			fmt.Fprintf(out, "\n%s%s\n", number, escape(step.Text))
			if command, ok := step.Command.Get(); ok {
				fmt.Fprint(out, "\n", fenced(strings.Repeat(" ", len(number)), "sh", command))
			}
		}
	case Facts:
		fmt.Fprintln(out)
		for _, f := range b {
			fmt.Fprintf(out, "- **%s:** %s\n", escape(f.Label), escape(strings.TrimSuffix(f.Value+"; "+f.Note, "; ")))
		}
	case Table:
		head, rule := "|", "|"
		for i, name := range b.Columns {
			head += " " + escape(name) + " |"
			if b.Numeric(i) {
				rule += "--:|"
			} else {
				rule += "---|"
			}
		}
		fmt.Fprintf(out, "\n%s\n%s\n", head, rule)
		for _, row := range b.Rows {
			for _, cell := range row {
				fmt.Fprintf(out, "| %s ", escape(strings.TrimSpace(cell.Text+" "+cell.More)))
			}
			fmt.Fprintln(out, "|")
		}
	}
}

// fenced returns a block of code, each of whose lines is indented.
func fenced(indent, language, code string) string {
	fence := "```"
	for strings.Contains(code, fence) {
		fence += "`"
	}
	block := fence + language + "\n" + strings.TrimRight(code, "\n") + "\n" + fence
	return indent + strings.ReplaceAll(block, "\n", "\n"+indent) + "\n"
}

var (
	// inline is what starts markup anywhere in a line, bare links and math included.
	inline = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#$@]|://")
	// opening is what starts a list at the head of one.
	opening = regexp.MustCompile(`^(\d*)([-+.)] )`)
)

func escape(text string) string {
	return opening.ReplaceAllString(inline.ReplaceAllString(printable(text), `\$0`), `$1\$2`)
}
