package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// This file has the three parts of a short review, for a document and for a chat alike:
// the decisions, the changes of size, and the fleets that need nothing.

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

func (r *Review) period() string {
	const withYear = "Mon 2 Jan 2006 15:04 MST"
	return fmt.Sprintf("%s to %s (%s)", r.From.Format(withYear), r.To.Format(withYear), words.Duration(r.Request.Period))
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
func shortWhy(f *review.Fleet) string {
	if f.Offer == nil || f.Decision.IsOffer() || f.Grounds.Schedule != nil {
		return why(f)
	}
	way := map[recommend.Strategy]string{recommend.Scheduled: "A schedule", recommend.Planned: "The planned strategy"}[f.Offer.Strategy]
	saved := ifKnown(f.Offer.CostChangePerMonth, func(change float64) string { return money(change, f.Currency) + " a month" })
	return why(f) + " " + way + " would then save " + cmp.Or(saved, "nodes") + "."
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
			amounts = append(amounts, "costs "+amount+" more")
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
	for _, group := range groupFleets(r.Fleets, func(f *review.Fleet) string { return onlyIf(f.Declined == nil, f.Headline) }) {
		switch f := group[0]; {
		case f.Decision == review.Unknown:
			alike := !slices.ContainsFunc(group, func(other *review.Fleet) bool { return other.Reason != f.Reason })
			lines = append(lines, "No decision for "+listed(group, fleetTitle)+". "+cmp.Or(onlyIf(alike, f.Reason), words.Sentences(lackInWords(f.Grounds.Need.Cause))))
		case f.Decision == review.Keep && f.Declined == nil:
			settled, kept = append(settled, group...), append(kept, "For "+listed(group, fleetTitle)+": keep "+keptInWords(f)+".")
		}
	}
	switch {
	case len(settled) == 1:
		return append(lines, "Nothing to do for "+fleetTitle(settled[0])+". "+settled[0].Headline+". "+settled[0].Reason)
	case len(settled) > mostListed:
		return append(lines, "Nothing to do for "+listed(settled, fleetTitle)+".")
	}
	return append(lines, nonEmpty(onlyIf(kept != nil, "Nothing to do. "+strings.Join(kept, " ")))...)
}
