package review

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan"
	"github.com/celld-exporter/celld-exporter/internal/plan/replay"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Outlook is a fleet's forecast, and how a schedule and the planned strategy did on its past.
// It costs a hundred times what the rest of a review does, so a daemon keeps it, and hands it to the commands that ask.
type Outlook struct {
	Namespace string    `json:"namespace"`
	Name      string    `json:"fleet"`
	At        time.Time `json:"at"`
	// Fingerprint is that of the settings and limits that the outlook is for.
	Fingerprint string `json:"fingerprint"`

	// Plan is nil if there is no forecast.
	Plan     []plan.Stretch `json:"plan"`
	Schedule plan.Schedule  `json:"schedule"`

	// BackTest scores the last BackTestWeeks, each under a schedule that was planned from the weeks before it. Without one, Untested says why.
	BackTest      *replay.Score `json:"backTest"`
	BackTestWeeks int           `json:"backTestWeeks"`
	Untested      string        `json:"untested"`
	// Planned and Reactive score the last Replayed. They are null if there is too little history.
	Planned  *replay.Score `json:"planned"`
	Reactive *replay.Score `json:"reactive"`
	Replayed time.Duration `json:"replayedNs"`
}

const (
	// An outlook is worked out daily, and serves for a day more in case that is late.
	outlookRenewal, outlookLife = day, 2 * day
	// warmUp is the history that a forecast needs before a replay can test it.
	warmUp = 3 * day
)

// OutlookSource is a [history.Source] that also has the outlooks of a daemon.
type OutlookSource interface {
	// Outlook returns nil for a fleet that has none yet.
	Outlook(fleet.ID) *Outlook
}

// keptOutlook returns an outlook that one of a fleet's sources has, and that still serves, or nil.
func keptOutlook(entry *history.Entry, now time.Time) *Outlook {
	for _, source := range entry.Sources {
		if daemon, ok := source.(OutlookSource); ok {
			if o := daemon.Outlook(entry.ID()); o != nil && o.serves(&entry.Fleet, now) {
				return o
			}
		}
	}
	return nil
}

// serves reports whether the outlook is recent, and is of the fleet as it is set up now.
func (o *Outlook) serves(f *history.Fleet, now time.Time) bool {
	return now.Sub(o.At) < outlookLife && o.Fingerprint == fingerprint(f)
}

func fingerprint(f *history.Fleet) string {
	p := &withoutRefusals(f).Profile
	limits := recommend.Capacity{Cells: p.Capacity.Cells, MemoryBytes: p.Capacity.MemoryBytes, Routers: p.Capacity.Routers}
	// A profile is stored as JSON, so a part of one always encodes.
	encoded, _ := json.Marshal(history.Profile{Settings: p.Settings, Capacity: limits, IdleEviction: p.IdleEviction, Timezone: p.Timezone, Floors: p.Floors})
	return fmt.Sprintf("%.8x", sha256.Sum256(encoded))
}

// withoutRefusals returns the fleet without the calendar entries that decline a decision until some
// date. They have no start, so a replay would apply them to all of the past, and hide what is being declined.
func withoutRefusals(f *history.Fleet) *history.Fleet {
	f = new(*f)
	f.Profile.Floors = f.Profile.Calendar().Only(func(e *calendar.Entry) bool { return e.Weekly() || e.Load > 0 || !e.From.IsZero() }).Entries
	return f
}

func newOutlook(ctx context.Context, f *history.Fleet, samples []fleet.Sample, now time.Time) *Outlook {
	f = withoutRefusals(f)
	study := plan.NewStudy(f.Sizing(), samples, now)
	o := &Outlook{Namespace: f.Namespace, Name: f.Name, At: now, Fingerprint: fingerprint(f), Untested: study.Doubt}
	if study.Doubt != "" {
		return o
	}
	o.Plan, o.Schedule = study.Plan, study.Schedule()
	keepsOneSize := f.Settings().Strategy != recommend.Scheduled && f.Settings().Strategy != recommend.Planned
	if flat := keepsOneSize && isFlat(f, fleet.Between(samples, now.Add(-week), now)); flat || o.Schedule.Kept || keepsIdleCells(f) {
		o.Untested = "the load is not known to vary enough for a saving"
		return o
	}

	points, options := replay.Recorded(f, samples)
	options.ApprovalDelay = options.Settings.LeadTime
	demand, err := replay.NewDemand(points, 1)
	if err != nil {
		o.Untested = err.Error()
		return o
	}
	// A replay bridges a gap with a straight line, on which no strategy could fail.
	seenEnough := func(length time.Duration) bool {
		return covers(inSight(fleet.Between(samples, now.Add(-length), now)), length)
	}
	withRouters := func(score replay.Score) *replay.Score {
		score.MeanNodes += float64(f.Profile.Capacity.Routers)
		return &score
	}
	if o.Schedule.Week == nil {
		o.Untested = o.Schedule.Doubt
	} else if score, weeks, err := replay.BackTest(ctx, demand, options); err != nil {
		o.Untested = err.Error()
	} else if !seenEnough(time.Duration(weeks) * week) {
		o.Untested = "history has too many gaps"
	} else {
		o.BackTest, o.BackTestWeeks = withRouters(score), weeks
	}
	if length := min(now.Sub(samples[0].Start)-warmUp, week).Truncate(day); length > 0 && seenEnough(length) {
		if planned, reactive, err := replay.Strategies(ctx, demand, now.Add(-length), options); err == nil {
			o.Planned, o.Reactive, o.Replayed = withRouters(planned), withRouters(reactive), length
		}
	}
	return o
}

// isFlat reports whether even a fleet that was resized at every sample would save too little to be worth an offer.
func isFlat(f *history.Fleet, samples []fleet.Sample) bool {
	settings := f.Settings()
	z := newSizer(f.Profile.Capacity, settings.Targets, samples)
	var sum, count, most int
	for i := range samples {
		if need := z.nodes(&samples[i], recommend.ToAdd); need > 0 {
			need = max(need, settings.Bound(0, f.Size))
			sum, count, most = sum+need, count+1, max(most, need)
		}
	}
	return float64(sum) >= (1-leastSaving)*float64(most*count)
}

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
	reader, err := store.Read(ctx)
	if err != nil {
		return
	}
	fleets, _ := reader.Fleets(ctx)
	reader.Close() // An open reader keeps the file's log from being reused, so none may last through a replay.
	for i := 0; i < len(fleets) && ctx.Err() == nil; i++ {
		if f, began := &fleets[i], now(); f.Live.Removed {
			o.kept.Delete(f.ID())
		} else if o.due(f, began) {
			if samples, err := store.Recall(f.ID(), began.Add(-plan.Memory), began); err == nil {
				o.kept.Store(f.ID(), newOutlook(ctx, f, samples, began))
			}
			rest(now().Sub(began))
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
	return age >= outlookRenewal || kept.Plan == nil && age >= kept.At.Sub(o.started)
}
