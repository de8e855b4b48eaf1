package review

import (
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
)

// whatIfDocument has answers only, so that nothing in it can be mistaken for something to run.
func (r *Review) whatIfDocument(output Output) *document.Document {
	opening := append(report.Warnings(r.Warnings), document.Paragraph{Tone: document.Notice,
		Text: "This is a what-if, and not advice. It shows what the period would have needed with " + r.WhatIf.String() + "."})
	if len(r.Fleets) == 0 || len(r.Unmatched) > 0 {
		opening = append(opening, document.Paragraph{Text: r.noHistory()})
	}
	d := &document.Document{Title: "What if", Lead: r.period(), Sections: []document.Section{{Blocks: opening}}}
	if len(r.Fleets) == 0 {
		return d
	}

	table := r.costTable(len(r.Fleets), "Would need", output, func(f *Fleet) document.Phrase { return f.WhatIf.phrase() })
	table.Columns = append([]document.Column{table.Columns[0], {Name: "Nodes now", Numeric: true}}, table.Columns[1:]...)
	var omitted omissions
	for i, row := range table.Rows {
		f := &r.Fleets[i]
		row[0].Link = ""
		if !output.Decisions {
			row[0].Link = "#" + f.Anchor()
			d.Sections = append(d.Sections, document.Section{
				Anchor: f.Anchor(), Title: f.title(), Badge: f.WhatIf.phrase(), Blocks: []document.Block{document.Paragraph{Text: f.WhatIf.Reason}},
			})
		}
		table.Rows[i] = append([]document.Phrase{row[0], {Text: report.Count(f.size())}}, row[1:]...)
		switch {
		case !f.WhatIf.Nodes.IsKnown():
			omitted.unanswered++
		case !f.entry.Profile.CostPerNodeHour.IsKnown():
			omitted.unpriced++
		case !f.WhatIf.CostChangePerMonth.IsKnown():
			omitted.incomparable++
		}
	}
	d.Sections[0].Blocks = append(opening, table, document.Paragraph{Text: r.totalCost(omitted)})
	return d
}

func (a *Answer) phrase() document.Phrase {
	phrase := document.Words(a.Headline)
	if size, ok := a.Nodes.Get(); !ok {
		phrase.Tone = document.Quiet
	} else if size > a.Maximum.Or(size) {
		phrase.Tone = document.Warn
	}
	return phrase
}
