package review

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// planningBlocks show the plan only to a fleet that follows it. Any other gets a line if it would clearly do better to.
func (f *Fleet) planningBlocks() []document.Block {
	p := f.Planning
	if p == nil {
		return nil
	}
	if strategy := f.entry.Settings().Strategy; strategy == recommend.Reactive && p.clearlyBetter() && (f.Schedule == nil || !f.Schedule.Offered) {
		return []document.Block{document.Paragraph{Text: fmt.Sprintf(
			"Try strategy: planned. It would have asked for %.0f changes a week in place of %.0f, with no more overload.", p.Planned.Asks, p.Reactive.Asks)}}
	} else if strategy != recommend.Planned {
		return nil
	}

	blocks := []document.Block{document.Heading("Next week's plan")}
	if len(p.Changes) > 0 {
		table := document.Table{Columns: []document.Column{{Name: "Planned for"}, {Name: "Nodes"}, {Name: "To carry"}}}
		for _, c := range p.Changes {
			table.Rows = append(table.Rows, []document.Phrase{
				{Text: report.Moment(c.At)}, {Text: fmt.Sprintf("%d → %d", c.From, c.To)}, {Text: c.Expected + " on " + report.Moment(c.PeakAt)},
			})
		}
		blocks = append(blocks, document.Paragraph{Text: "There is nothing to approve here today: live advice asks for each change when it is due. " +
			"The decision above is for a size that lasts the whole week, while the plan follows the forecast and the calendar."}, table)
	} else if p.Changes != nil {
		blocks = append(blocks, document.Paragraph{Text: fmt.Sprintf("The plan stays at %s all week.", nodes(max(f.Current, f.floor)))})
	}
	if p.Changes != nil && f.floor > 0 {
		blocks = append(blocks, document.Paragraph{Text: fmt.Sprintf("No size below %d is shown, because nothing shows yet that a removal is safe.", f.floor)})
	}
	return append(blocks, document.Paragraph{Text: p.Summary, Tone: document.Quiet})
}
