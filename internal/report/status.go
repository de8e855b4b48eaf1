package report

import (
	"cmp"
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Status is what the status command prints.
type Status struct{ api.Status }

// Document lays the report out for people.
func (r Status) Document() *document.Document {
	d := &document.Document{}
	if len(r.Recommendations.Recommendations) == 0 {
		d.Lead = "No fleet was found."
	}
	fleets := map[fleet.ID]api.Fleet{}
	for _, f := range r.Fleets.Fleets {
		fleets[fleet.ID{Namespace: f.Namespace, Name: f.Fleet}] = f
	}
	all := slices.Clone(r.Recommendations.Recommendations)
	slices.SortStableFunc(all, func(a, b fleet.Advice) int { return cmp.Compare(rank(&a), rank(&b)) })
	for i := range all {
		advice := &all[i]
		id := fleet.ID{Namespace: advice.Namespace, Name: advice.Fleet}
		d.Sections = append(d.Sections, document.Section{
			Title: id.String(), Badge: document.Phrase{Text: advice.Headline, Tone: Tone(advice)},
			Blocks: slices.Concat(Steps(advice.Steps), Why(advice, fleets[id].Stale), Approval(advice),
				Nodes(fleets[id].Nodes), Findings(advice.Findings)),
		})
	}
	return d
}

// rank puts first the fleets that most need a person, and among those the ones whose nodes can be added now.
func rank(a *fleet.Advice) int {
	if a.Urgent && a.Action == recommend.ScaleUp {
		return -1
	}
	return slices.Index([]document.Tone{document.Bad, document.Warn, document.Notice, document.Plain, document.Good}, Tone(a))
}
