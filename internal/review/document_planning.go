package review

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/internal/document"
	"github.com/celld-exporter/celld-exporter/internal/layout"
)

func (f *Fleet) planningBlocks() []document.Block {
	p := f.Planning
	if p == nil {
		return nil
	}
	blocks := []document.Block{document.Heading("Planning ahead"), document.Paragraph{Text: p.Summary}}
	if p.Changes == nil {
		return blocks
	} else if len(p.Changes) == 0 {
		return append(blocks, document.Paragraph{Text: "The plan for the next week has no change."})
	}
	table := document.Table{Columns: []document.Column{{Name: "Planned for"}, {Name: "Nodes"}, {Name: "To carry"}}}
	for _, c := range p.Changes {
		table.Rows = append(table.Rows, []document.Phrase{
			{Text: layout.Moment(c.At)}, {Text: fmt.Sprintf("%d to %d", c.From, c.To)}, {Text: c.Expected + " at " + layout.Moment(c.PeakAt)},
		})
	}
	return append(blocks, table)
}
