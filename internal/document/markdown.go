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
	for _, section := range d.Sections {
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
	case Paragraph:
		fmt.Fprintf(out, "\n%s\n", escape(b.Text))
	case Code:
		fence := "```"
		for strings.Contains(b.Text, fence) {
			fence += "`"
		}
		fmt.Fprintf(out, "\n%s\n\n%s%s\n%s\n%s\n", escape(b.Label), fence, b.Language, strings.TrimRight(b.Text, "\n"), fence)
	case Facts:
		fmt.Fprintln(out)
		for _, f := range b {
			fmt.Fprintf(out, "- **%s:** %s\n", escape(f.Label), escape(strings.TrimSuffix(f.Value+"; "+f.Note, "; ")))
		}
	case Table:
		head, rule := "|", "|"
		for _, column := range b.Columns {
			head += " " + escape(column.Name) + " |"
			if column.Numeric {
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

var (
	// inline is what starts markup anywhere in a line, bare links and math included.
	inline = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#$@]|://")
	// opening is what starts a list at the head of one.
	opening = regexp.MustCompile(`^(\d*)([-+.)] )`)
)

func escape(text string) string {
	return opening.ReplaceAllString(inline.ReplaceAllString(printable(text), `\$0`), `$1\$2`)
}
