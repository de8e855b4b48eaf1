package api

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/words"
)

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

func newStatus(shown report.Status) *Status {
	s := &Status{Recommendations{[]fleet.Advice{}}, Fleets{[]fleet.Inventory{}}, []string{}, append([]string{}, shown.Warnings...), shown}
	for _, f := range shown.Fleets {
		s.Recommendations.Recommendations, s.Fleets.Fleets = append(s.Recommendations.Recommendations, *f.Advice), append(s.Fleets.Fleets, f.Inventory)
		if f.Server != "" {
			s.Servers = append(s.Servers, f.Server)
		}
	}
	return s
}

// NewStatus returns the status of fleets that were polled here.
func NewStatus(views []fleet.View) *Status {
	return newStatus(report.Status{Fleets: report.LiveFleets(views, time.Now())})
}

// GetStatus asks every daemon at once. If some fail, it returns what the rest said along with the error, and if all do, nil.
func GetStatus(ctx context.Context, clients []*Client) (*Status, error) {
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
	seen := map[sighting]bool{}
	for i, client := range clients {
		if failures[i] != nil {
			shown.Warnings = append(shown.Warnings, fmt.Sprintf("The fleets of %s are missing: %v.", client, failures[i]))
		}
		for _, f := range answers[i] {
			if key := sightingOf(&f, client); !seen[key] {
				shown.Fleets, seen[key] = append(shown.Fleets, f), true
			}
		}
	}
	return newStatus(shown), errors.Join(failures...)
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

// sighting is equal for replicas that poll the same nodes and say the same of them. Their fleet is shown once.
// Namesakes with other nodes, and replicas that disagree, are all shown.
type sighting struct {
	id        fleet.ID
	addresses string
	headline  string
	attention fleet.Attention
}

func sightingOf(f *report.LiveFleet, client *Client) sighting {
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
	return sighting{f.ID(), strings.Join(addresses, ","), f.Advice.Headline, f.Attention()}
}

// Choice says which fleets a [Status] shows, and how fully.
type Choice struct {
	// Fleet is NAME or NAMESPACE/NAME, or empty for any. A fleet that is named is shown whole.
	Fleet  string
	Labels fleet.Selector
	All    bool
}

// Only returns the status of the chosen fleets. It is an error if there are none.
func (s *Status) Only(c Choice) (*Status, error) {
	shown := s.shown
	shown.Whole = c.All || c.Fleet != ""
	shown.Fleets = slices.DeleteFunc(slices.Clone(shown.Fleets), func(f report.LiveFleet) bool {
		return c.Fleet != "" && !f.ID().Matches(c.Fleet) || !c.Labels.Matches(f.Labels)
	})
	var asked []string
	if c.Fleet != "" {
		asked = append(asked, "the name "+c.Fleet)
	}
	for _, label := range c.Labels {
		asked = append(asked, "the label "+label.String())
	}
	if len(shown.Fleets) == 0 && len(asked) > 0 {
		return nil, fmt.Errorf("no fleet has %s; leave out --fleet and --label to see them all", words.List(asked, "and"))
	}
	return newStatus(shown), nil
}

// Answered reports whether any node answered.
func (s *Status) Answered() bool {
	return slices.ContainsFunc(s.Recommendations.Recommendations, func(a fleet.Advice) bool { return a.Recommended.IsKnown() })
}

// Document lays the status out for people.
func (s *Status) Document() *document.Document { return s.shown.Document() }
