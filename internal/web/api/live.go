// Package api has the bodies of the JSON API, and the client that asks a daemon for them.
package api

import (
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

// The API's routes.
const (
	RecommendationsPath = "/api/v1/recommendations"
	FleetsPath          = "/api/v1/fleets"
)

// Recommendations is the body at [RecommendationsPath].
type Recommendations struct {
	Recommendations []fleet.Advice `json:"recommendations"`
}

// WriteRecommendations writes the views as [Recommendations].
func WriteRecommendations(w io.Writer, views []fleet.View) error {
	return writeEach(w, "recommendations", views, func(view *fleet.View) fleet.Advice { return view.Advice })
}

// Fleets is the body at [FleetsPath].
type Fleets struct {
	Fleets []fleet.Inventory `json:"fleets"`
}

// WriteFleets writes the views as [Fleets].
func WriteFleets(w io.Writer, views []fleet.View) error {
	return writeEach(w, "fleets", views, func(view *fleet.View) fleet.Inventory { return view.Inventory(time.Now()) })
}

// writeEach writes an object whose one key has a list. It holds one fleet's JSON at a time, since that of 5,000 nodes takes tens of megabytes.
func writeEach[T any](w io.Writer, key string, views []fleet.View, element func(*fleet.View) T) error {
	if _, err := fmt.Fprintf(w, "{%q:[", key); err != nil {
		return err
	}
	separator := ""
	for i := range views {
		encoded, err := json.Marshal(element(&views[i]))
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "%s%s", separator, encoded); err != nil {
			return err
		}
		separator = ","
	}
	_, err := io.WriteString(w, "]}\n")
	return err
}
