// Package status lays out fleets' live advice, nodes and findings, for the status command and the pages.
package status

import (
	"context"
	"fmt"
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/document"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/layout"
	"github.com/celld-exporter/celld-exporter/internal/web"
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
	for i := range r.Recommendations.Recommendations {
		advice := &r.Recommendations.Recommendations[i]
		id := fleet.ID{Namespace: advice.Namespace, Name: advice.Fleet}
		d.Sections = append(d.Sections, document.Section{
			Title: id.String(), Badge: verdict(advice),
			Blocks: slices.Concat(Why(advice, fleets[id].Stale), Approval(advice), Nodes(fleets[id].Nodes), layout.Findings(advice.Findings)),
		})
	}
	return d
}
