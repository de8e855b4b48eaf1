package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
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
		return document.Phrase{Text: "The exporter has stopped polling this fleet", Tone: document.Bad}
	}
	verdict := document.Words(f.Advice.Headline)
	switch f.Attention() {
	case fleet.NeedsRescue:
		verdict.Text, verdict.Tone = verdict.Text+" (urgent)", document.Bad
	case fleet.NeedsLook:
		verdict.Tone = document.Bad
	case fleet.NeedsGrowth, fleet.NeedsFix:
		verdict.Tone = document.Warn
	case fleet.NeedsRemoval:
		verdict.Tone = document.Notice
	case fleet.NeedsNothing:
		if f.Advice.Reason == recommend.ReasonSteady {
			verdict.Tone = document.Good
		}
	}
	return verdict
}

// Answering says how many of the fleet's nodes answered, as in "2 of 3".
func (f *LiveFleet) Answering() document.Phrase {
	up := 0
	for i := range f.Nodes {
		if f.Nodes[i].Up {
			up++
		}
	}
	phrase := document.Words(fmt.Sprintf("%d of %d", up, len(f.Nodes)))
	if up < len(f.Nodes) {
		phrase.Tone = document.Bad
	}
	return phrase
}

// cells totals the resident cells. While a node is silent, a plus sign says that there may be more.
func (f *LiveFleet) cells() string {
	var total poller.Optional[uint64]
	more := ""
	for i := range f.Nodes {
		if state := f.Nodes[i].State; state != nil {
			total = poller.Known(total.Or(0) + state.Occupied)
		} else {
			more = "+"
		}
	}
	if !total.IsKnown() {
		return Unknown
	}
	return Count(total) + more
}

// fault is something wrong that other fleets may have too.
type fault struct {
	// name is the same for every fleet that has it.
	name           string
	detail, remedy string
}

