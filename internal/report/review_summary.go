package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/internal/words"
)

// This file has the three parts of a short review, for a document and for a chat alike:
// the decisions, the changes of size, and the fleets that need nothing.

// fleetGroup is fleets of which one thing is said.
type fleetGroup []*review.Fleet

// groupFleets joins the fleets that have the same key, where the first of them stands. An empty key is shared with none.
func groupFleets(fleets []review.Fleet, key func(*review.Fleet) string) (groups []fleetGroup) {
	index := map[string]int{}
	for i := range fleets {
		f := &fleets[i]
		if j, found := index[key(f)]; found && key(f) != "" {
			groups[j] = append(groups[j], f)
			continue
		}
		index[key(f)], groups = len(groups), append(groups, fleetGroup{f})
	}
	return groups
}

// mostNamed is how many fleets one line names.
const mostNamed = 12

// names lists the fleets, each with what more says of it.
func (g fleetGroup) names(more func(*review.Fleet) string) string {
	var names []string
	for _, f := range g[:min(len(g), mostNamed)] {
		if names = append(names, fleetTitle(f)); more != nil {
			names[len(names)-1] += aside(more(f))
		}
	}
	if len(g) > mostNamed {
		names = append(names, fmt.Sprintf("%d more", len(g)-mostNamed))
	}
	return words.List(names, "and")
}

// decisionGroups returns the decisions, the most pressing first. Fleets that have the same faults, and no emergency, share one.
func (r *Review) decisionGroups() []fleetGroup {
	return groupFleets(r.Decisions(), func(f *review.Fleet) string {
		if f.Decision != review.Fix || f.Urgent || len(f.Grounds.Faults) == 0 {
			return ""
		}
		return f.Headline
	})
}

// listedHeadline is for a list, in which the urgent must stand out in words.
func listedHeadline(f *review.Fleet) string {
	if f.Urgent {
		return "Urgent. " + f.Headline
	}
	return f.Headline
}

// shortWhy is the line that follows a headline.
func shortWhy(f *review.Fleet) string { return strings.TrimSpace(decisionWhy(f) + " " + otherWay(f)) }

// otherWay prices the offer of a fleet that has a more pressing decision. It is empty if there is none.
func otherWay(f *review.Fleet) string {
	if f.Offer == nil || f.Decision == review.ApproveSchedule || f.Decision == review.ChangeStrategy || f.Grounds.Schedule != nil {
		return ""
	}
	if f.Schedule.Offered {
		return "A schedule" + aside(sizeRange(f.Schedule.Steps)) + " would then save " + offerSaving(f, f.Schedule.Saving.Or(0)) + "."
	}
	return "The planned strategy would then save " + offerSaving(f, f.Planning.Saving.Or(0)) + "."
}

func offerSaving(f *review.Fleet, share float64) string {
	return words.Percent(share) + ifKnown(f.Offer.CostChangePerMonth, func(change float64) string { return ", or " + money(change, f.Currency) + " a month" })
}

// tally says how many fleets need a decision.
func (r *Review) tally() string {
	watched := len(r.Fleets)
	for i := range r.Fleets {
		if r.Fleets[i].Recorded.Live.Removed {
			watched--
		}
	}
	deciding := len(r.Decisions())
	needs := words.Agreeing(deciding, "needs", "need") + " a decision."
	switch undecided := slices.ContainsFunc(r.Fleets, func(f review.Fleet) bool { return f.Decision == review.Unknown && !f.Recorded.Live.Removed }); {
	case len(r.Fleets) == 0:
		return "There is no history of any fleet for this period."
	case deciding == 0 && (undecided || watched == 0):
		return "There is nothing to approve."
	case deciding == 0:
		return "No fleet needs a decision."
	case deciding == watched:
		return words.Counted(watched, "fleet") + " " + needs
	}
	return fmt.Sprintf("%d of %s %s", deciding, words.Counted(watched, "fleet"), needs)
}

// total sums the decisions in nodes and money. It is empty if none changes the bill.
func (r *Review) total() string {
	var added, removed, offers, unpriced int
	for _, f := range r.Decisions() {
		nodes, offered := f.Grounds.AddedNodes, f.Decision == review.ApproveSchedule || f.Decision == review.ChangeStrategy
		if added, removed = added+max(nodes, 0), removed+max(-nodes, 0); offered {
			offers++
		}
		if (nodes != 0 || offered) && !f.CostChangePerMonth.IsKnown() {
			unpriced++
		}
	}
	var changes []string
	if added > 0 {
		changes = append(changes, "add "+words.Nodes(added))
	}
	if removed > 0 {
		changes = append(changes, "remove "+words.Nodes(removed))
	}
	if offers > 0 {
		changes = append(changes, "change how "+words.Counted(offers, "fleet")+words.Agreeing(offers, " is", " are")+" sized")
	}
	if len(changes) == 0 {
		return ""
	}
	return "Total: " + words.List(changes, "and") + ". " + r.totalCost(unpriced, "with no price")
}

