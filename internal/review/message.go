package review

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/report/webhook"
)

// mostPosted is how many decisions, and how many warnings, a message lists. Chat services cut a long one short.
const mostPosted = 20

// Message returns the decisions for a chat. pages is where people reach the daemon's pages.
// If it is empty, each fleet links to the server that its history came from, if any.
func (r *Review) Message(pages string) webhook.Markup {
	var text strings.Builder
	line := func(markup webhook.Markup) { text.WriteString(string(markup) + "\n") }
	line(webhook.Bold("Fleet review") + webhook.Text(", "+r.period()))
	for _, warning := range r.Warnings[:min(len(r.Warnings), mostPosted)] {
		line("Warning: " + webhook.Literal(warning))
	}
	line(webhook.Text(r.tally()))
	decisions := r.Decisions()
	for i := range decisions[:min(len(decisions), mostPosted)] {
		f := &decisions[i]
		entry := "• " + webhook.Literal(f.title()) + " " + webhook.Text(f.headline())
		if change, ok := f.costChange().Get(); ok {
			entry += " (" + webhook.Text(signedMoney(change, f.Currency)) + " a month)"
		}
		if link := r.link(f, pages); link != "" {
			entry += " " + webhook.Link(link, "steps")
		}
		line(entry)
	}
	if left := len(decisions) - mostPosted; left > 0 {
		line(webhook.Text(fmt.Sprintf("The review has %d more.", left)))
	}
	if total := r.total(); total != "" {
		line(webhook.Text(total))
	}
	return webhook.Markup(strings.TrimSpace(text.String()))
}

// link returns the URL of a fleet's part of the review, or "" if no server has one.
func (r *Review) link(f *Fleet, pages string) string {
	for _, source := range f.entry.Sources {
		if server, ok := source.(interface{ PagesURL() string }); ok && pages == "" {
			pages = server.PagesURL()
		}
	}
	if pages == "" {
		return ""
	}
	return strings.TrimRight(pages, "/") + "/review?" + r.query(f).Encode()
}

// query asks a daemon for the same review, of one fleet.
func (r *Review) query(f *Fleet) url.Values {
	query := url.Values{"fleet": {f.ID().String()}}
	if period := r.request.Period; period%day != 0 {
		query.Set("period", period.String())
	} else if period != week {
		query.Set("period", fmt.Sprintf("%dd", period/day))
	}
	if zone := r.To.Location().String(); zone != "UTC" && zone != "Local" {
		query.Set("tz", zone)
	}
	return query
}
