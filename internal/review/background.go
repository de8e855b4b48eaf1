package review

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// This file has the two things that a daemon works out in the background, so that no poll or page waits for them.
// Neither logs a failure to read history, since the store and the review both report that.

// Standings keeps each fleet's standing size for the last week.
type Standings struct {
	sizes atomic.Pointer[map[fleet.ID]poller.Optional[int]]
}

// Of returns a fleet's standing size. As in a review, it is not below the present size while live advice forbids a removal.
func (s *Standings) Of(id fleet.ID, live *recommend.Recommendation) poller.Optional[int] {
	sizes := s.sizes.Load()
	if sizes == nil || !live.Assessment.Size.IsKnown() {
		return poller.Optional[int]{}
	}
	forbidden := live.Action == recommend.ScaleUp || live.Action == recommend.Hold && len(live.Doubts) > 0
	standing := (*sizes)[id]
	if size, ok := standing.Get(); ok && forbidden {
		return poller.Known(max(size, live.Current))
	}
	return standing
}

// Run refreshes the sizes until ctx ends. However large the history, that takes at most about 1% of the time.
func (s *Standings) Run(ctx context.Context, store *history.Store) {
	repeat(ctx, func() time.Duration {
		began := time.Now()
		s.Refresh(ctx, store, began)
		return 100 * time.Since(began)
	})
}

// Refresh works the sizes out for the week before now. If history cannot be read, they are unknown.
func (s *Standings) Refresh(ctx context.Context, store *history.Store, now time.Time) {
	sizes, r := map[fleet.ID]poller.Optional[int]{}, Empty(Request{To: now, Period: week})
	withFleets(ctx, store, func(entries []history.Entry) {
		for i := range entries {
			e, err := r.read(ctx, &entries[i], false)
			if err != nil || len(e.samples) == 0 {
				continue
			}
			e.examine()
			e.fleet.Live.Doubts = nil // Of applies those of each poll.
			e.floors = plan.Floors(e.fleet.Sizing(), e.remembered, e.to, e.to.Add(week))
			if need, known := e.standing(e.sizer.peak(e.basis, time.UTC)); known {
				sizes[e.fleet.ID()] = poller.Known(need.Size)
			}
		}
	})
	s.sizes.Store(&sizes)
}

// Outlooks keeps each fleet's [Outlook].
type Outlooks struct {
	mu   sync.Mutex
	kept map[fleet.ID]*Outlook
	// started is the time of the first refresh.
	started time.Time
}

// Outlook implements [OutlookSource].
func (o *Outlooks) Outlook(id fleet.ID) *Outlook {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.kept[id]
}

// Beside returns a source that has the outlooks as well as the history.
func (o *Outlooks) Beside(source history.Source) history.Source {
	return struct {
		history.Source
		OutlookSource
	}{source, o}
}

// All returns every outlook that is kept.
func (o *Outlooks) All() []*Outlook {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.AppendSeq([]*Outlook{}, maps.Values(o.kept))
}

// Run keeps the outlooks up to date until ctx ends. After each fleet it rests for as long as it worked, which leaves even one core to the polls.
func (o *Outlooks) Run(ctx context.Context, store *history.Store) {
	repeat(ctx, func() time.Duration {
		o.Refresh(ctx, store, time.Now, func(worked time.Duration) { sleep(ctx, worked) })
		return 0
	})
}

// Refresh works out the outlooks that are due, and calls rest after each.
func (o *Outlooks) Refresh(ctx context.Context, store *history.Store, now func() time.Time, rest func(worked time.Duration)) {
	var due []history.Entry
	withFleets(ctx, store, func(entries []history.Entry) { due = o.due(entries, now()) })
	for i := 0; i < len(due) && ctx.Err() == nil; i++ {
		began := now()
		// A reader keeps the file's log from being reused, so none stays open through a replay.
		reader, err := store.Read(ctx)
		if err != nil {
			return
		}
		due[i].Sources = history.Merged{reader}
		samples, err := remember(ctx, &due[i], began)
		if reader.Close(); err != nil {
			continue
		}
		outlook := newOutlook(ctx, &due[i].Fleet, samples, began)
		o.mu.Lock()
		o.kept[due[i].ID()] = outlook
		o.mu.Unlock()
		rest(now().Sub(began))
	}
}

// due returns the fleets that need a new outlook, and forgets those that are gone.
func (o *Outlooks) due(entries []history.Entry, now time.Time) (due []history.Entry) {
	o.mu.Lock()
	defer o.mu.Unlock()
	before := o.kept
	if o.kept = map[fleet.ID]*Outlook{}; o.started.IsZero() {
		o.started = now
	}
	for _, entry := range entries {
		if entry.Live.Removed {
			continue
		}
		kept, renewal := before[entry.ID()], outlookRenewal
		if kept != nil {
			o.kept[entry.ID()] = kept
			// A backfill may soon bring the history that the forecast lacked, so that is tried again at doubling intervals.
			if kept.Doubt != "" {
				renewal = min(renewal, kept.At.Sub(o.started))
			}
		}
		if kept == nil || !kept.serves(&entry.Fleet, now) || now.Sub(kept.At) >= renewal {
			due = append(due, entry)
		}
	}
	return due
}

// withFleets calls use with a store's fleets, while their history is open. It does nothing if they cannot be read.
func withFleets(ctx context.Context, store *history.Store, use func([]history.Entry)) {
	reader, err := store.Read(ctx)
	if err != nil {
		return
	}
	defer reader.Close()
	if entries, err := history.List(ctx, reader); err == nil {
		use(entries)
	}
}

// repeat calls work until ctx ends: often at first, while fleets are being found, and then once a sample.
// work returns the least time to wait before the next call.
func repeat(ctx context.Context, work func() time.Duration) {
	for wait := time.Second; ctx.Err() == nil; wait = min(2*wait, fleet.SampleWidth) {
		sleep(ctx, max(wait, work()))
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
