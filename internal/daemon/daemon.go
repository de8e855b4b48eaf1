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

	departed := departures{}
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
			departed.expire(now)
		}
	}
}

// reconcile makes the watchers match the fleets, and returns those that have yet to be started.
func (d *Daemon) reconcile(departed departures) (added []*watcher) {
	first := d.watchers.Load() == nil
	leftOver := map[fleet.ID]*watcher{}
	for _, w := range d.current() {
		leftOver[w.spec.Load().ID] = w
	}
	var watchers []*watcher
	for _, spec := range d.opts.fleets() {
		w, known := leftOver[spec.ID]
		if !known {
			w = &watcher{daemon: d, tracker: departed.take(spec.ID), done: make(chan struct{})}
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
	gone := map[fleet.ID]*Tracker{}
	for id, w := range leftOver {
		<-w.done
		gone[id] = w.tracker
	}
	departed.keep(gone, time.Now())
	if d.opts.History != nil && (first || len(added)+len(gone) > 0) {
		specs := make([]fleet.Spec, len(watchers))
		for i, w := range watchers {
			specs[i] = *w.spec.Load()
		}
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
func (d *Daemon) Exported() []exporter.Fleet {
	if !d.opts.leading() {
		return nil
	}
	var fleets []exporter.Fleet
	for _, w := range d.current() {
		if v := w.view.Load(); v != nil {
			fleets = append(fleets, exporter.Fleet{
				Settings: v.Spec.Settings, Observation: v.Observation, Recommendation: v.Advice.Recommendation, Labels: v.Spec.Labels,
				StandingSize: v.Advice.StandingSize,
			})
		}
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

const (
	// departureGrace is how long a fleet may be missing from discovery and keep its open advice.
	departureGrace = 5 * time.Minute
	// mostDepartures bounds the memory that a churn of fleets can hold.
	mostDepartures = 1024
)

// departures keeps the trackers of fleets that have just vanished, in case that was a blip.
type departures map[fleet.ID]departure

type departure struct {
	tracker *Tracker
	at      time.Time
}

// keep adds the fleets that vanished together, however many, and makes room by dropping the oldest.
func (d departures) keep(gone map[fleet.ID]*Tracker, now time.Time) {
	if len(gone) == 0 {
		return
	}
	oldest := slices.SortedFunc(maps.Keys(d), func(a, b fleet.ID) int { return d[a].at.Compare(d[b].at) })
	for _, id := range oldest[:min(len(oldest), max(len(d)+len(gone)-mostDepartures, 0))] {
		delete(d, id)
	}
	for id, tracker := range gone {
		d[id] = departure{tracker, now}
	}
}

// take removes and returns a fleet's tracker, or nil if the fleet is new.
func (d departures) take(id fleet.ID) *Tracker {
	defer delete(d, id)
	return d[id].tracker
}

func (d departures) expire(now time.Time) {
	maps.DeleteFunc(d, func(_ fleet.ID, gone departure) bool { return now.Sub(gone.at) >= departureGrace })
}