// totalCost says what the changes cost, and how many fleets that leaves out.
func (r *Review) totalCost(omitted int, why string) string {
	if len(r.CostChanges) == 0 {
		return "Set costPerNodeHour in the configuration to see the cost."
	}
	var amounts []string
	for _, c := range r.CostChanges {
		if c.PerMonth > 0 {
			amounts = append(amounts, "costs "+money(c.PerMonth, c.Currency)+" more")
		} else if c.PerMonth < 0 {
			amounts = append(amounts, "saves "+money(c.PerMonth, c.Currency))
		}
	}
	total := "That leaves the cost as it is."
	if len(amounts) > 0 {
		total = "That " + words.List(amounts, "and") + " a month."
	}
	if omitted > 0 {
		total += fmt.Sprintf(" This leaves out %s %s.", words.Counted(omitted, "fleet"), why)
	}
	return total
}

// changesTitle heads the changes of size.
func (r *Review) changesTitle() string {
	if r.To.Sub(r.From) == reviewWeek {
		return "Since last week"
	}
	return "In this period"
}

// sizeChange is a row of the changes of size.
type sizeChange struct {
	fleet                  *review.Fleet
	change, when, followed string
}

// mostChanges is how many changes of one kind are listed for a fleet, before they are counted instead.
const mostChanges = 3

// sizeChanges lists the period's changes of size. Unless all are wanted, a fleet's many changes of one kind are one row.
func (r *Review) sizeChanges(all bool) (rows []sizeChange) {
	followed := map[review.Guide]string{
		review.BySchedule: "the schedule", review.ByAdvice: "live advice", review.ByReview: "the review's size", review.ByNothing: "no advice",
	}
	for i := range r.Fleets {
		f := &r.Fleets[i]
		runs, byGuide := joinRuns(f.Resizes), map[review.Guide][]review.Resize{}
		for _, run := range runs {
			byGuide[run.Followed] = append(byGuide[run.Followed], run)
		}
		for _, run := range runs {
			switch alike := byGuide[run.Followed]; {
			case all || len(alike) <= mostChanges:
				rows = append(rows, sizeChange{f, fmt.Sprintf("%d → %d", run.From, run.To), Moment(run.At), followed[run.Followed]})
			case run.At.Equal(alike[0].At):
				least, most := run.From, run.From
				for _, other := range alike {
					least, most = min(least, other.From, other.To), max(most, other.From, other.To)
				}
				change := fmt.Sprintf("%d changes, between %d and %d", len(alike), least, most)
				rows = append(rows, sizeChange{f, change, "last on " + Moment(alike[len(alike)-1].At), followed[run.Followed]})
			}
		}
	}
	return rows
}

// joinRuns makes one change of several that went the same way for the same reason, as when nodes come or go one by one.
func joinRuns(resizes []review.Resize) (runs []review.Resize) {
	const pause = 30 * time.Minute
	for i, next := range resizes {
		if last := len(runs) - 1; last >= 0 && runs[last].Followed == next.Followed && next.At.Sub(resizes[i-1].At) <= pause &&
			(runs[last].From < runs[last].To) == (next.From < next.To) {
			runs[last].To = next.To
			continue
		}
		runs = append(runs, next)
	}
	return runs
}

// restLines cover what was declined, the fleets that cannot be judged, and in one line those that need nothing.
func (r *Review) restLines() (lines []string) {
	for i := range r.Fleets {
		if f := &r.Fleets[i]; f.Declined != nil && !(f.Urgent && f.Decision == review.Fix && len(f.Grounds.Faults) == 0) {
			lines = append(lines, fmt.Sprintf("For %s, %s.", fleetTitle(f), declinedInWords(f)))
		}
	}
	var settled fleetGroup
	for _, group := range groupFleets(r.Fleets[len(r.Decisions()):], func(f *review.Fleet) string { return f.Headline }) {
		switch f := group[0]; {
		case f.Decision == review.Keep:
			settled = append(settled, slices.DeleteFunc(group, func(f *review.Fleet) bool { return f.Declined != nil })...)
		case len(group) == 1 || f.Grounds.Need.Cause == review.NoLimits:
			lines = append(lines, fmt.Sprintf("No decision for %s. %s", group.names(nil), decisionWhy(f)))
		default:
			lines = append(lines, fmt.Sprintf("No decision for %s: %s.", group.names(nil), lackInWords(f.Grounds.Need.Cause)))
		}
	}
	slices.SortFunc(settled, func(a, b *review.Fleet) int { return strings.Compare(fleetTitle(a), fleetTitle(b)) })
	switch {
	case len(settled) == 1:
		lines = append(lines, fmt.Sprintf("Nothing to do for %s. %s. %s", settled.names(nil), settled[0].Headline, settled[0].Reason))
	case len(settled) > 1:
		lines = append(lines, "Nothing to do for "+settled.names(settledInWords)+".")
	}
	return lines
}

// settledInWords says in a few words how a fleet stays.
func settledInWords(f *review.Fleet) string {
	switch g := &f.Grounds; {
	case g.Schedule != nil:
		return "a schedule of " + sizeRange(g.Schedule)
	case g.Need.Cause == review.OnPlan:
		return "planned"
	case g.Need.Cause == review.UnderADay && g.New:
		return words.Nodes(f.Current) + ", with " + words.Duration(g.Seen) + " of history"
	}
	return keptInWords(f)
}
