package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/report/webhook"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/internal/words"
)

// Message returns the review for a chat, in as much detail as fits. If even the headlines do
// not, the most pressing come first, with a count of the rest. pages is where people reach the
// daemon's pages. If it is empty, each fleet links to the server that its history came from, if any.
func (r *Review) Message(pages string) webhook.Markup {
	const longestWarnings = 600
	head := webhook.Bold("Fleet review") + webhook.Text(", "+r.period())
	if len(r.Warnings) > 0 {
		head += "\nWarning: " + webhook.Literal(fmt.Sprintf("%.*s", longestWarnings, strings.Join(r.Warnings, " ")))
	}
	head += "\n" + webhook.Text(words.Sentences(r.tally(), r.total()))

	var tail webhook.Markup
	for _, section := range (&document.Document{Sections: r.closingSections()}).Shown() {
		if section.Title != "" {
			tail += "\n" + webhook.Bold(section.Title)
		}
		tail += chatLines("\n", section.Blocks)
	}
	// Each decision gives up its steps, and then its why.
	decisions := r.decisions()
	message := func(shown, mostBlocks int, tail webhook.Markup) webhook.Markup {
		text := head
		for _, d := range decisions[:shown] {
			text += "\n• " + webhook.Literal(d.Title) + " " + webhook.Text(d.Badge.Text) + r.chatLink(d.fleets[0], pages)
			text += chatLines("\n    ", d.Blocks[:min(len(d.Blocks), mostBlocks)])
		}
		return text + tail
	}
	for _, mostBlocks := range []int{math.MaxInt, 1, 0} {
		if text := message(len(decisions), mostBlocks, tail); text.Fits() {
			return text
		}
	}
	// The other two parts go, and then the least pressing decisions.
	for shown, left := len(decisions), 0; ; shown, left = shown-1, left+len(decisions[shown-1].fleets) {
		rest := "The whole review has " + onlyIf(left > 0, words.Counted(left, "more decision")+", ") + "the changes of size and the other fleets."
		if text := message(shown, 0, "\n"+webhook.Text(rest)); shown == 0 || text.Fits() {
			return text
		}
	}
}

// chatLines writes blocks as lines, each after a lead.
func chatLines(lead webhook.Markup, blocks []document.Block) (text webhook.Markup) {
	for _, block := range blocks {
		switch b := block.(type) {
		case document.Phrase:
			text += lead + webhook.Text(b.Text)
		case document.Steps:
			// A command that the chat would alter must not be pasted, nor the steps around it.
			if slices.ContainsFunc(b, func(s fleet.Step) bool { return !webhook.Verbatim(s.Command.Or("")) }) {
				return text
			}
			for i, step := range b {
				text += lead + webhook.Text(fmt.Sprintf("%d. %s", i+1, step.Text))
				if command, ok := step.Command.Get(); ok {
					text += " " + webhook.Literal(command)
				}
			}
		case document.Code:
			if b.Text != "" && webhook.Verbatim(b.Text) {
				text += lead + webhook.Text(b.Label) + " " + webhook.Literal(b.Text)
			}
		}
	}
	return text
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
	return " " + webhook.Link(strings.TrimRight(pages, "/")+"/"+r.page(f), "steps")
}
