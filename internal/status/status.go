// Package status shows fleets' nodes, advice and findings in a terminal.
package status

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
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

// WriteJSON writes the report for a program.
func (r Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}
