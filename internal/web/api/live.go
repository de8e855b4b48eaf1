// Package api has the bodies of the JSON API, and the client that asks a daemon for them.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/review"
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
	return writeEach(w, `{"recommendations":[]}`, views, func(view fleet.View) (fleet.Advice, error) { return view.Advice, nil })
}

// Fleets is the body at [FleetsPath].
type Fleets struct {
	Fleets []fleet.Inventory `json:"fleets"`
}

// WriteFleets writes the views as [Fleets].
func WriteFleets(w io.Writer, views []fleet.View) error {
	return writeEach(w, `{"fleets":[]}`, views, func(view fleet.View) (fleet.Inventory, error) { return view.Inventory(time.Now()), nil })
}

// WriteReview writes a review with the details of every fleet. Its source must still be open.
func WriteReview(ctx context.Context, w io.Writer, r *report.Review) error {
	empty := *r.Review
	empty.Fleets = []review.Fleet{}
	object, err := json.Marshal(empty)
	if err != nil {
		return err
	}
	return writeEach(w, string(object), r.Listed(), func(f review.Fleet) (review.Fleet, error) { return r.WithDetails(ctx, f) })
}

// writeEach writes an object, and fills the empty list that is its last value.
// It holds one fleet's JSON at a time, since that of 5,000 nodes takes tens of megabytes.
func writeEach[From, Element any](w io.Writer, object string, fleets []From, element func(From) (Element, error)) error {
	const end = "]}"
	if _, err := io.WriteString(w, strings.TrimSuffix(object, end)); err != nil {
		return err
	}
	separator := ""
	for _, f := range fleets {
		value, err := element(f)
		if err != nil {
			return err
		}
		encoded, err := json.Marshal(value)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "%s%s", separator, encoded); err != nil {
			return err
		}
		separator = ","
	}
	_, err := fmt.Fprintln(w, end)
	return err
}

// Status is what the status command prints. As JSON it is the two live bodies of the API, whose lists are in the same order.
type Status struct {
	Recommendations
	Fleets
	// Servers says, in that order too, which daemon told of each fleet. It is empty if none was asked.
	Servers []string `json:"servers"`
	// Warnings name each daemon that could not be asked.
	Warnings []string `json:"warnings"`

	shown report.Status
}

// NewStatus gives a status its JSON form.
func NewStatus(shown report.Status) *Status {
	s := &Status{Recommendations{[]fleet.Advice{}}, Fleets{[]fleet.Inventory{}}, []string{}, append([]string{}, shown.Warnings...), shown}
	for _, f := range shown.Fleets {
		s.Recommendations.Recommendations = append(s.Recommendations.Recommendations, *f.Advice)
		s.Fleets.Fleets = append(s.Fleets.Fleets, f.Inventory)
		if f.Server != "" {
			s.Servers = append(s.Servers, f.Server)
		}
	}
	return s
}

// GetStatus asks every daemon at once. If some fail, it returns what the rest said along with the error, and if all do, nil.
func GetStatus(ctx context.Context, clients []*Client) (*report.Status, error) {
	answers, failures := make([][]report.LiveFleet, len(clients)), make([]error, len(clients))
	var asking sync.WaitGroup
	for i, client := range clients {
		asking.Go(func() { answers[i], failures[i] = getFleets(ctx, client) })
	}
	asking.Wait()
	if !slices.Contains(failures, nil) {
		return nil, errors.Join(failures...)
	}
	var shown report.Status
	seen := map[dedupKey]bool{}
	for i, client := range clients {
		if failures[i] != nil {
			shown.Warnings = append(shown.Warnings, fmt.Sprintf("The fleets of %s are missing: %v.", client, failures[i]))
		}
		for _, f := range answers[i] {
			if key := dedupKeyOf(&f, client); !seen[key] {
				shown.Fleets, seen[key] = append(shown.Fleets, f), true
			}
		}
	}
	return &shown, errors.Join(failures...)
}

func getFleets(ctx context.Context, client *Client) ([]report.LiveFleet, error) {
	advice, err := Get[Recommendations](ctx, client, RecommendationsPath, nil)
	if err != nil {
		return nil, err
	}
	if advice.Recommendations == nil {
		return nil, fmt.Errorf("%s is not celld-exporter: its answer has no recommendations", client)
	}
	polled, err := Get[Fleets](ctx, client, FleetsPath, nil)
	if err != nil {
		return nil, err
	}
	inventories := map[fleet.ID]fleet.Inventory{}
	for _, inventory := range polled.Fleets {
		inventories[inventory.ID()] = inventory
	}
	var fleets []report.LiveFleet
	for _, a := range advice.Recommendations {
		// A fleet that is only in the first answer was removed before the second.
		if inventory, ok := inventories[fleet.ID{Namespace: a.Namespace, Name: a.Fleet}]; ok {
			fleets = append(fleets, report.LiveFleet{Inventory: inventory, Advice: &a, Server: client.String()})
		}
	}
	return fleets, nil
}

// dedupKey is equal for replicas that poll the same nodes and say the same of them. Their fleet is shown once.
// Namesakes with other nodes, and replicas that disagree, are all shown.
type dedupKey struct {
	id        fleet.ID
	addresses string
	headline  string
	attention fleet.Attention
}

func dedupKeyOf(f *report.LiveFleet, client *Client) dedupKey {
	var addresses []string
	for _, node := range f.Nodes {
		host, port, _ := net.SplitHostPort(node.Address)
		if ip := net.ParseIP(host); ip.IsLoopback() || ip == nil && !strings.Contains(host, ".") {
			// On each machine, 127.0.0.1 or a bare name such as "celld" is another node.
			host += " at " + client.base.Hostname()
		}
		addresses = append(addresses, net.JoinHostPort(host, port))
	}
	slices.Sort(addresses)
	return dedupKey{f.ID(), strings.Join(addresses, ","), f.Advice.Headline, f.Attention()}
}

// Document lays the status out for people.
func (s *Status) Document() *document.Document { return s.shown.Document() }
