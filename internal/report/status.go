package report

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// LiveFleet is a fleet at its last poll, with the advice for it.
type LiveFleet struct {
	fleet.Inventory
	Advice *fleet.Advice
	// Server is the daemon that told of it. It is empty for a fleet that was polled here.
	Server string
}

// LiveFleets returns the fleets that were polled here.
func LiveFleets(views []fleet.View, now time.Time) []LiveFleet {
	fleets := make([]LiveFleet, len(views))
	for i := range views {
		fleets[i] = LiveFleet{Inventory: views[i].Inventory(now), Advice: &views[i].Advice}
	}
	return fleets
}

// Attention returns what the fleet needs of a person.
func (f *LiveFleet) Attention() fleet.Attention {
	condition := f.Advice.Condition()
	condition.StaleList, condition.Overdue = f.Stale.IsKnown(), f.Overdue
	return condition.Attention()
}

// Verdict is the fleet's headline, in the tone of what it needs.
func (f *LiveFleet) Verdict() document.Phrase {
	if f.Overdue {
		return document.Bad.Say("The exporter has stopped polling this fleet")
	}
	settled := f.Advice.Reason == recommend.ReasonSteady || f.Advice.Reason == recommend.ReasonStanding
	return toneOf(f.Attention(), settled).Say(f.Advice.Headline + onlyIf(f.Advice.Urgent, " (urgent)"))
}

// toneOf is that of what a fleet needs. To need nothing is good only if its size is known to be right.
func toneOf(attention fleet.Attention, settled bool) document.Tone {
	switch {
	case attention >= fleet.NeedsLook:
		return document.Bad
	case attention >= fleet.NeedsFix:
		return document.Warn
	case attention == fleet.NeedsRemoval:
		return document.Notice
	case settled:
		return document.Good
	}
	return document.Plain
}

// Answering says how many of the fleet's nodes answered, as in "2 of 3", and totals their
// resident cells. While a node is silent, a plus sign says that there may be more.
func (f *LiveFleet) Answering() (nodes, cells document.Phrase) {
	up, total := 0, uint64(0)
	for i := range f.Nodes {
		if state := f.Nodes[i].State; state != nil {
			up, total = up+1, total+state.Occupied
		}
	}
	nodes.Text, cells.Text = fmt.Sprintf("%d of %d", up, len(f.Nodes)), words.Number(total)
	if up < len(f.Nodes) {
		nodes.Tone, cells.Text = document.Bad, cells.Text+"+"
	}
	if up == 0 {
		cells.Text = Unknown
	}
	return nodes, cells
}

// faults are the findings above info, and what is wrong with the exporter's own view, in the same form.
func (f *LiveFleet) faults() []recommend.Finding {
	if f.Overdue {
		return []recommend.Finding{{Code: "no recent poll", Detail: "The last poll was at " + Moment(f.PolledAt) + ".", Remedy: "Read the exporter's log."}}
	}
	faults := slices.DeleteFunc(slices.Clone(f.Advice.Findings), func(finding recommend.Finding) bool { return finding.Severity == recommend.Info })
	if cause, ok := f.Stale.Get(); ok {
		faults = slices.Insert(faults, 0, recommend.Finding{Code: "a stale list of nodes", Detail: staleInWords(cause)})
	}
	return faults
}

// leastSharing is how many fleets must have a fault for it to be told once, and not with each of them.
const leastSharing = 3

// Overview is a list of fleets, with those that most need a person first.
type Overview struct {
	fleets []LiveFleet
	// namesakes counts the fleets of each ID, and sharing has the fleets with each fault.
	namesakes map[fleet.ID]int
	sharing   map[recommend.Code][]*LiveFleet
}

// NewOverview puts fleets in order.
func NewOverview(fleets []LiveFleet) *Overview {
	o := &Overview{slices.Clone(fleets), map[fleet.ID]int{}, map[recommend.Code][]*LiveFleet{}}
	slices.SortStableFunc(o.fleets, func(a, b LiveFleet) int {
		// Among the urgent, a fleet to which nodes can be added now comes first.
		return cmp.Or(cmp.Compare(b.Attention(), a.Attention()), cmp.Compare(growth(b.Advice), growth(a.Advice)), a.ID().Compare(b.ID()))
	})
	for i := range o.fleets {
		f := &o.fleets[i]
		o.namesakes[f.ID()]++
		for _, fault := range f.faults() {
			o.sharing[fault.Code] = append(o.sharing[fault.Code], f)
		}
	}
	return o
}

func growth(a *fleet.Advice) int { return max(a.Recommended.Or(0)-a.Current, 0) }

// Tally says how many of the fleets need a person.
func (o *Overview) Tally() string {
	needy := sort.Search(len(o.fleets), func(i int) bool { return !o.fleets[i].Attention().NeedsPerson() })
	if needy == 0 {
		return "No fleet needs a person"
	}
	return words.Counted(needy, "fleet") + words.Agreeing(needy, " needs", " need") + " a person"
}

