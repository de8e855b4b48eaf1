package pages

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/words"
)

// overview is the page at /, which lists the fleets.
func (s *site) overview(v *visit) (*document.Document, int) {
	typed, onlyNeedy := strings.TrimSpace(v.query.Get("filter")), v.query.Get("show") == "needy"
	field := document.Field{Label: "Filter", Name: "filter", Value: typed, Placeholder: "name or team=chat"}
	page := &document.Document{Controls: v.controls(v.toggle("show", "needy", "all fleets", "those that need a person"), field)}
	chosen, err := parseFilter(typed)
	if err != nil {
		page.Title, page.Lead = "That filter cannot be read", words.Sentences(err.Error())
		return page, http.StatusBadRequest
	}
	fleets := report.LiveFleets(s.Views(), v.now)
	all := len(fleets)
	fleets = slices.DeleteFunc(fleets, func(f report.LiveFleet) bool { return !chosen.matches(&f) })
	matching := len(fleets)
	if onlyNeedy {
		fleets = slices.DeleteFunc(fleets, func(f report.LiveFleet) bool { return !f.Attention().NeedsPerson() })
	}

	overview, blocks := report.NewOverview(fleets), report.Warnings(warnings(s.Store.Fault(), nil))
	page.Title, page.Lead = overview.Tally(), words.Counted(all, "fleet")+" at "+v.now.Format(toTheSecond)+"."
	switch {
	case all == 0:
		page.Title = "No fleet has been polled yet"
		blocks = append(blocks, document.Plain.Say("If none appears, run 'celld-exporter check' with the same flags."))
	case matching == 0:
		page.Title = "No fleet matches " + typed
	case typed != "":
		page.Title += fmt.Sprintf(", of %d that %s %s", matching, words.Agreeing(matching, "matches", "match"), typed)
	}
	blocks = append(blocks, overview.SharedFaults()...)
	page.Sections = []document.Section{{Anchor: "fleets", Blocks: append(blocks, overview.Table(v.fleetLink))}}
	return page, http.StatusOK
}

// filter chooses the fleets that have its labels, and each of its parts in their name.
type filter struct {
	labels fleet.Selector
	parts  []string
}

// filterWord finds each word of a filter. A label's value may have spaces if it is in double quotes.
var filterWord = regexp.MustCompile(`[^\s=]*\s*=\s*"[^"]*"|[^\s=]+\s+=\s*\S*|\S+`)

func parseFilter(typed string) (f filter, err error) {
	for _, word := range filterWord.FindAllString(typed, -1) {
		if !strings.Contains(word, "=") {
			f.parts = append(f.parts, strings.ToLower(word))
			continue
		}
		var label fleet.Label
		if err := label.UnmarshalText([]byte(word)); err != nil {
			return f, err
		}
		f.labels = append(f.labels, label)
	}
	return f, nil
}

func (f filter) matches(live *report.LiveFleet) bool {
	name := strings.ToLower(live.ID().String())
	return f.labels.Matches(live.Labels) && !slices.ContainsFunc(f.parts, func(part string) bool { return !strings.Contains(name, part) })
}
