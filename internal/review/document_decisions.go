package review

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
)

// decisionBlocks open the review: a line for each fleet that needs a person, and the total.
func (r *Review) decisionBlocks(output Output) []document.Block {
	blocks := []document.Block{document.Paragraph{Text: r.tally()}}
	if decisions := r.Decisions(); len(decisions) > 0 {
		blocks = append(blocks, r.costTable(len(decisions), "Decision", output, func(f *Fleet) document.Phrase {
			return document.Phrase{Text: f.headline(), Tone: f.badge().Tone}
		}))
	}
	if total := r.total(); total != "" {
		blocks = append(blocks, document.Paragraph{Text: total})
	}
	return blocks
}

// costTable has a line for each of the first fleets. Its column of costs is left out when there is none.
func (r *Review) costTable(fleets int, heading string, output Output, line func(*Fleet) document.Phrase) document.Table {
	table := document.Table{Columns: []document.Column{{Name: "Fleet"}, {Name: heading}}}
	if len(r.CostChanges) > 0 {
		table.Columns = append(table.Columns, document.Column{Name: "Change a month", Numeric: true})
	}
	for i := range fleets {
		f, cost := &r.Fleets[i], report.Unknown
		if change, ok := f.costChange().Get(); ok {
			cost = signedMoney(change, f.Currency)
		}
		table.Rows = append(table.Rows, []document.Phrase{r.name(i, output), line(f), {Text: cost}}[:len(table.Columns)])
	}
	return table
}

// headline is for a list, in which the urgent must stand out in words.
func (f *Fleet) headline() string {
	if f.Urgent {
		return "Urgent. " + f.Headline
	}
	return f.Headline
}

// tally says how many fleets need a decision, and how many could not be judged.
func (r *Review) tally() string {
	var why sentences
	if len(r.Fleets) == 0 || len(r.Unmatched) > 0 {
		why.add("%s", r.noHistory())
	}
	all, deciding, unknown, short, gone := len(r.Fleets), len(r.Decisions()), 0, 0, 0
	for i := range r.Fleets {
		if f := &r.Fleets[i]; f.entry.Live.Removed {
			all, gone = all-1, gone+1
		} else if f.Decision == Unknown {
			unknown++
			if f.Coverage < leastCoverage && r.To.Sub(f.LastSeen) <= forgotten && f.FromPrometheus == 0 {
				short++
			}
		}
	}
	switch {
	case all == 0 && gone > 0:
		why.add("No fleet in this review is being watched.")
		return why.String()
	case all == 0:
	case unknown == all:
		why.add("No fleet can be judged.")
	case deciding == 0 && unknown == 0:
		why.add("No fleet needs a decision.")
	case deciding == 0:
		why.add("%d of %d fleets cannot be judged. The rest need no decision.", unknown, all)
	case deciding == all:
		why.add("%s %s a decision.", english.Plural(all, "fleet", ""), english.PluralWord(all, "needs", "need"))
	default:
		why.add("%d of %s %s a decision.", deciding, english.Plural(all, "fleet", ""), english.PluralWord(deciding, "needs", "need"))
		if unknown > 0 {
			why.add("Another %d cannot be judged.", unknown)
		}
	}
	if gone > 0 {
		why.add("History also has %s that the exporter no longer watches.", english.Plural(gone, "fleet", ""))
	}
	if short > 0 {
		why.add("Where history is too short, review a shorter period, or read it from Prometheus with --prometheus-url.")
	}
	return why.String()
}

// noHistory is for a review that lacks some or all of what was asked for.
func (r *Review) noHistory() string {
	if len(r.Unmatched) == 0 {
		return "There is no history of any fleet for this period."
	}
	return fmt.Sprintf("There is no history of %s for this period. Check the name in a review of all fleets.", english.WordSeries(r.Unmatched, "or"))
}

// total sums the decisions in nodes and money. It is empty if none changes a size.
func (r *Review) total() string {
	var added, removed, unpriced int
	for _, f := range r.Decisions() {
		added, removed = added+max(f.nodeChange, 0), removed+max(-f.nodeChange, 0)
		if f.nodeChange != 0 && !f.CostChangePerMonth.IsKnown() {
			unpriced++
		}
	}
	var changes []string
	if added > 0 {
		changes = append(changes, "add "+nodes(added))
	}
	if removed > 0 {
		changes = append(changes, "remove "+nodes(removed))
	}
	if len(changes) == 0 {
		return ""
	}
	return "Total: " + strings.Join(changes, " and ") + ". " + r.totalCost(omissions{unpriced: unpriced})
}

// omissions count the fleets that a total leaves out. Those that are incomparable have a price and an answer, but nothing to set them against.
type omissions struct{ unanswered, unpriced, incomparable int }

func (o omissions) String() string {
	var parts []string
	add := func(fleets int, why string) {
		if fleets > 0 {
			parts = append(parts, english.Plural(fleets, "fleet", "")+" "+why)
		}
	}
	add(o.unanswered, "with no firm answer")
	add(o.unpriced, "with no price")
	add(o.incomparable, "whose present size or memory is unknown")
	return english.WordSeries(parts, "and")
}

// totalCost says what the changes cost, and which fleets that leaves out.
func (r *Review) totalCost(omitted omissions) string {
	if len(r.CostChanges) == 0 && omitted.unpriced > 0 {
		return "Set costPerNodeHour in the configuration to see the cost."
	} else if len(r.CostChanges) == 0 {
		return fmt.Sprintf("There is no total, because the review has only %s.", omitted)
	}
	var amounts []string
	for _, c := range r.CostChanges {
		switch amount := money(math.Abs(c.PerMonth), c.Currency); {
		case c.PerMonth > 0:
			amounts = append(amounts, "costs "+amount+" more")
		case c.PerMonth < 0:
			amounts = append(amounts, "saves "+amount)
		}
	}
	total := "That leaves the cost as it is."
	if len(amounts) > 0 {
		total = "That " + english.WordSeries(amounts, "and") + " a month."
	}
	if omitted != (omissions{}) {
		total += fmt.Sprintf(" This leaves out %s.", omitted)
	}
	return total
}