// name tells a fleet from any namesake on another server.
func (o *Overview) name(f *LiveFleet) string {
	if _, server, ok := strings.Cut(f.Server, "://"); ok && o.namesakes[f.ID()] > 1 {
		return f.ID().String() + aside(server)
	}
	return f.ID().String()
}

// ownFaults are those of a fleet that are not told once for many.
func (o *Overview) ownFaults(f *LiveFleet) []recommend.Finding {
	return slices.DeleteFunc(f.faults(), func(fault recommend.Finding) bool { return len(o.sharing[fault.Code]) >= leastSharing })
}

// needsOwnWords reports whether a fleet needs a person for more than a fault that it shares.
func (o *Overview) needsOwnWords(f *LiveFleet) bool {
	ownAdvice := !f.Overdue && (f.Advice.Action != recommend.Hold || f.Advice.Urgent || f.Advice.Blocked != nil)
	return f.Attention().NeedsPerson() && (ownAdvice || len(f.faults()) == 0 || len(o.ownFaults(f)) > 0)
}

// SharedFaults has a paragraph for each fault that many fleets have, with the first of them as its example.
func (o *Overview) SharedFaults() (blocks []document.Block) {
	for i := range o.fleets {
		first := &o.fleets[i]
		for _, fault := range first.faults() {
			if sharing := o.sharing[fault.Code]; len(sharing) >= leastSharing && sharing[0] == first {
				text := fmt.Sprintf("%d fleets share one fault, %s: %s. In %s: %s %s",
					len(sharing), fault.Code, listed(sharing, o.name), o.name(first), fault.Detail, fault.Remedy)
				blocks = append(blocks, document.Warn.Say(strings.TrimSpace(text)))
			}
		}
	}
	return blocks
}

// Table has a row for each fleet. With link, which gives the address of a fleet's page, the rows also say why.
func (o *Overview) Table(link func(fleet.ID) string) document.Table {
	table := document.Table{Columns: []string{"Fleet", "Nodes up", "Cells", "Advice"}, Figures: 2}
	for i := range o.fleets {
		f := &o.fleets[i]
		name, verdict, faults := document.Phrase{Text: o.name(f)}, f.Verdict(), len(f.faults())
		verdict.Text += onlyIf(faults > 0 && !f.Overdue, " · "+words.Counted(faults, "fault")+" to fix")
		if link != nil {
			name.Link = link(f.ID())
		}
		if link != nil && o.needsOwnWords(f) && !f.Overdue {
			verdict.More = f.Advice.Summary
			for _, fault := range o.ownFaults(f) {
				verdict.More += "\nFault: " + fault.Detail
			}
		}
		nodes, cells := f.Answering()
		table.Rows = append(table.Rows, []document.Phrase{name, nodes, cells, verdict})
	}
	return table
}

// Status is the text of the status command.
type Status struct {
	Fleets []LiveFleet
	// Warnings say which fleets are missing.
	Warnings []string
	// Whole shows all of every fleet, as a lone fleet always is.
	Whole bool
}

// Document has a row for each fleet, and then the steps for those that need a person.
func (s Status) Document() *document.Document {
	o, whole := NewOverview(s.Fleets), s.Whole || len(s.Fleets) == 1
	opening := Warnings(s.Warnings)
	switch {
	case len(s.Fleets) == 0:
		opening = append(opening, document.Plain.Say("No fleet was found."))
	case len(s.Fleets) > 1:
		opening = append(opening, document.Heading(o.Tally()), o.Table(nil))
	}
	if !whole {
		opening = append(opening, o.SharedFaults()...)
	}
	d := &document.Document{Sections: []document.Section{{Blocks: opening}}}
	for i := range o.fleets {
		f := &o.fleets[i]
		section := document.Section{Title: o.name(f), Badge: f.Verdict(), Blocks: f.AdviceBlocks()}
		switch {
		case whole:
			section.Blocks = slices.Concat(section.Blocks, Nodes(f.Nodes), Findings(f.Advice.Findings))
		case o.needsOwnWords(f):
			// The advice has told of the faults that are no finding.
			findings := slices.DeleteFunc(o.ownFaults(f), func(fault recommend.Finding) bool { return fault.Severity == "" })
			section.Compact, section.Blocks = true, append(section.Blocks, Findings(findings)...)
		default:
			continue
		}
		d.Sections = append(d.Sections, section)
	}
	if !whole && len(s.Fleets) > 0 {
		more := "--fleet NAME shows one fleet's nodes and findings, and --all shows every fleet's."
		d.Sections = append(d.Sections, document.Section{Blocks: paragraphs(document.Quiet, more)})
	}
	return d
}