func (f *LiveFleet) faults() (faults []fault) {
	if f.Overdue {
		return []fault{{"no recent poll", "The last poll was at " + Moment(f.PolledAt) + ".", "Read the exporter's log, and restart it if it is stuck."}}
	}
	if cause, ok := f.Stale.Get(); ok {
		faults = append(faults, fault{"a list of nodes that may be out of date", "The list of nodes may be out of date: " + cause + ".", ""})
	}
	for _, finding := range f.Advice.Findings {
		if finding.Severity != recommend.Info {
			faults = append(faults, fault{string(finding.Code), finding.Detail, finding.Remedy})
		}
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
	sharing   map[string][]*LiveFleet
}

// NewOverview puts fleets in order.
func NewOverview(fleets []LiveFleet) *Overview {
	o := &Overview{slices.Clone(fleets), map[fleet.ID]int{}, map[string][]*LiveFleet{}}
	slices.SortStableFunc(o.fleets, func(a, b LiveFleet) int {
		// Among the urgent, a fleet to which nodes can be added now comes first.
		return cmp.Or(cmp.Compare(b.Attention(), a.Attention()), cmp.Compare(growth(b.Advice), growth(a.Advice)), a.ID().Compare(b.ID()))
	})
	for i := range o.fleets {
		f := &o.fleets[i]
		o.namesakes[f.ID()]++
		for _, fault := range f.faults() {
			o.sharing[fault.name] = append(o.sharing[fault.name], f)
		}
	}
	return o
}

func growth(a *fleet.Advice) int { return max(a.Recommended.Or(0)-a.Current, 0) }

// Tally says how many of the fleets need a person.
func (o *Overview) Tally() string {
	needy := 0
	for i := range o.fleets {
		if o.fleets[i].Attention().NeedsPerson() {
			needy++
		}
	}
	if needy == 0 {
		return "No fleet needs a person"
	}
	return words.Counted(needy, "fleet") + words.Agreeing(needy, " needs", " need") + " a person"
}

// name tells a fleet from any namesake on another server.
func (o *Overview) name(f *LiveFleet) string {
	if _, server, ok := strings.Cut(f.Server, "://"); ok && o.namesakes[f.ID()] > 1 {
		return f.ID().String() + " (" + server + ")"
	}
	return f.ID().String()
}

func (o *Overview) isShared(f fault) bool { return len(o.sharing[f.name]) >= leastSharing }

// ownFaults are those of a fleet that are not told once for many.
func (o *Overview) ownFaults(f *LiveFleet) []fault { return slices.DeleteFunc(f.faults(), o.isShared) }

// onlyShares reports whether a shared fault is all that is wrong with a fleet.
func (o *Overview) onlyShares(f *LiveFleet) bool {
	ownAdvice := !f.Overdue && (f.Advice.Action != recommend.Hold || f.Advice.Urgent || f.Advice.Blocked != nil)
	return len(f.faults()) > 0 && len(o.ownFaults(f)) == 0 && !ownAdvice
}

// SharedFaults has a paragraph for each fault that many fleets have, with the first of them as its example.
func (o *Overview) SharedFaults() (blocks []document.Block) {
	const mostNamed = 10
	for i := range o.fleets {
		first := &o.fleets[i]
		for _, fault := range first.faults() {
			sharing := o.sharing[fault.name]
			if !o.isShared(fault) || sharing[0] != first {
				continue
			}
			var names []string
			for _, f := range sharing[:min(len(sharing), mostNamed)] {
				names = append(names, o.name(f))
			}
			if len(sharing) > mostNamed {
				names = append(names, words.Number(len(sharing)-mostNamed)+" more")
			}
			text := fmt.Sprintf("%d fleets share one fault, %s: %s. In %s: %s %s",
				len(sharing), fault.name, words.List(names, "and"), names[0], fault.detail, fault.remedy)
			blocks = append(blocks, document.Paragraph{Text: strings.TrimSpace(text), Tone: document.Warn})
		}
	}
	return blocks
}

// Table has a row for each fleet. With link, which gives the address of a fleet's page, the rows also say why.
func (o *Overview) Table(link func(fleet.ID) string) document.Table {
	table := document.Table{Columns: []document.Column{
		{Name: "Fleet"}, {Name: "Nodes up", Numeric: true}, {Name: "Cells", Numeric: true}, {Name: "Advice"},
	}}
	for i := range o.fleets {
		f := &o.fleets[i]
		name, verdict := document.Words(o.name(f)), f.Verdict()
		if n := len(f.faults()); n > 0 && !f.Overdue {
			verdict.Text += " · " + words.Counted(n, "fault") + " to fix"
		}
		if link != nil {
			name.Link, verdict.More = link(f.ID()), o.why(f)
		}
		table.Rows = append(table.Rows, []document.Phrase{name, f.Answering(), {Text: f.cells()}, verdict})
	}
	return table
}

// why is empty for a fleet that needs nobody, or that only shares a fault.
func (o *Overview) why(f *LiveFleet) string {
	if !f.Attention().NeedsPerson() || f.Overdue || o.onlyShares(f) {
		return ""
	}
	lines := []string{f.Advice.Summary}
	for _, fault := range o.ownFaults(f) {
		lines = append(lines, "Fault: "+fault.detail)
	}
	return strings.Join(lines, "\n")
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
		opening = append(opening, document.Paragraph{Text: "No fleet was found."})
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
		case f.Attention().NeedsPerson() && !o.onlyShares(f):
			section.Blocks = slices.Concat(section.Blocks, Findings(o.ownFindings(f)))
		default:
			continue
		}
		d.Sections = append(d.Sections, section)
	}
	if !whole && len(s.Fleets) > 0 {
		more := document.Paragraph{Text: "--fleet NAME shows one fleet's nodes and findings, and --all shows every fleet's.", Tone: document.Quiet}
		d.Sections = append(d.Sections, document.Section{Blocks: []document.Block{more}})
	}
	return d
}

// ownFindings are the findings among a fleet's own faults.
func (o *Overview) ownFindings(f *LiveFleet) []recommend.Finding {
	own := o.ownFaults(f)
	return slices.DeleteFunc(slices.Clone(f.Advice.Findings), func(finding recommend.Finding) bool {
		return !slices.ContainsFunc(own, func(fault fault) bool { return fault.name == string(finding.Code) })
	})
}
