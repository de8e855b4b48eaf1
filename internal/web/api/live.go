// Package api has the bodies of the JSON API, and the client that asks a daemon for them.
package api

import (
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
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

// NewRecommendations returns the advice of each view.
func NewRecommendations(views []fleet.View) Recommendations {
	advice := make([]fleet.Advice, len(views))
	for i := range views {
		advice[i] = views[i].Advice
	}
	return Recommendations{advice}
}

// WriteRecommendations writes the JSON of [NewRecommendations].
func WriteRecommendations(w io.Writer, views []fleet.View) error {
	return writeEach(w, "recommendations", views, func(view *fleet.View) fleet.Advice { return view.Advice })
}

// Fleets is the body at [FleetsPath].
type Fleets struct {
	Fleets []Fleet `json:"fleets"`
}

// Fleet is a fleet's nodes and settings.
type Fleet struct {
	Namespace string    `json:"namespace"`
	Fleet     string    `json:"fleet"`
	PolledAt  time.Time `json:"polledAt"`
	// Stale says why the list of nodes may be out of date.
	Stale    poller.Optional[string] `json:"stale"`
	Settings []fleet.Origin          `json:"settings"`
	Nodes    []Node                  `json:"nodes"`
}

// Node is a node at its last poll.
type Node struct {
	Name        string                     `json:"name"`
	Address     string                     `json:"address"`
	Up          bool                       `json:"up"`
	Ready       poller.Optional[bool]      `json:"ready"`
	LastSuccess poller.Optional[time.Time] `json:"lastSuccess"`
	Failure     *poller.Failure            `json:"failure"`
	Limits      poller.Limits              `json:"limits"`
	State       *poller.State              `json:"state"`
}

// NewFleets returns the nodes and settings of each view.
func NewFleets(views []fleet.View) Fleets {
	fleets := make([]Fleet, len(views))
	for i := range views {
		fleets[i] = NewFleet(&views[i])
	}
	return Fleets{fleets}
}

// WriteFleets writes the JSON of [NewFleets].
func WriteFleets(w io.Writer, views []fleet.View) error {
	return writeEach(w, "fleets", views, NewFleet)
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

// NewFleet returns the nodes and settings of one view.
func NewFleet(view *fleet.View) Fleet {
	spec, snapshot := &view.Spec, view.Observation.Snapshot
	f := Fleet{
		Namespace: spec.ID.Namespace, Fleet: spec.ID.Name, PolledAt: snapshot.Time.UTC(),
		Settings: spec.Origins, Nodes: make([]Node, len(snapshot.Nodes)),
	}
	if spec.Stale != "" {
		f.Stale = poller.Known(spec.Stale)
	}
	for i := range snapshot.Nodes {
		f.Nodes[i] = newNode(&snapshot.Nodes[i])
	}
	return f
}

func newNode(n *poller.Node) Node {
	node := Node{Name: n.Name, Address: n.Address, Up: n.State != nil, Failure: n.Failure, Limits: n.Limits, State: n.State}
	if n.Pod != nil {
		node.Ready = poller.Known(n.Pod.Ready)
	}
	if !n.LastSuccess.IsZero() {
		node.LastSuccess = poller.Known(n.LastSuccess.UTC())
	}
	return node
}
