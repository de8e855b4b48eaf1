package pages

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func (s *site) overview(v *visit) (*document.Document, int) {
	views := s.Views()
	filter, onlyNeedy := strings.TrimSpace(v.query.Get("filter")), v.query.Get("show") == "needy"
	var shown []*fleet.View
	needy := 0
	for i := range views {
		view := &views[i]
		needs := needsPerson(view, v.now)
		if needs {
			needy++
		}
		if (needs || !onlyNeedy) && matches(view, filter) {
			shown = append(shown, view)
		}
	}
	slices.SortStableFunc(shown, func(a, b *fleet.View) int { return cmp.Compare(rank(a, v.now), rank(b, v.now)) })

	blocks := report.Warnings(warnings(s.Store.Fault(), nil))
	if len(views) == 0 {
		blocks = append(blocks, document.Paragraph{Text: "If none appears, run 'celld-exporter check' with the same flags."})
	} else if len(shown) < len(views) {
		blocks = append(blocks, document.Paragraph{Text: fmt.Sprintf("Showing %d of %s.", len(shown), words.Counted(len(views), "fleet")), Tone: document.Quiet})
	}
	if len(shown) > 0 {
		blocks = append(blocks, fleetTable(v, shown))
	}
	return &document.Document{
		Title: overviewTitle(needy, len(views)), Lead: words.Counted(len(views), "fleet") + " at " + v.now.Format(toTheSecond) + ".",
		Controls: overviewControls(v, filter, onlyNeedy), Sections: []document.Section{{Anchor: "fleets", Blocks: blocks}},
	}, http.StatusOK
}

func overviewTitle(needy, fleets int) string {
	switch {
	case fleets == 0:
		return "No fleet has been polled yet"
	case needy == 0:
		return "No fleet needs a person"
	}
	return words.Counted(needy, "fleet") + words.Agreeing(needy, " needs", " need") + " a person"
}

func overviewControls(v *visit, filter string, onlyNeedy bool) *document.Controls {
	controls := v.controls()
	choices := []document.Phrase{{Text: "all fleets"}, {Text: "those that need a person", Link: v.with("show", "needy")}}
	if onlyNeedy {
		choices[0].Link, choices[1].Link = v.with("show", ""), ""
	}
	controls.Groups = append(controls.Groups, choices)
	controls.Form.Fields = slices.Insert(controls.Form.Fields, 0, document.Field{Label: "Filter", Name: "filter", Value: filter, Placeholder: "name or label"})
	return controls
}

// matches reports whether each word of a filter is in a fleet's name, or in one of its labels written as NAME=VALUE.
func matches(view *fleet.View, filter string) bool {
	text := view.Spec.ID.String()
	for name, value := range view.Spec.Labels {
		text += " " + name + "=" + value
	}
	text = strings.ToLower(text)
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(filter)), func(word string) bool { return !strings.Contains(text, word) })
}

func fleetTable(v *visit, views []*fleet.View) document.Table {
	table := document.Table{Columns: []document.Column{
		{Name: "Fleet"}, {Name: "Advice"}, {Name: "Nodes up", Numeric: true}, {Name: "Cells", Numeric: true}, {Name: "Findings", Numeric: true},
	}}
	for _, view := range views {
		id, advice := view.Spec.ID, &view.Advice
		found := findings(advice)
		if len(advice.Findings) > 0 {
			found.Link = v.fleetLink(id) + "#findings"
		}
		table.Rows = append(table.Rows, []document.Phrase{
			{Text: id.String(), Link: v.fleetLink(id)}, verdict(view, v.now), answering(advice.Load), {Text: report.Count(advice.Load.Cells)}, found,
		})
	}
	return table
}

// verdict is a fleet's headline, with its first step and the reason unless all is well.
func verdict(view *fleet.View, now time.Time) document.Phrase {
	if overdue(view, now) {
		return document.Phrase{Text: overdueHeadline, Tone: document.Bad}
	}
	advice := &view.Advice
	var lines []string
	if len(advice.Steps) > 1 { // A single step only repeats the headline.
		lines = append(lines, "First: "+advice.Steps[0].Text)
	}
	if advice.Reason != recommend.ReasonSteady {
		lines = append(lines, advice.Summary)
	}
	if view.Spec.Stale != "" {
		lines = append(lines, "The list of nodes may be out of date.")
	}
	phrase := document.Phrase{Text: advice.Headline, Tone: report.Tone(advice), More: strings.Join(lines, "\n")}
	if advice.Urgent {
		phrase.Text += " (urgent)"
	}
	return phrase
}

func answering(load recommend.Load) document.Phrase {
	phrase := document.Words(fmt.Sprintf("%d of %d", load.Answered, load.Nodes))
	if load.Answered < load.Nodes {
		phrase.Tone = document.Bad
	}
	return phrase
}

// findings counts those of the worst severity that a fleet has.
func findings(advice *fleet.Advice) document.Phrase {
	for _, severity := range []recommend.Severity{recommend.Critical, recommend.Warning, recommend.Info} {
		others := func(f recommend.Finding) bool { return f.Severity != severity }
		if n := len(slices.DeleteFunc(slices.Clone(advice.Findings), others)); n > 0 {
			text := strconv.Itoa(n) + " " + string(severity)
			if severity == recommend.Warning {
				text = words.Counted(n, "warning")
			}
			return document.Phrase{Text: text, Tone: report.SeverityTone(severity)}
		}
	}
	return document.Phrase{Text: "none", Tone: document.Quiet}
}
