package report

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"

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
		opening = append(opening, document.Bad.Say(words.Sentences(err.Error())))
	}
	if r.WhatIf != nil {
		return &document.Document{Title: "What if", Lead: r.period(), Sections: []document.Section{{Blocks: append(opening, r.whatIfBlocks()...)}}}
	}
	decisions, summed := r.decisions(), len(r.Decisions()) > 1 || r.options.Decisions
	opening = append(opening, document.Plain.Say(r.tally()))
	if summed {
		opening = append(opening, r.decisionTable(decisions))
	}
	if summed || len(r.CostChanges) == 0 {
		opening = append(opening, document.Plain.Say(r.total()))
	}
	sections := []document.Section{{Blocks: opening}}
	switch {
	case r.options.Decisions || len(r.Fleets) == 0:
	case r.whole:
		sections = append(append(sections, r.fleetSections()...), r.changesSection())
	default:
		for _, d := range decisions {
			sections = append(sections, d.Section)
		}
		sections = append(sections, r.closingSections()...)
		if r.options.Format == HTML {
			sections = append(sections, r.fleetSections()...)
		}
	}
	return &document.Document{Title: "Fleet review", Lead: r.period(), Sections: sections}
}

// listsAll reports whether to list all advice and every change of size. A daemon's page does so for one fleet at a time, which keeps it quick.
func (r *Review) listsAll() bool {
	return r.options.All && (r.options.FleetLink == nil || len(r.Fleets) == 1)
}

// section starts one about a fleet, whose anchor stays the same from week to week. On a daemon's page, it links to the fleet's live advice.
func (r *Review) section(f *review.Fleet) document.Section {
	verdict := onlyIf(f.Urgent, "Urgent. ") + f.Headline + onlyIf(costChange(f) != "", aside(costChange(f)+" a month"))
	section := document.Section{
		Anchor: "fleet-" + url.QueryEscape(fleetTitle(f)), Title: fleetTitle(f), Badge: toneOf(f.Attention, f.Decision == review.Keep).Say(verdict),
	}
	if r.options.FleetLink != nil {
		section.Link = document.Phrase{Text: "This fleet now", Link: r.options.FleetLink(f.ID())}
	}
	return section
}

// decision is all that a person needs to approve a decision, or to decline it. Its first block says why.
type decision struct {
	document.Section
	// fleets all have the same faults, if there are several. The first stands for the rest.
	fleets []*review.Fleet
}

// decisions returns the most pressing first. Fleets that have the same faults, and no emergency, share one.
func (r *Review) decisions() (all []decision) {
	alike := func(f *review.Fleet) string {
		return onlyIf(f.Decision == review.Fix && !f.Urgent && len(f.Grounds.Faults) > 0, f.Headline)
	}
	for _, group := range groupBy(r.Decisions(), alike) {
		f := group[0]
		d, grounds := decision{r.section(f), group}, why(f)
		if len(group) > 1 {
			d.Title, d.Link, grounds = words.Counted(len(group), "fleet"), document.Phrase{}, "In "+d.Title+", for example: "+grounds
			d.Badge.Text += ": " + listed(group, fleetTitle)
		} else if f.Offer != nil && !f.Decision.IsOffer() && f.Grounds.Schedule == nil {
			grounds += " " + offerSummary(f) // It waits behind a more pressing decision.
		}
		d.Compact, d.Blocks = true, append(paragraphs(document.Plain, grounds), r.approvalBlocks(f)...)
		all = append(all, d)
	}
	return all
}

func (r *Review) decisionTable(decisions []decision) document.Table {
	table := document.Table{Columns: []string{"Fleet", "Decision"}}
	for _, d := range decisions {
		name := document.Phrase{Text: d.Title, Link: "#" + d.Anchor}
		if r.options.Decisions {
			name.Link = "./" + r.page(d.fleets[0])
		}
		table.Rows = append(table.Rows, []document.Phrase{name, d.Badge})
	}
	return table
}

