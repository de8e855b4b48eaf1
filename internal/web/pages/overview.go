package pages

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"github.com/celld-exporter/celld-exporter/internal/document"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/layout"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func (s *site) overview(v *visit) (*document.Document, int) {
	views := slices.Clone(s.Views())
	slices.SortStableFunc(views, func(a, b fleet.View) int { return cmp.Compare(rank(&a.Advice), rank(&b.Advice)) })
	table := document.Table{Columns: []document.Column{
		{Name: "Fleet"}, {Name: "Advice"}, {Name: "Nodes up", Numeric: true}, {Name: "Cells", Numeric: true},
		{Name: "Findings", Numeric: true}, {Name: "Why"},
	}}
	asking := 0
	for i := range views {
		id, advice := views[i].Spec.ID, &views[i].Advice
		if advice.Action != recommend.Hold {
			asking++
		}
		table.Rows = append(table.Rows, []document.Phrase{
			{Text: id.String(), Link: v.link("fleet", url.Values{"namespace": {id.Namespace}, "fleet": {id.Name}})},
			verdict(advice), answering(advice.Load), {Text: layout.Count(advice.Load.Cells)}, findings(advice), {Text: advice.Summary},
		})
	}
	blocks := layout.Warnings(warnings(s.Store.Fault(), nil))
	if len(views) == 0 {
		blocks = append(blocks, document.Paragraph{Text: "No fleet has been polled yet. If none appears, run 'celld-exporter check' with the same flags."})
	} else {
		blocks = append(blocks, table)
	}
	return &document.Document{
		Title:    "Fleets",
		Lead:     fmt.Sprintf("%s at %s; %d with a change to approve.", english.Plural(len(views), "fleet", ""), layout.Moment(v.now), asking),
		Controls: v.controls(), Sections: []document.Section{{Blocks: blocks}},
	}, http.StatusOK
}

// rank puts first the fleets that most need a person.
func rank(advice *fleet.Advice) int {
	tones := []document.Tone{document.Bad, document.Warn, document.Notice, document.Plain, document.Quiet, document.Good}
	return min(2*slices.Index(tones, layout.Tone(advice)), 2*slices.Index(tones, findings(advice).Tone)+1)
}

func verdict(advice *fleet.Advice) document.Phrase {
	move := fmt.Sprintf("%d → %s", advice.Current, layout.Count(advice.Recommended))
	text := "hold: " + string(advice.Reason)
	switch {
	case advice.Action == recommend.ScaleUp:
		text = "grow " + move
	case advice.Action == recommend.ScaleDown:
		text = "shrink " + move
	case advice.Reason == recommend.ReasonSteady:
		text = "steady"
	}
	if advice.Urgent {
		text += ", urgent"
	}
	return document.Phrase{Text: text, Tone: layout.Tone(advice)}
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
			return document.Phrase{Text: strconv.Itoa(n) + " " + string(severity), Tone: layout.SeverityTone(severity)}
		}
	}
	return document.Phrase{Text: "none", Tone: document.Quiet}
}
