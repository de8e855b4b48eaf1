package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/report/webhook"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/internal/words"
)

// chatDetail is how much a message says of each decision.
type chatDetail int

const (
	headlineOnly chatDetail = iota
	withWhy
	withSteps
)

// Message returns the review for a chat, in as much detail as fits. If even the headlines do
// not, the most pressing come first, with a count of the rest. pages is where people reach the
// daemon's pages. If it is empty, each fleet links to the server that its history came from, if any.
func (r *Review) Message(pages string) webhook.Markup {
	const mostWarnings, longestWarning = 3, 200
	head := []webhook.Markup{webhook.Bold("Fleet review") + webhook.Text(", "+r.period())}
	for _, warning := range r.Warnings[:min(len(r.Warnings), mostWarnings)] {
		head = append(head, "Warning: "+webhook.Literal(fmt.Sprintf("%.*s", longestWarning, warning)))
	}
	more := len(r.Warnings) - mostWarnings
	head = append(head, webhook.Text(words.Sentences(onlyIf(more > 0, "the review has "+words.Counted(more, "more warning")), r.tally(), r.total())))

	groups, tail := r.decisionGroups(), r.chatTail()
	decisions := make([]webhook.Markup, len(groups))
	for detail := withSteps; detail >= headlineOnly; detail-- {
		for i, group := range groups {
			decisions[i] = r.chatDecision(group, detail, pages)
		}
		if message := webhook.Lines(slices.Concat(head, decisions, tail)...); message.Fits() {
			return message
		}
	}
	// The other two parts go, and then the least pressing decisions.
	for shown, left := len(groups), 0; ; shown, left = shown-1, left+len(groups[shown-1]) {
		rest := "The whole review has " + onlyIf(left > 0, words.Counted(left, "more decision")+", ") + "the changes of size and the other fleets."
		if message := webhook.Lines(slices.Concat(head, decisions[:shown], []webhook.Markup{webhook.Text(rest)})...); shown == 0 || message.Fits() {
			return message
		}
	}
}

func (r *Review) chatDecision(group []*review.Fleet, detail chatDetail, pages string) webhook.Markup {
	const indent = "\n    "
	f := group[0]
	text := "• " + webhook.Literal(fleetTitle(f)) + " " + webhook.Text(pricedVerdict(f).Text) + r.chatLink(f, pages)
	if len(group) > 1 {
		text = "• " + webhook.Text(f.Headline+": "+listed(group, fleetTitle)) + r.chatLink(f, pages)
	}
	if detail >= withWhy {
		text += indent + webhook.Text(shortWhy(group))
	}
	// A command that the chat would alter must not be pasted, nor the steps around it.
	if detail < withSteps || slices.ContainsFunc(f.Steps, func(s fleet.Step) bool { return !webhook.Verbatim(s.Command.Or("")) }) {
		return text
	}
	for i, step := range f.Steps {
		text += indent + webhook.Text(fmt.Sprintf("%d. %s", i+1, step.Text))
		if command, ok := step.Command.Get(); ok {
			text += " " + webhook.Literal(command)
		}
	}
	if entry := r.declineEntry(f); entry != "" {
		text += indent + declineLabel + " " + webhook.Literal(entry)
	}
	return text
}

// chatTail is the changes of size, and the other fleets.
func (r *Review) chatTail() (lines []webhook.Markup) {
	for i, row := range r.changes(false).Rows {
		if i == 0 {
			lines = append(lines, webhook.Bold(r.changesTitle()))
		}
		name, change, followed := row[0].Text, row[1].Text, row[3].Text
		lines = append(lines, "• "+webhook.Literal(name)+webhook.Text(" "+change+", following "+followed))
	}
	for i, line := range r.restLines() {
		if i == 0 && len(lines) > 0 {
			lines = append(lines, webhook.Bold("The rest"))
		}
		lines = append(lines, webhook.Text(line))
	}
	return lines
}

// chatLink leads to a fleet's review. It is empty if no server has one.
func (r *Review) chatLink(f *review.Fleet, pages string) webhook.Markup {
	for _, source := range f.Recorded.Sources {
		if server, ok := source.(interface{ PagesURL() string }); ok && pages == "" {
			pages = server.PagesURL()
		}
	}
	if pages == "" {
		return ""
	}
	return " " + webhook.Link(strings.TrimRight(pages, "/")+"/review?"+r.query(f), "steps")
}