// approvalBlocks are the steps, the patch if Git must have it, and the way to say no.
func (r *Review) approvalBlocks(f *review.Fleet) []document.Block {
	decline := document.Code{Label: "To decline, add to its calendar:", Language: "yaml", Text: r.declineEntry(f)}
	return []document.Block{document.Steps(f.Steps), patchForGit(f.NextChange()), decline}
}

// fleetSections give each fleet in full. A folded one leaves out the steps, which its decision has.
func (r *Review) fleetSections() (sections []document.Section) {
	for i := range r.Fleets {
		f := &r.Fleets[i]
		section := r.section(f)
		section.Blocks = paragraphs(document.Plain, f.Reason, declinedInWords(f))
		if r.whole {
			section.Blocks = append(section.Blocks, r.approvalBlocks(f)...)
		} else {
			section.Folded, section.Anchor = true, "whole-"+section.Anchor
		}
		if f.Detailed() {
			section.Blocks = slices.Concat(section.Blocks, r.loadBlocks(f), findingBlocks(f), r.adviceBlocks(f), r.offerBlocks(f))
		} else {
			section.Link = document.Phrase{Text: "This fleet's figures", Link: "./" + r.page(f)}
		}
		sections = append(sections, section)
	}
	return sections
}

func (r *Review) loadBlocks(f *review.Fleet) []document.Block {
	if f.Observed == 0 {
		return paragraphs(document.Quiet, "No node answered in this period, so its load and cost are unknown.")
	}
	before := cmp.Or(f.Previous, &review.Previous{})
	cells := func(label string, now, then poller.Optional[uint64]) document.Fact {
		return document.Fact{Label: label, Value: Count(now) + " cells", Note: onlyIf(before.PeakChange.IsKnown(), Count(then)+" in the period before")}
	}
	spent := func(label string, s *review.Spending, say func(float64) string) document.Fact {
		return document.Fact{Label: label, Value: say(s.Used), Note: ifKnown(s.Needed, func(n float64) string { return say(n) + " if always sized to target" })}
	}
	facts := document.Facts{
		cells("Peak", f.Peak.ResidentCells, before.Peak.ResidentCells),
		cells("Typical", f.Typical.ResidentCells, before.Typical.ResidentCells),
		{Label: "Shedding", Value: minutesOrNone(f.SheddingMinutes), Note: "queueing: " + minutesOrNone(f.QueueingMinutes)},
		{Label: "History", Value: words.Duration(f.Observed), Note: onlyIf(f.FromPrometheus > 0, words.Percent(f.FromPrometheus)+" of the period is from Prometheus")},
		spent("Node-hours", &f.NodeHours, words.Decimal),
	}
	if f.Cost != nil {
		facts = append(facts, spent("Cost in the period", f.Cost, func(amount float64) string { return money(amount, f.Currency) }))
	}
	if g := f.Growth; g != nil {
		facts = append(facts, document.Fact{Label: "Mean load", Value: cmp.Or(onlyIf(math.Abs(g.PerWeek) < 0.005, "steady"), fmt.Sprintf("%+.0f%% a week", 100*g.PerWeek))})
		if at := g.MaximumAt.Or(r.To); at.Sub(r.To) >= 24*time.Hour {
			facts[len(facts)-1].Note = "the peak would pass the maximum around " + at.Format("2 Jan 2006")
		}
	}
	return append([]document.Block{facts}, r.charts[fleetTitle(f)]...)
}

func minutesOrNone(n float64) string { return cmp.Or(onlyIf(n == 0, "none"), inMinutes(n)) }

func findingBlocks(f *review.Fleet) []document.Block {
	var cleared []string
	for _, finding := range f.Findings {
		if !finding.Open && finding.Severity != recommend.Info {
			cleared = append(cleared, string(finding.Code)+aside("last seen "+Moment(finding.Until)))
		}
	}
	past := onlyIf(cleared != nil, "Findings that are no longer open: "+strings.Join(cleared, ", ")+".")
	return append(Findings(f.Grounds.Findings), document.Quiet.Say(past))
}

