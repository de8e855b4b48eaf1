// Package daemon carries each fleet from discovery through a poll and the
// policy to whatever reads the result. It keeps no rule of its own.
package daemon

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/celld-exporter/celld-exporter/exporter"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Source says which fleets there are.
type Source interface {
	// Fleets returns them in order of ID, without blocking.
	Fleets() []fleet.Spec
	// Changed receives a value when Fleets may have changed.
	Changed() <-chan struct{}
}

// History keeps what the daemon sees. Its methods are called from each fleet's
// goroutine, and Record must not wait for the disk.
type History interface {
	Resume(fleet.ID) recommend.State
	Record(fleet.View)
	// Recall returns samples for a forecast to start from. Once Filled is true, it has more than it had before.
	Recall(id fleet.ID, from, to time.Time) ([]fleet.Sample, error)
	Filled(fleet.ID) bool
	// Watch is given every fleet that is polled, whenever they change, and before a new one is resumed.
	Watch([]fleet.Spec)
}

// Options configure a [Daemon]. Those after Logger are optional.
type Options struct {
	Source            Source
	Interval, Timeout time.Duration
	Logger            *slog.Logger

	// Owns reports whether a fleet is in Shard, which is one of Shards.
	Shard, Shards int
	Owns          func(fleet.ID) bool
	// Leading reports whether this replica is the one that exports fleets and logs advice.
	Leading func() bool
	// Latency returns a fleet's latest reading, without waiting for the network.
	Latency func(fleet.Spec) recommend.Latency
	History History
}

func (o *Options) leading() bool { return o.Leading == nil || o.Leading() }

func (o *Options) fleets() []fleet.Spec {
	return slices.DeleteFunc(slices.Clone(o.Source.Fleets()), func(spec fleet.Spec) bool {
		return o.Owns != nil && !o.Owns(spec.ID)
	})
}

// gracePeriod is how long a fleet may be missing from discovery and keep its open advice.
const gracePeriod = 5 * time.Minute

// Daemon polls and evaluates every fleet, each in a goroutine of its own.
type Daemon struct {
	opts   Options
	poller *poller.Poller
	health *health
	// watchers is in order of ID, and nil until the first fleets are known.
	watchers atomic.Pointer[[]*watcher]
	ready    atomic.Bool
}

// New returns a Daemon that does nothing until [Daemon.Run].
func New(opts Options) *Daemon {
	return &Daemon{opts: opts, poller: newPoller(opts), health: newHealth()}
}

// Run polls until ctx ends, and returns once every poll has.
func (d *Daemon) Run(ctx context.Context) {
	defer d.poller.Close()
	var running sync.WaitGroup
	defer running.Wait()

	departed := map[fleet.ID]*watcher{}
	sweep := time.NewTicker(time.Minute)
	defer sweep.Stop()
	for {
		added := d.reconcile(departed)
		start := time.Now()
		for i, w := range added {
			var own context.Context
			own, w.cancel = context.WithCancel(ctx)
			running.Go(func() { w.run(own, newSchedule(start, d.opts.Interval, i, len(added))) })
		}
		select {
		case <-ctx.Done():
			return
		case <-d.opts.Source.Changed():
		case now := <-sweep.C:
			maps.DeleteFunc(departed, func(_ fleet.ID, w *watcher) bool { return now.Sub(w.departedAt) >= gracePeriod })
		}
	}
}

// reconcile makes the watchers match the fleets, and returns those that have yet to be started.
// Those of fleets that are gone it stops, and moves to departed.
func (d *Daemon) reconcile(departed map[fleet.ID]*watcher) (added []*watcher) {
	first := d.watchers.Load() == nil
	leftOver := map[fleet.ID]*watcher{}
	for _, w := range d.current() {
		leftOver[w.spec.Load().ID] = w
	}
	var watchers []*watcher
	specs := d.opts.fleets()
	for _, spec := range specs {
		w, known := leftOver[spec.ID]
		if !known {
			w = &watcher{daemon: d, done: make(chan struct{})}
			if old := departed[spec.ID]; old != nil {
				w.tracker = old.tracker
				delete(departed, spec.ID)
			}
			added = append(added, w)
		}
		delete(leftOver, spec.ID)
		w.spec.Store(&spec)
		watchers = append(watchers, w)
	}
	d.watchers.Store(&watchers)
	for _, w := range leftOver {
		w.cancel()
	}
	for id, w := range leftOver {
		<-w.done
		w.departedAt, departed[id] = time.Now(), w
	}
	if d.opts.History != nil && (first || len(added)+len(leftOver) > 0) {
		d.opts.History.Watch(specs)
	}
	return added
}

func (d *Daemon) current() []*watcher {
	if watchers := d.watchers.Load(); watchers != nil {
		return *watchers
	}
	return nil
}

// Views returns the latest view of each fleet that has been polled, in order of ID.
func (d *Daemon) Views() []fleet.View {
	watchers := d.current()
	views := make([]fleet.View, 0, len(watchers))
	for _, w := range watchers {
		if view := w.view.Load(); view != nil {
			views = append(views, *view)
		}
	}
	return views
}

// Exported returns the fleets to export: none on a standby, which would double every total.
func (d *Daemon) Exported(pageURL func(fleet.ID) string) (fleets []exporter.Fleet) {
	if !d.opts.leading() {
		return nil
	}
	for _, v := range d.Views() {
		fleets = append(fleets, exporter.Fleet{
			Settings: v.Spec.Settings, Observation: v.Observation, Recommendation: v.Advice.Recommendation,
			StandingSize: v.Advice.StandingSize, PageURL: pageURL(v.Spec.ID), Labels: v.Spec.Labels,
		})
	}
	return fleets
}

// Ready reports whether every fleet has had its first poll, whatever the
// result. A fleet that is found later does not make the daemon unready again.
func (d *Daemon) Ready() bool {
	if !d.ready.Load() && d.watchers.Load() != nil &&
		!slices.ContainsFunc(d.current(), func(w *watcher) bool { return w.view.Load() == nil }) {
		d.ready.Store(true)
	}
	return d.ready.Load()
}
