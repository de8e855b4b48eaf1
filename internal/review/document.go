package review

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Document lays the review out for people: the decisions, a table of all fleets, and then each fleet.
func (r *Review) Document(output Output) *document.Document {
	if r.WhatIf != nil {
		return r.whatIfDocument(output)
	}
	opening := slices.Concat(report.Warnings(r.Warnings), r.decisionBlocks(output))
	d := &document.Document{Title: "Fleet review", Lead: r.period(), Sections: []document.Section{{Blocks: opening}}}
	if output.Decisions {
		return d
	}
	if len(r.Fleets) > 1 {
		d.Sections = append(d.Sections, document.Section{Title: "All fleets", Blocks: r.overviewBlocks(output)})
	}
	for i := range r.Fleets {
		if f := &r.Fleets[i]; f.detailed {
			d.Sections = append(d.Sections, document.Section{
				Anchor: f.Anchor(), Title: f.title(), Badge: f.badge(),
				// A new part of a fleet's review is one more entry here.
				Blocks: slices.Concat(f.stepBlocks(), f.loadBlocks(), f.chartBlocks(), f.findingBlocks(), f.adviceBlocks(output.All), f.scheduleBlocks(), f.planningBlocks()),
			})
		}
	}
	return d
}

func (r *Review) period() string {
	const withYear = "Mon 2 Jan 2006 15:04 MST"
	return fmt.Sprintf("%s to %s (%s)", r.From.Format(withYear), r.To.Format(withYear), span(r.To.Sub(r.From)))
}

// Anchor is that of the fleet's section. It stays the same from week to week.
func (f *Fleet) Anchor() string { return "fleet-" + url.QueryEscape(f.title()) }

// name is a fleet's name in a table. It leads to the fleet's section or, on a page that has none, to a page that does.
func (r *Review) name(i int, output Output) document.Phrase {
	f := &r.Fleets[i]
	name := document.Words(f.title())
	if f.detailed && !output.Decisions {
		name.Link = "#" + f.Anchor()
	} else if output.Served {
		name.Link = "./review?" + r.query(f).Encode()
	}
	return name
}

func (r *Review) overviewBlocks(output Output) []document.Block {
	table := document.Table{Columns: []document.Column{
		{Name: "Fleet"}, {Name: "Decision"}, {Name: "Nodes", Numeric: true}, {Name: "Standing", Numeric: true},
		{Name: "Peak cells", Numeric: true}, {Name: "Shed", Numeric: true}, {Name: "Coverage", Numeric: true},
	}}
	for i := range r.Fleets {
		f := &r.Fleets[i]
		shed := document.Words(f.ifSeen(minutes(f.SheddingMinutes)))
		if f.SheddingMinutes > 0 {
			shed.Tone = document.Bad
		}
		standing := report.Count(f.StandingSize)
		if f.StandingAtMost {
			standing = "at most " + standing
		}
		table.Rows = append(table.Rows, []document.Phrase{
			r.name(i, output), f.badge(), {Text: report.Count(f.size())}, {Text: standing},
			{Text: report.Count(f.Peak.ResidentCells)}, shed, {Text: percent(f.Coverage)},
		})
	}
	var note sentences
	note.add("Standing is the fixed size that would have carried the period's peak. A decision goes above it when live advice does. " +
		"Coverage is the share of the period for which every node was seen.")
	if !r.Fleets[len(r.Fleets)-1].detailed {
		note.add("Only the first %d fleets are set out below. Choose a name to see any other.", r.request.MostDetailed.Or(0))
	}
	if r.request.Plans && len(r.Fleets) > mostPlanned {
		note.add("To see plans and compare strategies, review up to %d fleets by name.", mostPlanned)
	}
	return []document.Block{table, document.Paragraph{Text: note.String(), Tone: document.Quiet}}
}

// size is the fleet's size at its last poll.
func (f *Fleet) size() poller.Optional[int] {
	if f.CurrentKnown {
		return poller.Known(f.Current)
	}
	return poller.Optional[int]{}
}

// seen reports whether any node answered in the period. If none did, a total of 0 means nothing.
func (f *Fleet) seen() bool { return f.Peak.ResidentCells.IsKnown() }

func (f *Fleet) ifSeen(figure string) string {
	if f.seen() {
		return figure
	}
	return report.Unknown
}

func (f *Fleet) badge() document.Phrase {
	phrase := map[Decision]document.Phrase{
		Grow:            {Text: "grow to " + report.Count(f.Approve), Tone: document.Warn},
		RaiseMaximum:    {Text: "raise the maximum", Tone: document.Warn},
		ApproveSchedule: {Text: "new schedule", Tone: document.Notice},
		Shrink:          {Text: "shrink to " + report.Count(f.Approve), Tone: document.Notice},
		Fix:             {Text: "fix a fault", Tone: document.Warn},
		Unknown:         {Text: "cannot say", Tone: document.Quiet},
		Keep:            {Text: "keep " + strconv.Itoa(f.Current), Tone: document.Good},
	}[f.Decision]
	if f.Urgent {
		phrase.Text, phrase.Tone = phrase.Text+", urgent", document.Bad
	}
	return phrase
}

func (f *Fleet) stepBlocks() []document.Block {
	blocks := append([]document.Block{document.Heading(f.Headline), document.Paragraph{Text: f.Reason}}, report.Steps(f.Steps)...)
	if change := f.nextChange(); change != nil && change.ManagedBy.IsKnown() && change.Patch.IsKnown() {
		label := fmt.Sprintf("The patch for Git, for %s:", nodes(change.To))
		blocks = append(blocks, document.Code{Label: label, Language: "yaml", Text: change.Patch.Or("")})
	}
	return blocks
}

func (f *Fleet) findingBlocks() []document.Block {
	var open []recommend.Finding
	var cleared []string
	for _, finding := range f.Findings {
		if finding.Open {
			open = append(open, recommend.Finding{Code: finding.Code, Severity: finding.Severity, Detail: finding.Detail, Remedy: finding.Remedy, Command: finding.Command})
		} else if finding.Severity != recommend.Info {
			cleared = append(cleared, fmt.Sprintf("%s (last seen %s)", finding.Code, report.Moment(finding.Until)))
		}
	}
	var blocks []document.Block
	if len(open) > 0 {
		blocks = append([]document.Block{document.Heading("Open findings")}, report.Findings(open)...)
	}
	if len(cleared) > 0 {
		blocks = append(blocks, document.Paragraph{Text: "Findings that are no longer open: " + strings.Join(cleared, ", ") + ".", Tone: document.Quiet})
	}
	return blocks
}
