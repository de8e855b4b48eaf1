package fromprom

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/promapi"
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// After a failure the backfill waits, twice as long each time, within these bounds.
const firstRetry, longestRetry = 5 * time.Second, 10 * time.Minute

// Backfill fills what a daemon's history lacks from Prometheus, once for each fleet.
type Backfill struct {
	API v1.API
	// Cluster is this daemon's.
	Cluster promapi.Cluster
	Store   *history.Store
	// Period is how far back to fill.
	Period time.Duration
	// Views returns the fleets that have been polled.
	Views  func() []fleet.View
	Logger *slog.Logger
}

// Run fills each fleet soon after its first poll, until ctx ends.
func (b *Backfill) Run(ctx context.Context) {
	done, retry := map[fleet.ID]bool{}, firstRetry
	for pause := time.Second; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		waiting := slices.DeleteFunc(b.Views(), func(view fleet.View) bool { return done[view.Spec.ID] })
		if err := b.fill(ctx, waiting, done); err != nil && ctx.Err() == nil {
			b.Logger.Warn("history could not be filled from Prometheus; what it had is kept", "err", err, "retry_in", retry)
			pause, retry = retry, min(2*retry, longestRetry)
		} else {
			pause, retry = firstRetry, firstRetry
		}
	}
}

// fill tries every fleet, so that one which always fails keeps no other waiting. It returns the first failure.
func (b *Backfill) fill(ctx context.Context, views []fleet.View, done map[fleet.ID]bool) (failed error) {
	if len(views) == 0 {
		return nil
	}
	now := time.Now()
	found, err := discover(ctx, Options{API: b.API, ClusterLabel: b.Cluster.Label, From: now.Add(-b.Period), To: now})
	if err != nil {
		return err
	}
	for i := range views {
		id := views[i].Spec.ID
		f, err := ownSeries(found, b.Cluster.Name, id)
		if err == nil {
			err = b.fillFleet(ctx, f, &views[i], now)
		}
		switch {
		case err == nil:
			done[id] = true
		case f == nil || errors.As(err, new(namesakesError)): // Asking again would not help.
			b.Logger.Warn("history is not filled from Prometheus", "namespace", id.Namespace, "fleet", id.Name, "err", err)
			done[id] = true
		case failed == nil:
			failed = err
		}
	}
	return failed
}

// ownSeries returns the series of this daemon's fleet, and not those of a namesake in another cluster.
func ownSeries(found map[fleetKey]*series, cluster string, id fleet.ID) (*series, error) {
	// A cluster's own Prometheus adds the label only to what it sends elsewhere.
	if f := cmp.Or(found[fleetKey{cluster, id}], found[fleetKey{"", id}]); f != nil {
		return f, nil
	}
	var others []string
	for key := range found {
		if key.id == id {
			others = append(others, fmt.Sprintf("%q", key.cluster))
		}
	}
	if slices.Sort(others); len(others) > 0 {
		return nil, fmt.Errorf("its series are labelled with the cluster %s; if that is this one, give it as --cluster", words.List(others, "or"))
	}
	return nil, fmt.Errorf("there is no series of %s with namespace=%q and workerapp=%q", upMetric, id.Namespace, id.Name)
}

// fillFleet writes nothing until it has read everything.
func (b *Backfill) fillFleet(ctx context.Context, f *series, view *fleet.View, now time.Time) error {
	id, from := view.Spec.ID, now.Add(-b.Period)
	known, err := b.Store.Recall(id, from, now)
	if err != nil {
		return err
	}
	var samples []fleet.Sample
	for _, gap := range gaps(known, from, now) {
		rows, err := f.readRows(ctx, gap.from, gap.to)
		if err != nil {
			return fmt.Errorf("reading %s: %w", id, err)
		}
		samples = append(samples, samplesOf(rows, now)...)
	}
	for i := range samples {
		// The daemon knows of a limit that the operator's series say nothing of.
		if s := &samples[i]; lacksMemory(s, view.Advice.Assessment.Capacity) {
			s.Unread = s.Complete
			s.AddDoubt(recommend.DoubtIncompleteData, s.Observed)
		}
	}
	added, err := b.Store.Fill(ctx, id, samples)
	if err == nil {
		b.Logger.Info("history is filled from Prometheus", "namespace", id.Namespace, "fleet", id.Name, "added", time.Duration(added)*fleet.SampleWidth)
	}
	return err
}

type gap struct{ from, to time.Time }

// gaps returns periods that hold every whole span with no sample. Gaps within a day of each other are read as one.
func gaps(known []fleet.Sample, from, to time.Time) (list []gap) {
	for start := from.Truncate(fleet.SampleWidth); !start.Add(fleet.SampleWidth).After(to); start = start.Add(fleet.SampleWidth) {
		end := start.Add(fleet.SampleWidth)
		if len(fleet.Between(known, start, end)) > 0 {
			continue
		}
		if last := len(list) - 1; last >= 0 && start.Sub(list[last].to) < 24*time.Hour {
			list[last].to = end
		} else {
			list = append(list, gap{start, end})
		}
	}
	return list
}
