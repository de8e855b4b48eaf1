package report

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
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
		opening = append(opening, Warnings([]string{words.Sentences(err.Error())})...)
	}
	if r.WhatIf != nil {
		return &document.Document{Title: "What if", Lead: r.period(), Sections: []document.Section{{Blocks: append(opening, r.whatIfBlocks()...)}}}
	}
	groups := r.decisionGroups()
	opening = append(opening, paragraphs(document.Plain, r.tally())...)
	if len(r.Decisions()) > 1 || len(groups) == 1 && r.options.Decisions {
		opening = append(opening, r.decisionTable(groups))
	}
	if len(groups) > 1 || len(r.CostChanges) == 0 || r.options.Decisions {
		opening = append(opening, paragraphs(document.Plain, r.total())...)
	}
	d := &document.Document{Title: "Fleet review", Lead: r.period(), Sections: []document.Section{{Blocks: opening}}}
	switch {
	case r.options.Decisions || len(r.Fleets) == 0:
	case r.showsWhole():
		d.Sections = slices.Concat(d.Sections, r.fleetSections(), []document.Section{r.changesSection()})
	default:
		for _, group := range groups {
			d.Sections = append(d.Sections, r.decisionSection(group))
		}
		d.Sections = append(d.Sections, r.changesSection())
		if rest := paragraphs(document.Plain, r.restLines()...); len(groups) == 0 {
			d.Sections[0].Blocks = append(opening, rest...)
		} else if len(rest) > 0 {
			d.Sections = append(d.Sections, document.Section{Title: "The rest", Compact: true, Blocks: rest})
		}
		if r.options.Format == HTML {
			d.Sections = append(d.Sections, r.fleetSections()...)
		}
	}
	return d
}

// showsWhole is false for a page of so many fleets that it links to each one's figures, even if all were asked for.
func (r *Review) showsWhole() bool { return r.whole && r.Fleets[0].Detailed() }

// listsAll reports whether to list all advice and every change of size. A daemon's page does so for one fleet at a time, which keeps it quick.
func (r *Review) listsAll() bool {
	return r.options.All && (r.options.FleetLink == nil || len(r.Fleets) == 1)
}

// anchor is that of a fleet's decision, or of its figures. It stays the same from week to week.
func anchor(part string, f *review.Fleet) string { return part + "-" + url.QueryEscape(fleetTitle(f)) }

// linkedName is a fleet's name in a table. It leads to the fleet's figures or, on a page that has none, to a page that does.
func (r *Review) linkedName(f *review.Fleet) document.Phrase {
	if f.Detailed() {
		return document.Phrase{Text: fleetTitle(f), Link: "#" + anchor("fleet", f)}
	}
	return document.Phrase{Text: fleetTitle(f), Link: "./review?" + r.query(f)}
}

// section starts one about a fleet. On a daemon's page, it links to the fleet's live advice.
func (r *Review) section(part string, f *review.Fleet) document.Section {
	section := document.Section{Anchor: anchor(part, f), Title: fleetTitle(f), Badge: pricedVerdict(f)}
	if r.options.FleetLink != nil {
		section.Link = document.Phrase{Text: "This fleet now", Link: r.options.FleetLink(f.ID())}
	}
	return section
}

