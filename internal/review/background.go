package review

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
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
	sizes, r := map[fleet.ID]poller.Optional[int]{}, &Review{From: now.Add(-week), To: now}
	entries, _ := history.List(ctx, unheld{store})
	for i := range entries {
		entries[i].Live.Doubts = nil // Of applies those of each poll.
		if e, err := r.read(ctx, &entries[i], false); err == nil && len(e.samples) > 0 {
			if need, known := e.standing(e.sizer.peak(e.basis, recommend.ToAdd)); known {
				sizes[e.fleet.ID()] = poller.Known(need.Size)
			}
		}
	}
	s.sizes.Store(&sizes)
}

// Outlooks keeps each fleet's [Outlook].
type Outlooks struct {
	kept sync.Map // From fleet.ID to *Outlook.
	// started is the time of the first refresh.
	started time.Time
}

// Outlook implements [OutlookSource].
func (o *Outlooks) Outlook(id fleet.ID) *Outlook {
	kept, _ := o.kept.Load(id)
	outlook, _ := kept.(*Outlook)
	return outlook
}

// Beside returns a source that has the outlooks as well as the history.
func (o *Outlooks) Beside(source history.Source) history.Source {
	return struct {
		history.Source
		OutlookSource
	}{source, o}
}

// All returns every outlook that is kept.
func (o *Outlooks) All() (all []*Outlook) {
	for _, kept := range o.kept.Range {
		all = append(all, kept.(*Outlook))
	}
	return all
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
	o.started = cmp.Or(o.started, now())
	entries, _ := history.List(ctx, unheld{store})
	for i := range entries {
		entry, began := &entries[i], now()
		if entry.Live.Removed {
			o.kept.Delete(entry.ID())
		} else if o.due(&entry.Fleet, began) {
			if samples, err := remember(ctx, entry, began); err == nil {
				o.kept.Store(entry.ID(), newOutlook(ctx, &entry.Fleet, samples, began))
				rest(now().Sub(began))
			}
		}
	}
}

func (o *Outlooks) due(f *history.Fleet, now time.Time) bool {
	kept := o.Outlook(f.ID())
	if kept == nil || !kept.serves(f, now) {
		return true
	}
	// A backfill may soon bring the history that a forecast lacked, so that is tried again at doubling intervals.
	age := now.Sub(kept.At)
	return age >= outlookRenewal || kept.Doubt != "" && age >= kept.At.Sub(o.started)
}

// unheld opens a store anew for each call. An open reader keeps the file's log from being reused, so none may last through a replay.
type unheld struct{ store *history.Store }

func (u unheld) Fleets(ctx context.Context) ([]history.Fleet, error) {
	reader, err := u.store.Read(ctx)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return reader.Fleets(ctx)
}

func (u unheld) Period(ctx context.Context, id fleet.ID, from, to time.Time) (history.Period, error) {
	reader, err := u.store.Read(ctx)
	if err != nil {
		return history.Period{}, err
	}
	defer reader.Close()
	return reader.Period(ctx, id, from, to)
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
