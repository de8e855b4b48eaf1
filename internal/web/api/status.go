package api

import (
	"context"
	"fmt"
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

// Status is the two bodies of the API, side by side.
type Status struct {
	Recommendations
	Fleets
}

// NewStatus returns the status of fleets that were polled here.
func NewStatus(views []fleet.View) Status {
	return Status{NewRecommendations(views), NewFleets(views)}
}

// GetStatus returns a running daemon's status.
func GetStatus(ctx context.Context, client *Client) (Status, error) {
	advice, err := Get[Recommendations](ctx, client, RecommendationsPath, nil)
	if err != nil {
		return Status{}, err
	}
	if advice.Recommendations == nil {
		return Status{}, fmt.Errorf("%s is not celld-exporter: its answer has no recommendations", client)
	}
	fleets, err := Get[Fleets](ctx, client, FleetsPath, nil)
	return Status{advice, fleets}, err
}

// Only returns the status of the fleets that a name, or NAMESPACE/NAME, stands for.
func (s Status) Only(name string) (Status, error) {
	other := func(id fleet.ID) bool { return name != id.Name && name != id.String() }
	s.Recommendations.Recommendations = slices.DeleteFunc(slices.Clone(s.Recommendations.Recommendations), func(a fleet.Advice) bool {
		return other(fleet.ID{Namespace: a.Namespace, Name: a.Fleet})
	})
	s.Fleets.Fleets = slices.DeleteFunc(slices.Clone(s.Fleets.Fleets), func(f Fleet) bool { return other(fleet.ID{Namespace: f.Namespace, Name: f.Fleet}) })
	if len(s.Recommendations.Recommendations) == 0 {
		return s, fmt.Errorf("there is no fleet named %s; leave --fleet out to see the fleets", name)
	}
	return s, nil
}

// Answered reports whether any node answered.
func (s Status) Answered() bool {
	return slices.ContainsFunc(s.Recommendations.Recommendations, func(a fleet.Advice) bool { return a.Recommended.IsKnown() })
}
