package report

import (
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Document lays the review out for people: the decisions, the changes of size, and a line for the other fleets.
// Each fleet's figures come only on request, except that HTML has them folded away.
func (r *Review) Document() *document.Document {
	opening := Warnings(r.Warnings)
	if err := r.Missing(); err != nil {
		opening = append(opening, document.Paragraph{Text: words.Sentences(err.Error()), Tone: document.Bad})
	}
	if r.WhatIf != nil {
		return r.whatIfDocument(opening)
	}
	groups := r.decisionGroups()
	if len(r.Fleets) > 0 || r.Missing() == nil {
		opening = append(opening, document.Paragraph{Text: r.tally()})
	}
	if len(groups) > 1 || len(groups) == 1 && r.options.Decisions {
		opening = append(opening, r.decisionTable(groups))
	}
	d := &document.Document{Title: "Fleet review", Lead: r.period(), Sections: []document.Section{{Blocks: append(opening, paragraphs(r.total())...)}}}
	switch {
	case r.options.Decisions || len(r.Fleets) == 0:
	case r.whole && r.Fleets[0].Detailed():
		d.Sections = slices.Concat(d.Sections, r.overviewSection(), r.fleetSections(), r.changesSection())
	default:
		for _, group := range groups {
			d.Sections = append(d.Sections, r.decisionSection(group))
		}
		d.Sections = append(d.Sections, r.changesSection()...)
		if rest := paragraphs(r.restLines()...); len(groups) == 0 {
			d.Sections[0].Blocks = append(d.Sections[0].Blocks, rest...)
		} else if len(rest) > 0 {
			d.Sections = append(d.Sections, document.Section{Title: "The rest", Blocks: rest})
		}
		if r.options.Format == HTML {
			d.Sections = slices.Concat(d.Sections, r.overviewSection(), r.fleetSections())
		}
	}
	return d
}

// paragraphs leaves out the empty ones.
func paragraphs(texts ...string) (blocks []document.Block) {
	for _, text := range texts {
		if text != "" {
			blocks = append(blocks, document.Paragraph{Text: text})
		}
	}
	return blocks
}

// fleetAnchor is that of the section with a fleet's figures. It stays the same from week to week.
func fleetAnchor(f *review.Fleet) string { return "fleet-" + url.QueryEscape(fleetTitle(f)) }

func decisionAnchor(f *review.Fleet) string { return "decision-" + url.QueryEscape(fleetTitle(f)) }

// linkedName is a fleet's name in a table. It leads to the fleet's figures or, on a page that has none, to a page that does.
func (r *Review) linkedName(f *review.Fleet) document.Phrase {
	name := document.Words(fleetTitle(f))
	if f.Detailed() {
		name.Link = "#" + fleetAnchor(f)
	} else if r.options.FleetLink != nil {
		name.Link = "./review?" + r.query(f)
	}
	return name
}

// liveLink leads to a fleet's live page, if there is one.
func (r *Review) liveLink(f *review.Fleet) document.Phrase {
	if r.options.FleetLink == nil {
		return document.Phrase{}
	}
	return document.Phrase{Text: "This fleet now", Link: r.options.FleetLink(f.ID())}
}

func decisionPhrase(f *review.Fleet) document.Phrase {
	tone := document.Notice
	switch {
	case f.Urgent:
		tone = document.Bad
	case f.Decision == review.Grow || f.Decision == review.RaiseMaximum || f.Decision == review.Fix:
		tone = document.Warn
	case f.Decision == review.Unknown:
		tone = document.Quiet
	case f.Decision == review.Keep:
		tone = document.Good
	}
	return document.Phrase{Text: listedHeadline(f), Tone: tone}
}

func (r *Review) decisionTable(groups []fleetGroup) document.Table {
	table := document.Table{Columns: []document.Column{{Name: "Fleet"}, {Name: "Decision"}}}
	if len(r.CostChanges) > 0 {
		table.Columns = slices.Insert(table.Columns, 1, document.Column{Name: "A month", Numeric: true})
	}
	for _, group := range groups {
		f := group[0]
		row := []document.Phrase{r.linkedName(f), decisionPhrase(f)}
		if len(group) > 1 {
			row[0], row[1].Text = document.Words(words.Counted(len(group), "fleet")), f.Headline+": "+group.names(nil)
		}
		if !r.whole && !r.options.Decisions {
			row[0].Link = "#" + decisionAnchor(f)
		}
		if len(r.CostChanges) > 0 {
			row = slices.Insert(row, 1, costPhrase(f))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func costPhrase(f *review.Fleet) document.Phrase {
	if change, ok := f.CostChange().Get(); ok {
		return document.Words(signedMoney(change, f.Currency))
	}
	return document.Words(Unknown)
}

// decisionSection is all that a person needs to approve a decision, or to decline it.
func (r *Review) decisionSection(group fleetGroup) document.Section {
	f := group[0]
	section := document.Section{Anchor: decisionAnchor(f), Title: fleetTitle(f), Badge: decisionPhrase(f)}
	if len(group) == 1 {
		section.Badge.Text += aside(monthlyChange(f))
		section.Link = r.liveLink(f)
		section.Blocks = append(paragraphs(shortWhy(f)), r.approvalBlocks(f)...)
		return section
	}
	section.Title, section.Blocks = words.Counted(len(group), "fleet"), paragraphs("This is so of "+group.names(nil)+".")
	if slices.ContainsFunc(group, func(other *review.Fleet) bool { return !slices.Equal(other.Steps, f.Steps) }) {
		section.Blocks = paragraphs(fmt.Sprintf("This is so of %s. Each has its own steps in its own review. Those for %s are:", group.names(nil), fleetTitle(f)))
	}
	section.Blocks = append(section.Blocks, Steps(f.Steps)...)
	return section
}

// approvalBlocks are the steps, the patch if Git must have it, and the way to say no.
func (r *Review) approvalBlocks(f *review.Fleet) []document.Block {
	blocks := Steps(f.Steps)
	if change := f.NextChange(); change != nil && change.ManagedBy.IsKnown() && change.Patch.IsKnown() {
		blocks = append(blocks, document.Code{Label: fmt.Sprintf("The patch for Git, for %s:", words.Nodes(change.To)), Language: "yaml", Text: change.Patch.Or("")})
	}
	if entry := r.declineEntry(f); entry != "" {
		blocks = append(blocks, document.Code{Label: "To decline, add this to the fleet's calendar:", Language: "yaml", Text: entry})
	}
	return blocks
}

func (r *Review) changesSection() []document.Section {
	table := document.Table{Columns: []document.Column{{Name: "Fleet"}, {Name: "Nodes"}, {Name: "When"}, {Name: "Followed"}}}
	for _, row := range r.sizeChanges(r.options.All) {
		table.Rows = append(table.Rows, []document.Phrase{r.linkedName(row.fleet), {Text: row.change}, {Text: row.when}, {Text: row.followed}})
	}
	if len(table.Rows) == 0 {
		return []document.Section{{Title: r.changesTitle(), Blocks: paragraphs("No fleet changed size.")}}
	}
	return []document.Section{{Title: r.changesTitle(), Blocks: []document.Block{table}}}
}

func (r *Review) overviewSection() []document.Section {
	if len(r.Fleets) < 2 {
		return nil
	}
	table := document.Table{Columns: []document.Column{
		{Name: "Fleet"}, {Name: "Nodes", Numeric: true}, {Name: "Peak cells", Numeric: true}, {Name: "Shed", Numeric: true}, {Name: "Decision"},
	}}
	for i := range r.Fleets {
		f := &r.Fleets[i]
		shed := document.Words(inMinutes(f.SheddingMinutes))
		if f.Observed == 0 {
			shed.Text = Unknown
		} else if f.SheddingMinutes > 0 {
			shed.Tone = document.Bad
		}
		table.Rows = append(table.Rows, []document.Phrase{r.linkedName(f), {Text: Count(presentSize(f))}, {Text: Count(f.Peak.ResidentCells)}, shed, decisionPhrase(f)})
	}
	return []document.Section{{Anchor: "all-fleets", Title: "All fleets", Folded: !r.whole, Blocks: []document.Block{table}}}
}

func presentSize(f *review.Fleet) poller.Optional[int] {
	if f.CurrentKnown {
		return poller.Known(f.Current)
	}
	return poller.Optional[int]{}
}

// fleetSections give each fleet in full. A folded one leaves out the steps, which its decision has.
func (r *Review) fleetSections() (sections []document.Section) {
	for i := range r.Fleets {
		f := &r.Fleets[i]
		if !f.Detailed() {
			continue
		}
		blocks := paragraphs(f.Reason)
		if f.Declined != nil && !strings.Contains(f.Reason, f.Declined.Note+")") {
			blocks = append(blocks, paragraphs(words.Sentences(declinedInWords(f)))...)
		}
		if r.whole || f.Decision == review.Fix {
			blocks = append(blocks, r.approvalBlocks(f)...)
		}
		blocks = append(blocks, loadBlocks(f)...)
		for _, c := range r.charts[fleetTitle(f)] {
			blocks = append(blocks, document.Figure{Chart: c})
		}
		badge := decisionPhrase(f)
		badge.Text += aside(monthlyChange(f))
		sections = append(sections, document.Section{
			Anchor: fleetAnchor(f), Title: fleetTitle(f), Badge: badge, Link: r.liveLink(f), Folded: !r.whole,
			// A new part of a fleet's review is one more entry here.
			Blocks: slices.Concat(blocks, findingBlocks(f), r.adviceBlocks(f), r.offerBlocks(f), planBlocks(f)),
		})
	}
	return sections
}

func loadBlocks(f *review.Fleet) []document.Block {
	if f.Observed == 0 {
		return []document.Block{document.Paragraph{Text: "No node answered in this period, so its load and cost are unknown.", Tone: document.Quiet}}
	}
	notes := func(parts ...string) string {
		return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
	}
	var peakBefore, typicalBefore string
	if before := f.Previous; before != nil && before.PeakChange.IsKnown() {
		peakBefore, typicalBefore = Count(before.Peak.ResidentCells)+" in the period before", Count(before.Typical.ResidentCells)+" in the period before"
	}
	memory := ifKnown(f.Typical.MemoryBytes, func(bytes uint64) string { return words.Bytes(bytes) + " of memory" })
	spent := func(label string, s *review.Spending, say func(float64) string) document.Fact {
		return document.Fact{Label: label, Value: say(s.Used), Note: ifKnown(s.Needed, func(n float64) string { return say(n) + " if always sized to target" })}
	}
	var source string
	if f.FromPrometheus > 0 {
		source = words.Percent(f.FromPrometheus) + " of the period is from Prometheus"
	}
	facts := document.Facts{
		{Label: "Peak", Value: Count(f.Peak.ResidentCells) + " cells", Note: notes(ifKnown(f.Peak.At, Moment), peakBefore)},
		{Label: "Typical", Value: Count(f.Typical.ResidentCells) + " cells", Note: notes(memory, typicalBefore)},
		{Label: "Shedding", Value: inMinutes(f.SheddingMinutes), Note: "queueing: " + inMinutes(f.QueueingMinutes)},
		{Label: "History", Value: words.Duration(f.Observed), Note: source},
		spent("Node-hours", &f.NodeHours, func(n float64) string {
			if n >= 10 {
				n = math.Round(n)
			}
			return words.Decimal(n)
		}),
	}
	if f.Cost != nil {
		facts = append(facts, spent("Cost in the period", f.Cost, func(amount float64) string { return money(amount, f.Currency) }))
	}
	if f.Growth != nil {
		facts = append(facts, growthFact(f))
	}
	return []document.Block{facts}
}

func growthFact(f *review.Fleet) document.Fact {
	fact := document.Fact{Label: "Mean load", Value: "steady"}
	if rate := f.Growth.PerWeek; math.Abs(rate) >= 0.005 {
		fact.Value = fmt.Sprintf("%+.0f%% a week", 100*rate)
	}
	if at, coming := f.Growth.MaximumAt.Get(); coming && at.Sub(f.LastSeen) >= reviewDay {
		fact.Note = fmt.Sprintf("the peak would pass the maximum of %d around %s", f.Growth.Maximum.Or(0), at.Format("2 Jan 2006"))
	}
	return fact
}

func findingBlocks(f *review.Fleet) (blocks []document.Block) {
	var open []recommend.Finding
	var cleared []string
	for _, finding := range f.Findings {
		if finding.Open {
			open = append(open, recommend.Finding{Code: finding.Code, Severity: finding.Severity, Detail: finding.Detail, Remedy: finding.Remedy, Command: finding.Command})
		} else if finding.Severity != recommend.Info {
			cleared = append(cleared, fmt.Sprintf("%s (last seen %s)", finding.Code, Moment(finding.Until)))
		}
	}
	if len(open) > 0 {
		blocks = append([]document.Block{document.Heading("Open findings")}, Findings(open)...)
	}
	if len(cleared) > 0 {
		blocks = append(blocks, document.Paragraph{Text: "Findings that are no longer open: " + strings.Join(cleared, ", ") + ".", Tone: document.Quiet})
	}
	return blocks
}

func countOutcomes(f *review.Fleet, outcome review.Outcome) (n int) {
	for i := range f.Recommendations {
		if f.Recommendations[i].Outcome == outcome {
			n++
		}
	}
	return n
}

// latestAdvice is how many recommendations are listed for a fleet, unless all are asked for.
const latestAdvice = 8

func (r *Review) adviceBlocks(f *review.Fleet) []document.Block {
	shown := f.Recommendations
	if len(shown) == 0 {
		return nil
	}
	var tally []string
	for _, outcome := range []review.Outcome{review.Open, review.Followed, review.PartlyFollowed, review.Overridden, review.WasDeclined, review.Lapsed} {
		if n := countOutcomes(f, outcome); n > 0 {
			tally = append(tally, fmt.Sprintf("%d %s", n, spoken(outcome)))
		}
	}
	heading := "Live advice: " + strings.Join(tally, ", ")
	if !r.options.All && len(shown) > latestAdvice {
		heading, shown = heading+fmt.Sprintf(" (the latest %d of %d)", latestAdvice, len(shown)), shown[len(shown)-latestAdvice:]
	}
	table := document.Table{Columns: []document.Column{{Name: "Since"}, {Name: "Advice"}, {Name: "Outcome"}, {Name: "Waited"}, {Name: "In hindsight"}}}
	for _, a := range shown {
		tone := map[review.Verdict]document.Tone{review.Right: document.Good, review.Untested: document.Quiet}[a.Hindsight.Verdict]
		table.Rows = append(table.Rows, []document.Phrase{
			{Text: Moment(a.Since)}, {Text: fmt.Sprintf("%d → %d (%s)", a.Current, a.Recommended, spoken(a.Reason))}, {Text: spoken(a.Outcome)},
			{Text: inMinutes(a.WaitedMinutes)}, {Text: string(a.Hindsight.Verdict) + ": " + a.Hindsight.Detail, Tone: tone, More: a.DeclinedBy.Or("")},
		})
	}
	return []document.Block{document.Heading(heading), table}
}

// offerBlocks show the schedule that is offered or kept, and price the ways to run on fewer nodes than one size takes.
func (r *Review) offerBlocks(f *review.Fleet) []document.Block {
	s := f.Schedule
	switch {
	case s == nil && f.Decision != review.Unknown && r.options.FleetLink != nil:
		return []document.Block{document.Paragraph{Text: "The daemon is still working out whether a schedule would save nodes.", Tone: document.Quiet}}
	case s == nil || s.BackTest == nil && plannedPrice(f) == "" && f.Recorded.Profile.Settings.Strategy != recommend.Scheduled:
		return nil
	}
	blocks := []document.Block{document.Heading("A schedule")}
	if !strings.Contains(f.Reason, s.Summary) {
		blocks = append(blocks, paragraphs(s.Summary)...)
	}
	if s.Steps != nil {
		blocks = append(blocks, Week(s.Steps, s.Timezone))
	} else if f.Decision != review.ChangeStrategy && f.Recorded.Profile.Settings.Strategy != recommend.Planned {
		blocks = append(blocks, paragraphs(words.Sentences(plannedPrice(f)))...)
	}
	if f.Offer != nil && f.Decision != review.ApproveSchedule && f.Decision != review.ChangeStrategy {
		step := r.offerStep(f)
		blocks = append(blocks, document.Steps{{Text: step.Text, Command: step.Command.Or("")}})
	}
	if len(blocks) == 1 {
		return nil
	}
	return blocks
}

// planBlocks show next week's plan to a fleet that follows it.
func planBlocks(f *review.Fleet) []document.Block {
	p := f.Planning
	if p == nil || f.Recorded.Profile.Settings.Strategy != recommend.Planned {
		return nil
	}
	blocks := []document.Block{document.Heading("Next week's plan")}
	if len(p.Changes) > 0 {
		table := document.Table{Columns: []document.Column{{Name: "Planned for"}, {Name: "Nodes"}, {Name: "To carry"}}}
		for _, c := range p.Changes {
			table.Rows = append(table.Rows, []document.Phrase{{Text: Moment(c.At)}, {Text: fmt.Sprintf("%d → %d", c.From, c.To)}, {Text: c.Expected}})
		}
		blocks = append(blocks, document.Paragraph{Text: "There is nothing to approve here today: live advice asks for each change when it is due."}, table)
	} else if p.Changes != nil {
		blocks = append(blocks, document.Paragraph{Text: "The plan has no change of size."})
	}
	return append(blocks, document.Paragraph{Text: p.Summary, Tone: document.Quiet})
}
