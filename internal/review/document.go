package review

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/celld-exporter/celld-exporter/internal/document"
	"github.com/celld-exporter/celld-exporter/internal/layout"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Document lays the review out for people. Unless all is set, it lists only each fleet's latest recommendations.
func (r *Review) Document(all bool) *document.Document {
	const withYear = "Mon 2 Jan 2006 15:04 MST"
	d := &document.Document{
		Title:    "Fleet review",
		Lead:     fmt.Sprintf("%s to %s (%s)", r.From.Format(withYear), r.To.Format(withYear), span(r.To.Sub(r.From))),
		Sections: []document.Section{{Blocks: append(layout.Warnings(r.Warnings), r.summary()...)}},
	}
	for i := range r.Fleets {
		f := &r.Fleets[i]
		d.Sections = append(d.Sections, document.Section{
			Anchor: anchor(i), Title: f.ID().String(), Badge: f.verdict(),
			// A new part of a fleet's review is one more entry here.
			Blocks: slices.Concat(f.sizeBlocks(), f.loadBlocks(), f.chartBlocks(), f.findingBlocks(), f.adviceBlocks(all), f.planningBlocks()),
		})
	}
	return d
}

func anchor(i int) string { return "fleet-" + strconv.Itoa(i+1) }

func (r *Review) summary() []document.Block {
	if len(r.Fleets) == 0 {
		return []document.Block{document.Paragraph{Text: "There is no history of any fleet for this period."}}
	}
	table := document.Table{Columns: []document.Column{
		{Name: "Fleet"}, {Name: "Decision"}, {Name: "Nodes", Numeric: true}, {Name: "Standing", Numeric: true},
		{Name: "Peak cells", Numeric: true}, {Name: "Shed", Numeric: true}, {Name: "Coverage", Numeric: true},
	}}
	deciding := 0
	for i := range r.Fleets {
		f := &r.Fleets[i]
		if f.NeedsDecision() {
			deciding++
		}
		shed := document.Words(minutes(f.SheddingMinutes))
		if f.SheddingMinutes > 0 {
			shed.Tone = document.Bad
		}
		table.Rows = append(table.Rows, []document.Phrase{
			{Text: f.ID().String(), Link: "#" + anchor(i)}, f.verdict(), {Text: strconv.Itoa(f.Current)}, {Text: layout.Count(f.StandingSize)},
			{Text: layout.Count(f.Peak.ResidentCells)}, shed, {Text: percent(f.Coverage)},
		})
	}
	headline := "No fleet needs a decision."
	if deciding > 0 {
		headline = fmt.Sprintf("%d of %s %s a decision.", deciding, english.Plural(len(r.Fleets), "fleet", ""), english.PluralWord(deciding, "needs", "need"))
	}
	headline += " The standing size would have carried the period's peak at target."
	if r.unplanned {
		headline += fmt.Sprintf(" To see next week's plans, review up to %d fleets by name.", mostPlanned)
	}
	return []document.Block{document.Paragraph{Text: headline}, table}
}

func (f *Fleet) verdict() document.Phrase {
	phrase := map[Decision]document.Phrase{
		Grow:         {Text: "grow to " + layout.Count(f.Approve), Tone: document.Warn},
		RaiseMaximum: {Text: "raise the maximum", Tone: document.Warn},
		Shrink:       {Text: "shrink to " + layout.Count(f.Approve), Tone: document.Notice},
		Fix:          {Text: "see findings", Tone: document.Warn},
		Unknown:      {Text: "cannot say", Tone: document.Quiet},
		Keep:         {Text: "keep " + strconv.Itoa(f.Current), Tone: document.Good},
	}[f.Decision]
	if f.NeedsDecision() && f.urgent() {
		phrase.Text, phrase.Tone = phrase.Text+", urgent", document.Bad
	}
	return phrase
}

func (f *Fleet) sizeBlocks() []document.Block {
	blocks := []document.Block{document.Paragraph{Text: f.Reason}}
	size, ok := f.Approve.Get()
	if !ok {
		return blocks
	}
	if f.FirstStep != nil {
		first := fmt.Sprintf("Remove one node at a time, %s apart, starting with", span(f.settings.ScaleDown.Cooldown))
		return slices.Concat(blocks, layout.Change(first, f.FirstStep), layout.Change(fmt.Sprintf("Or, at a quiet hour, go from %d to %d at once", f.Current, size), f.Apply))
	}
	return append(blocks, layout.Change(fmt.Sprintf("To go from %d to %s", f.Current, nodes(size)), f.Apply)...)
}

func (f *Fleet) findingBlocks() []document.Block {
	var open []recommend.Finding
	var cleared []string
	for _, finding := range f.Findings {
		if finding.Open {
			open = append(open, recommend.Finding{Code: finding.Code, Severity: finding.Severity, Detail: finding.Detail, Remedy: finding.Remedy})
		} else if finding.Severity != recommend.Info {
			cleared = append(cleared, fmt.Sprintf("%s (last seen %s)", finding.Code, layout.Moment(finding.Until)))
		}
	}
	var blocks []document.Block
	if len(open) > 0 {
		blocks = append([]document.Block{document.Heading("Open findings")}, layout.Findings(open)...)
	}
	if len(cleared) > 0 {
		blocks = append(blocks, document.Paragraph{Text: "Findings that have cleared: " + strings.Join(cleared, ", ") + ".", Tone: document.Quiet})
	}
	return blocks
}