func (r *Review) adviceBlocks(f *review.Fleet) []document.Block {
	const latest = 8
	heading, shown := "Live advice", f.Recommendations
	if len(shown) == 0 {
		return nil
	} else if !r.listsAll() && len(shown) > latest {
		heading, shown = fmt.Sprintf("Live advice: the latest %d of %d", latest, len(shown)), shown[len(shown)-latest:]
	}
	table := document.Table{Columns: []string{"Since", "Advice", "Outcome", "Waited", "In hindsight"}}
	for _, a := range shown {
		table.Add(Moment(a.Since), fmt.Sprintf("%d → %d (%s)", a.Current, a.Recommended, spoken(a.Reason)), spoken(a.Outcome),
			minutesOrNone(a.WaitedMinutes), string(a.Hindsight.Verdict)+": "+a.Hindsight.Detail+aside(a.DeclinedBy.Or("")))
	}
	return []document.Block{document.Heading(heading), table}
}

// offerBlocks price the ways to run on fewer nodes than one size takes, and show the schedule or the plan.
func (r *Review) offerBlocks(f *review.Fleet) []document.Block {
	s, p := f.Schedule, f.Planning
	if s == nil || p == nil {
		working := f.Decision != review.Unknown && r.options.FleetLink != nil
		return paragraphs(document.Quiet, onlyIf(working, "The daemon is still working out whether a schedule would save nodes."))
	}
	unsaid := func(text string) document.Block {
		return document.Plain.Say(onlyIf(!strings.Contains(f.Reason, text), text))
	}
	blocks := []document.Block{document.Heading("A schedule or a plan"), unsaid(s.Summary)}
	if s.Steps != nil {
		blocks = append(blocks, weekTable(s.Steps, s.Timezone))
	} else if p.Planned != nil {
		blocks = append(blocks, unsaid(p.Summary))
	}
	if f.Offer != nil && !f.Decision.IsOffer() {
		blocks = append(blocks, document.Steps{r.offerStep(f)})
	}
	table := document.Table{Columns: []string{"Planned for", "Nodes"}}
	if f.Recorded.Profile.Settings.Strategy == recommend.Planned {
		for _, c := range p.Changes {
			table.Add(Moment(c.At), fmt.Sprintf("%d → %d", c.From, c.To))
		}
	}
	return append(blocks, table)
}

// period also says how much history there is, if every fleet has little.
func (r *Review) period() string {
	var seen time.Duration
	for i := range r.Fleets {
		seen = max(seen, r.Fleets[i].Observed)
	}
	little := onlyIf(seen > 0 && seen < r.Request.Period/2, ", with "+words.Duration(seen)+" of history")
	return fmt.Sprintf("%s to %s (%s%s)", r.From.Format(withYear), r.To.Format(withYear), words.Duration(r.Request.Period), little)
}

// costChange is what a fleet's decision, or its answer, does to the monthly bill. It is empty if that is unknown.
func costChange(f *review.Fleet) string {
	return ifKnown(f.CostChange(), func(change float64) string {
		return onlyIf(change > 0, "+") + onlyIf(change < 0, "-") + money(change, f.Currency)
	})
}

// tally says how many fleets need a decision.
func (r *Review) tally() string {
	switch deciding := len(r.Decisions()); {
	case len(r.Fleets) == 0:
		return onlyIf(r.Missing() == nil, "There is no history of any fleet for this period.")
	case deciding == 0:
		return "There is nothing to approve."
	default:
		some := onlyIf(deciding < len(r.Fleets), fmt.Sprint(deciding, " of "))
		return some + words.Counted(len(r.Fleets), "fleet") + words.Agreeing(deciding, " needs", " need") + " a decision."
	}
}

