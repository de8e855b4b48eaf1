// Package fromprom reads a fleet's history from Prometheus: from this exporter's
// series, or from only those of the celld operator.
//
// Prometheus sums up each fleet's scrapes into a row for every five minutes,
// by the table in measures.go. Each row then becomes a [fleet.Sample].
package fromprom

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/promapi"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Options say what to look for.
type Options struct {
	API v1.API
	// ClusterLabel tells clusters apart in the store. NeedsClusters is true if Wanted goes by it, so that some series must have it.
	ClusterLabel  promapi.LabelName
	NeedsClusters bool
	// From and To are the period in which a fleet must have series, and To is taken as now.
	From, To time.Time
	// Wanted, if set, picks the fleets to read. It is given only their cluster, namespace and name.
	Wanted func(*history.Fleet) bool
	// Configure, if set, adds what no series has, such as prices and calendars, to the settings that the series show.
	Configure func(fleet.ID, recommend.Settings) (fleet.Spec, poller.Limits, error)
}

// Source is the history of one cluster's fleets. It is for one goroutine.
type Source struct {
	cluster string
	options Options
	fleets  map[fleet.ID]*series
	// last is kept because a review asks for one fleet twice running, the second time from further back.
	last lastRead
}

// lastRead is a fleet's rows from one time to another.
type lastRead struct {
	id       fleet.ID
	from, to time.Time
	rows     []*row
}

// Open finds the fleets that Prometheus has series of, and returns a source for each cluster, in order of name.
func Open(ctx context.Context, options Options) ([]*Source, error) {
	found, err := discover(ctx, options)
	if err != nil {
		return nil, err
	}
	clusters := map[string]*Source{}
	for _, f := range found {
		if clusters[f.cluster] == nil {
			clusters[f.cluster] = &Source{cluster: f.cluster, options: options, fleets: map[fleet.ID]*series{}}
		}
		if options.Wanted == nil || options.Wanted(&history.Fleet{Cluster: f.cluster, Namespace: f.id.Namespace, Name: f.id.Name}) {
			clusters[f.cluster].fleets[f.id] = f
		}
	}
	if options.NeedsClusters && len(clusters) == 1 && clusters[""] != nil {
		return nil, fmt.Errorf("no fleet's series have the label %s, by which --cluster chooses; give the one that tells your clusters apart as --cluster-label", options.ClusterLabel)
	}
	return slices.SortedFunc(maps.Values(clusters), func(a, b *Source) int { return cmp.Compare(a.cluster, b.cluster) }), nil
}

// Fleets implements [history.Source]. Each is as its last hour in Prometheus shows it.
func (s *Source) Fleets(ctx context.Context) ([]history.Fleet, error) {
	var fleets []history.Fleet
	for _, id := range slices.SortedFunc(maps.Keys(s.fleets), fleet.ID.Compare) {
		rows, err := s.lastHour(ctx, s.fleets[id])
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", id, err)
		}
		if len(rows) == 0 {
			continue
		}
		f := fleetOf(s.fleets[id], rows, s.options.To)
		// The fleet gains what people chose for it. Its limits stay those that were in force.
		if s.options.Configure != nil {
			spec, declared, err := s.options.Configure(id, f.Profile.Settings)
			if err != nil {
				return nil, fmt.Errorf("the configuration of %s: %w", id, err)
			}
			f.Profile.Choose(&spec)
			f.Profile.IdleEviction = f.Profile.IdleEviction.Else(declared.IdleEviction)
		}
		fleets = append(fleets, f)
	}
	return fleets, nil
}

func (s *Source) lastHour(ctx context.Context, f *series) ([]*row, error) {
	end := spanEnd(s.options.To)
	rows, err := f.readRows(ctx, end.Add(-time.Hour), end)
	if err != nil || len(rows) > 0 {
		return rows, err
	}
	if rows, err = f.scrapedRows(ctx, s.options.From.Truncate(fleet.SampleWidth), end); err != nil || len(rows) == 0 {
		return nil, err
	}
	end = rows[len(rows)-1].end()
	return f.readRows(ctx, end.Add(-time.Hour), end)
}

// Period implements [history.Source].
func (s *Source) Period(ctx context.Context, id fleet.ID, from, to time.Time) (history.Period, error) {
	f := s.fleets[id]
	if f == nil {
		return history.Period{}, nil
	}
	from, to = from.Truncate(fleet.SampleWidth), spanEnd(to)
	if s.last.id != id || !s.last.to.Equal(to) || from.After(s.last.from) {
		s.last = lastRead{id: id, from: to, to: to}
	}
	earlier, err := f.readRows(ctx, from, s.last.from)
	if err != nil {
		return history.Period{}, fmt.Errorf("reading %s: %w", id, err)
	}
	s.last.from, s.last.rows = from, append(earlier, s.last.rows...)
	return periodOf(id, s.last.rows, s.options.To), nil
}

// spanEnd rounds a time up to the end of a sample.
func spanEnd(t time.Time) time.Time {
	return t.Add(fleet.SampleWidth - 1).Truncate(fleet.SampleWidth)
}
