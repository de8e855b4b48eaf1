// Package status lays out fleets' live advice, nodes and findings, for the status command and the pages.
package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/document"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/layout"
	"github.com/celld-exporter/celld-exporter/internal/web"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Report is the two bodies of the API, side by side.
type Report struct {
	web.Recommendations
	web.Fleets
}

// FromViews returns the report on fleets that were polled here.
func FromViews(views []fleet.View) Report {
	return Report{web.NewRecommendations(views), web.NewFleets(views)}
}

// FromServer returns a running daemon's report.
func FromServer(ctx context.Context, client *web.Client) (Report, error) {
	advice, err := web.Get[web.Recommendations](ctx, client, web.RecommendationsPath, nil)
	if err != nil {
		return Report{}, err
	}
	if advice.Recommendations == nil {
		return Report{}, fmt.Errorf("%s is not celld-exporter: its answer has no recommendations", client)
	}
	fleets, err := web.Get[web.Fleets](ctx, client, web.FleetsPath, nil)
	return Report{advice, fleets}, err
}

// Only returns the report on the fleets that a name, or NAMESPACE/NAME, stands for.
func (r Report) Only(name string) (Report, error) {
	other := func(id fleet.ID) bool { return name != id.Name && name != id.String() }
	r.Recommendations.Recommendations = slices.DeleteFunc(slices.Clone(r.Recommendations.Recommendations), func(a fleet.Advice) bool {
		return other(fleet.ID{Namespace: a.Namespace, Name: a.Fleet})
	})
	r.Fleets.Fleets = slices.DeleteFunc(slices.Clone(r.Fleets.Fleets), func(f web.Fleet) bool { return other(fleet.ID{Namespace: f.Namespace, Name: f.Fleet}) })
	if len(r.Recommendations.Recommendations) == 0 {
		return r, fmt.Errorf("there is no fleet named %s; leave --fleet out to see the fleets", name)
	}
	return r, nil
}

// Answered reports whether any node answered.
func (r Report) Answered() bool {
	return slices.ContainsFunc(r.Recommendations.Recommendations, func(a fleet.Advice) bool { return a.Recommended.IsKnown() })
}

// Document lays the report out for people.
func (r Report) Document() *document.Document {
	d := &document.Document{}
	if len(r.Recommendations.Recommendations) == 0 {
		d.Lead = "No fleet was found."
	}
	fleets := map[fleet.ID]web.Fleet{}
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
			Blocks: slices.Concat(layout.Steps(advice.Steps), Why(advice, fleets[id].Stale), Approval(advice),
				Nodes(fleets[id].Nodes), layout.Findings(advice.Findings)),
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
