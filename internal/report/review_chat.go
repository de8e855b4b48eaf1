package report

import (
	"fmt"
	"slices"
	"strings"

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
	if more := len(r.Warnings) - mostWarnings; more > 0 {
		head = append(head, webhook.Text("The review has "+words.Counted(more, "more warning")+"."))
	}
	head = append(head, webhook.Text(strings.TrimSpace(r.tally()+" "+r.total())))
	changes, rest := r.chatChanges(), []webhook.Markup{}
	for _, line := range r.restLines() {
		rest = append(rest, webhook.Text(line))
	}

	groups := r.decisionGroups()
	decisions := make([]webhook.Markup, len(groups))
	for detail := withSteps; detail >= headlineOnly; detail-- {
		for i, group := range groups {
			decisions[i] = r.chatDecision(group, detail, pages)
		}
		if message := webhook.Lines(slices.Concat(head, decisions, changes, rest)...); message.Fits() {
			return message
		}
	}
	// The other two parts shrink to a line, and then the least pressing decisions go.
	var left int
	for shown := len(groups); ; shown-- {
		message := webhook.Lines(slices.Concat(head, decisions[:shown], []webhook.Markup{r.chatRemainder(left)})...)
		if shown == 0 || message.Fits() {
			return message
		}
		left += len(groups[shown-1])
	}
}

func (r *Review) chatDecision(group fleetGroup, detail chatDetail, pages string) webhook.Markup {
	f := group[0]
	if len(group) > 1 {
		return "• " + webhook.Text(f.Headline+": "+group.names(nil))
	}
	lines := []webhook.Markup{"• " + webhook.Literal(fleetTitle(f)) + " " + webhook.Text(listedHeadline(f)+aside(monthlyChange(f)))}
	if link := r.chatLink(f, pages); link != "" {
		lines[0] += " " + webhook.Link(link, "steps")
	}
	const indent = "    "
	if detail >= withWhy {
		lines = append(lines, indent+webhook.Text(shortWhy(f)))
	}
	if detail < withSteps {
		return webhook.Lines(lines...)
	}
	var steps []webhook.Markup
	for i, step := range f.Steps {
		line := indent + webhook.Text(fmt.Sprintf("%d. %s", i+1, step.Text))
		if command, ok := step.Command.Get(); ok && !webhook.Verbatim(command) {
			return webhook.Lines(lines...) // A command that the chat would alter must not be pasted, nor the steps around it.
		} else if ok {
			line += " " + webhook.Literal(command)
		}
		steps = append(steps, line)
	}
	if entry := r.declineEntry(f); entry != "" {
		steps = append(steps, indent+"To decline, add to its calendar: "+webhook.Literal(entry))
	}
	return webhook.Lines(append(lines, steps...)...)
}

func (r *Review) chatChanges() []webhook.Markup {
	rows := r.sizeChanges(false)
	if len(rows) == 0 {
		return nil
	}
	lines := []webhook.Markup{webhook.Bold(r.changesTitle())}
	for _, row := range rows {
		lines = append(lines, "• "+webhook.Literal(fleetTitle(row.fleet))+webhook.Text(" "+row.change+", following "+row.followed))
	}
	return lines
}

// chatRemainder counts what a message has no room for.
func (r *Review) chatRemainder(decisions int) webhook.Markup {
	var resized int
	for i := range r.Fleets {
		if len(r.Fleets[i].Resizes) > 0 {
			resized++
		}
	}
	var parts []string
	if decisions > 0 {
		parts = append(parts, words.Counted(decisions, "more decision"))
	}
	if resized > 0 {
		parts = append(parts, "the changes of size of "+words.Counted(resized, "fleet"))
	}
	if rest := len(r.Fleets) - len(r.Decisions()); rest > 0 {
		parts = append(parts, words.Counted(rest, "fleet")+" with nothing to approve")
	}
	if len(parts) == 0 {
		return ""
	}
	return webhook.Text("The whole review has " + words.List(parts, "and") + ".")
}

// chatLink returns the URL of a fleet's review, or "" if no server has one.
func (r *Review) chatLink(f *review.Fleet, pages string) string {
	for _, source := range f.Recorded.Sources {
		if server, ok := source.(interface{ PagesURL() string }); ok && pages == "" {
			pages = server.PagesURL()
		}
	}
	if pages == "" {
		return ""
	}
	return strings.TrimRight(pages, "/") + "/review?" + r.query(f)
}