func (r *Review) decisionTable(groups [][]*review.Fleet) document.Table {
	table := document.Table{Columns: []document.Column{{Name: "Fleet"}, {Name: "Decision"}}}
	if len(r.CostChanges) > 0 {
		table.Columns = slices.Insert(table.Columns, 1, document.Column{Name: "A month", Numeric: true})
	}
	for _, group := range groups {
		f := group[0]
		row := []document.Phrase{r.linkedName(f), verdict(f)}
		if len(group) > 1 {
			row[0].Text, row[1].Text = words.Counted(len(group), "fleet"), f.Headline+": "+listed(group, fleetTitle)
		}
		if !r.showsWhole() && !r.options.Decisions {
			row[0].Link = "#" + anchor("decision", f)
		}
		if len(r.CostChanges) > 0 {
			row = slices.Insert(row, 1, document.Phrase{Text: costChange(f)})
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

// decisionSection is all that a person needs to approve a decision, or to decline it.
func (r *Review) decisionSection(group []*review.Fleet) document.Section {
	f := group[0]
	section := r.section("decision", f)
	if len(group) > 1 {
		section.Title, section.Link = words.Counted(len(group), "fleet"), document.Phrase{}
	}
	section.Compact, section.Blocks = true, append(paragraphs(document.Plain, shortWhy(group)), r.approvalBlocks(f)...)
	return section
}

const declineLabel = "To decline, add to its calendar:"

// approvalBlocks are the steps, the patch if Git must have it, and the way to say no.
func (r *Review) approvalBlocks(f *review.Fleet) []document.Block {
	blocks := append(Steps(f.Steps), patchForGit(f.NextChange())...)
	if entry := r.declineEntry(f); entry != "" {
		blocks = append(blocks, document.Code{Label: declineLabel, Language: "yaml", Text: entry})
	}
	return blocks
}

func (r *Review) changesSection() document.Section {
	var changes document.Block = document.Paragraph{Text: "No fleet changed size."}
	if table := r.changes(r.listsAll()); len(table.Rows) > 0 {
		changes = table
	}
	return document.Section{Title: r.changesTitle(), Compact: true, Blocks: []document.Block{changes}}
}

// fleetSections give each fleet in full. A folded one leaves out the steps, which its decision has.
func (r *Review) fleetSections() (sections []document.Section) {
	for i := range r.Fleets {
		f := &r.Fleets[i]
		section := r.section("fleet", f)
		section.Folded, section.Blocks = !r.showsWhole(), paragraphs(document.Plain, f.Reason, declinedInWords(f))
		if !section.Folded {
			section.Blocks = append(section.Blocks, r.approvalBlocks(f)...)
		}
		if !f.Detailed() {
			section.Link = document.Phrase{Text: "This fleet's figures", Link: r.linkedName(f).Link}
		} else {
			// A new part of a fleet's review is one more entry here.
			section.Blocks = slices.Concat(section.Blocks, r.loadBlocks(f), findingBlocks(f), r.adviceBlocks(f), r.offerBlocks(f))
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
		{Label: "Shedding", Value: inMinutes(f.SheddingMinutes), Note: "queueing: " + inMinutes(f.QueueingMinutes)},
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

func findingBlocks(f *review.Fleet) []document.Block {
	var cleared []string
	for _, finding := range f.Findings {
		if !finding.Open && finding.Severity != recommend.Info {
			cleared = append(cleared, string(finding.Code)+aside("last seen "+Moment(finding.Until)))
		}
	}
	past := onlyIf(cleared != nil, "Findings that are no longer open: "+strings.Join(cleared, ", ")+".")
	return append(Findings(f.Grounds.Findings), paragraphs(document.Quiet, past)...)
}

func (r *Review) adviceBlocks(f *review.Fleet) []document.Block {
	const latest = 8
	heading, shown := "Live advice", f.Recommendations
	if len(shown) == 0 {
		return nil
	} else if !r.listsAll() && len(shown) > latest {
		heading, shown = fmt.Sprintf("Live advice: the latest %d of %d", latest, len(shown)), shown[len(shown)-latest:]
	}
	table := document.Table{Columns: []document.Column{{Name: "Since"}, {Name: "Advice"}, {Name: "Outcome"}, {Name: "Waited"}, {Name: "In hindsight"}}}
	for _, a := range shown {
		table.Rows = append(table.Rows, []document.Phrase{
			{Text: Moment(a.Since)}, {Text: fmt.Sprintf("%d → %d (%s)", a.Current, a.Recommended, spoken(a.Reason))}, {Text: spoken(a.Outcome)},
			{Text: inMinutes(a.WaitedMinutes)}, {Text: string(a.Hindsight.Verdict) + ": " + a.Hindsight.Detail, More: a.DeclinedBy.Or("")},
		})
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
	unsaid := func(text string) string { return onlyIf(!strings.Contains(f.Reason, text), text) }
	blocks := append([]document.Block{document.Heading("A schedule or a plan")}, paragraphs(document.Plain, unsaid(s.Summary))...)
	if s.Steps != nil {
		blocks = append(blocks, Week(s.Steps, s.Timezone))
	} else if p.Planned != nil {
		blocks = append(blocks, paragraphs(document.Plain, unsaid(p.Summary))...)
	}
	if f.Offer != nil && !f.Decision.IsOffer() {
		blocks = append(blocks, Steps([]fleet.Step{r.offerStep(f)})...)
	}
	if f.Recorded.Profile.Settings.Strategy != recommend.Planned || len(p.Changes) == 0 {
		return blocks
	}
	table := document.Table{Columns: []document.Column{{Name: "Planned for"}, {Name: "Nodes"}}}
	for _, c := range p.Changes {
		table.Rows = append(table.Rows, []document.Phrase{{Text: Moment(c.At)}, {Text: fmt.Sprintf("%d → %d", c.From, c.To)}})
	}
	return append(blocks, table)
}

// groupFleets joins the fleets that have the same key, where the first of them stands. An empty key is shared with none.
func groupFleets(fleets []review.Fleet, key func(*review.Fleet) string) (groups [][]*review.Fleet) {
	index := map[string]int{}
	for i := range fleets {
		f := &fleets[i]
		if j, found := index[key(f)]; found && key(f) != "" {
			groups[j] = append(groups[j], f)
		} else {
			index[key(f)], groups = len(groups), append(groups, []*review.Fleet{f})
		}
	}
	return groups
}

// decisionGroups returns the decisions, the most pressing first. Fleets that have the same faults, and no emergency, share one.
func (r *Review) decisionGroups() [][]*review.Fleet {
	return groupFleets(r.Decisions(), func(f *review.Fleet) string {
		return onlyIf(f.Decision == review.Fix && !f.Urgent && len(f.Grounds.Faults) > 0, f.Headline)
	})
}

// period also says how much history there is, if every fleet has little.
func (r *Review) period() string {
	const withYear = "Mon 2 Jan 2006 15:04 MST"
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

// verdict is a fleet's headline, with the urgent standing out in words.
func verdict(f *review.Fleet) document.Phrase {
	phrase := document.Phrase{Text: f.Headline, Tone: map[review.Decision]document.Tone{
		review.Grow: document.Warn, review.RaiseMaximum: document.Warn, review.Fix: document.Warn,
		review.Shrink: document.Notice, review.ApproveSchedule: document.Notice, review.ChangeStrategy: document.Notice,
		review.Unknown: document.Quiet, review.Keep: document.Good,
	}[f.Decision]}
	if f.Urgent {
		phrase.Text, phrase.Tone = "Urgent. "+f.Headline, document.Bad
	}
	return phrase
}

func pricedVerdict(f *review.Fleet) document.Phrase {
	phrase := verdict(f)
	phrase.Text += onlyIf(costChange(f) != "", aside(costChange(f)+" a month"))
	return phrase
}

// shortWhy is the line that follows a headline. It prices any offer that waits behind a more pressing decision.
func shortWhy(group []*review.Fleet) string {
	f := group[0]
	if len(group) > 1 {
		return "In " + fleetTitle(f) + ", for example: " + why(f)
	}
	if f.Offer == nil || f.Decision.IsOffer() || f.Grounds.Schedule != nil {
		return why(f)
	}
	way, score := "A schedule", f.Schedule.BackTest
	if f.Offer.Strategy == recommend.Planned {
		way, score = "The planned strategy", f.Planning.Planned
	}
	return why(f) + " " + way + " would then use " + saving(f, score) + "."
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

// changesTitle heads the changes of size.
func (r *Review) changesTitle() string {
	return cmp.Or(onlyIf(r.Request.Period == week, "Since last week"), "In this period")
}

// changes lists the period's changes of size. Unless all are wanted, a fleet's many changes of one kind are counted in one row.
func (r *Review) changes(all bool) document.Table {
	const mostOfAKind = 3
	table := document.Table{Columns: []document.Column{{Name: "Fleet"}, {Name: "Nodes"}, {Name: "When"}, {Name: "Followed"}}}
	followed := map[review.Guide]string{
		review.BySchedule: "the schedule", review.ByAdvice: "live advice", review.ByReview: "the review's size", review.ByNothing: "no advice",
	}
	for i := range r.Fleets {
		f, counts, seen := &r.Fleets[i], map[review.Guide]int{}, map[review.Guide]int{}
		runs := joinRuns(f.Resizes)
		for _, run := range runs {
			counts[run.Followed]++
		}
		for _, run := range runs {
			change, when := fmt.Sprintf("%d → %d", run.From, run.To), Moment(run.At)
			if seen[run.Followed]++; !all && counts[run.Followed] > mostOfAKind {
				if seen[run.Followed] < counts[run.Followed] {
					continue
				}
				change, when = words.Counted(counts[run.Followed], "change"), "last on "+when
			}
			table.Rows = append(table.Rows, []document.Phrase{r.linkedName(f), {Text: change}, {Text: when}, {Text: followed[run.Followed]}})
		}
	}
	return table
}

// joinRuns makes one change of several that went the same way for the same reason, as when nodes come or go one by one.
func joinRuns(resizes []review.Resize) (runs []review.Resize) {
	const pause = 30 * time.Minute
	for i, next := range resizes {
		last := len(runs) - 1
		alike := last >= 0 && runs[last].Followed == next.Followed && (runs[last].From < runs[last].To) == (next.From < next.To)
		if alike && next.At.Sub(resizes[i-1].At) <= pause {
			runs[last].To = next.To
		} else {
			runs = append(runs, next)
		}
	}
	return runs
}

// restLines cover what was declined, the fleets that cannot be judged, and in one line those that need nothing.
func (r *Review) restLines() (lines []string) {
	for i := range r.Fleets {
		lines = append(lines, nonEmpty(declinedInWords(&r.Fleets[i]))...)
	}
	var settled []*review.Fleet
	var kept []string
	// Fleets that cannot be judged for one cause differ only in their figures.
	alike := func(f *review.Fleet) string {
		return onlyIf(f.Declined == nil, f.Headline+onlyIf(f.Decision == review.Unknown, fmt.Sprint(f.Grounds.Need.Cause)))
	}
	for _, group := range groupFleets(r.Fleets, alike) {
		switch f := group[0]; {
		case f.Decision == review.Unknown:
			differs := slices.ContainsFunc(group, func(other *review.Fleet) bool { return other.Reason != f.Reason })
			lines = append(lines, "No decision for "+listed(group, fleetTitle)+". "+onlyIf(differs, "In "+fleetTitle(f)+": ")+f.Reason)
		case f.Decision == review.Keep && f.Declined == nil:
			settled, kept = append(settled, group...), append(kept, "For "+listed(group, fleetTitle)+": keep "+keptInWords(f)+".")
		}
	}
	switch {
	case len(settled) == 1:
		return append(lines, "Nothing to do for "+fleetTitle(settled[0])+". "+settled[0].Headline+". "+settled[0].Reason)
	case len(settled) > 3: // So many sizes would bury the names.
		return append(lines, "Nothing to do for "+listed(settled, fleetTitle)+".")
	}
	return append(lines, nonEmpty(onlyIf(kept != nil, "Nothing to do. "+strings.Join(kept, " ")))...)
}
