package review

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
)

// Outlooks keeps each fleet's [Outlook], which a daemon works out in the background so that no poll or page waits for it.
// It logs no failure to read history, since the store and the review both report that.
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

// Run keeps the outlooks up to date until ctx ends. It looks often at first, while fleets are being found.
// After each fleet it rests for as long as it worked, which leaves even one core to the polls.
func (o *Outlooks) Run(ctx context.Context, store *history.Store) {
	rest := func(d time.Duration) {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	for wait := time.Second; ctx.Err() == nil; wait = min(2*wait, fleet.SampleWidth) {
		o.Refresh(ctx, store, time.Now, rest)
		rest(wait)
	}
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