// total sums the decisions in money. It is empty if none changes the bill.
func (r *Review) total() string {
	var changing, unpriced int
	for i := range r.Fleets {
		if f := &r.Fleets[i]; f.WhatIf != nil || f.Approve.IsKnown() || f.Decision.IsOffer() || f.Decision == review.RaiseMaximum {
			if changing++; !f.CostChange().IsKnown() {
				unpriced++
			}
		}
	}
	if len(r.CostChanges) == 0 {
		priced := slices.ContainsFunc(r.Fleets, func(f review.Fleet) bool { return f.Cost != nil })
		return onlyIf(changing > 0 && !priced, "Set costPerNodeHour in the configuration to see the cost.")
	}
	var amounts []string
	for _, c := range r.CostChanges {
		if amount := money(c.PerMonth, c.Currency); c.PerMonth < 0 {
			amounts = append(amounts, "saves "+amount)
		} else {
			amounts = append(amounts, "costs "+cmp.Or(onlyIf(c.PerMonth > 0, amount), "nothing")+" more")
		}
	}
	omitted := ", leaving out " + words.Counted(unpriced, "fleet") + " whose cost is unknown"
	return "In all, that " + words.List(amounts, "and") + " a month" + onlyIf(unpriced > 0, omitted) + "."
}

// closingSections are the changes of size and the other fleets. With no decision, those fleets are the answer, and come first.
func (r *Review) closingSections() []document.Section {
	rest := paragraphs(document.Plain, r.restLines()...)
	if len(r.Decisions()) == 0 {
		return []document.Section{{Blocks: rest}, r.changesSection()}
	}
	return []document.Section{r.changesSection(), {Title: "The rest", Compact: true, Blocks: rest}}
}

// changesSection tells of the period's changes of size. Unless all are wanted, those of a fleet that followed one thing share a line.
func (r *Review) changesSection() document.Section {
	const mostShown = 3
	followed := map[review.Guide]string{
		review.BySchedule: "the schedule", review.ByAdvice: "live advice", review.ByReview: "the review's size", review.ByNothing: "no advice",
	}
	var lines []string
	for i := range r.Fleets {
		f := &r.Fleets[i]
		for _, group := range groupBy(f.Resizes, func(c *review.Resize) string { return onlyIf(!r.listsAll(), string(c.Followed)) }) {
			last, changes := group[len(group)-1], words.Counted(len(group), "time")
			if len(group) <= mostShown {
				changes = listed(group, func(c *review.Resize) string { return fmt.Sprintf("%d → %d", c.From, c.To) })
			}
			when := words.Agreeing(len(group), "on ", "last on ") + Moment(last.At)
			lines = append(lines, fmt.Sprintf("%s changed %s, following %s, %s.", fleetTitle(f), changes, followed[last.Followed], when))
		}
	}
	if lines == nil {
		lines = []string{"No fleet changed size."}
	}
	title := cmp.Or(onlyIf(r.Request.Period == week, "Since last week"), "In this period")
	return document.Section{Title: title, Compact: true, Blocks: paragraphs(document.Plain, lines...)}
}

// restLines cover what was declined, the fleets that cannot be judged, and in one line those that need nothing.
func (r *Review) restLines() (lines []string) {
	for i := range r.Fleets {
		if f := &r.Fleets[i]; f.Declined != nil {
			lines = append(lines, declinedInWords(f))
		}
	}
	// Fleets that cannot be judged for one cause differ only in their figures.
	alike := func(f *review.Fleet) string {
		return onlyIf(f.Declined == nil, string(f.Decision)+onlyIf(f.Decision == review.Unknown, fmt.Sprint(f.Grounds.Need.Cause)))
	}
	for _, group := range groupBy(r.Fleets, alike) {
		switch f, names := group[0], listed(group, fleetTitle); {
		case f.Decision == review.Unknown:
			lines = append(lines, "No decision for "+names+". "+onlyIf(len(group) > 1, "In "+fleetTitle(f)+": ")+f.Reason)
		case f.Decision == review.Keep && f.Declined == nil:
			lines = append(lines, "Nothing to do for "+names+"."+onlyIf(len(group) == 1, " "+f.Headline+". "+f.Reason))
		}
	}
	return lines
}
