package review

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// mostWorkers bounds the memory of a review that works out outlooks, since each worker holds one fleet's samples.
const mostWorkers = 4

// Build reviews a source's fleets. It holds the samples of only a few at a time.
func Build(ctx context.Context, source history.Source, request Request) (*Review, error) {
	if err := CheckPeriod(request.Period); err != nil {
		return nil, err
	}
	entries, err := history.List(ctx, source)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry history.Entry) bool {
		return !request.PicksName(&entry.Fleet) || !request.Labels.Matches(entry.Profile.Labels)
	})
	to, detailed := request.To.Truncate(time.Millisecond), len(entries) <= request.MostDetailed.Or(len(entries))
	r := &Review{From: to.Add(-request.Period), To: to, WhatIf: request.WhatIf, Fleets: []Fleet{}, Warnings: []string{}, Request: request}

	// A source is for one goroutine, so this one reads while the workers review.
	var workers errgroup.Group
	if workers.SetLimit(1); request.Plans {
		workers.SetLimit(min(runtime.GOMAXPROCS(0), mostWorkers))
	}
	var adding sync.Mutex
	for i := range entries {
		if request.Progress != nil {
			request.Progress(i, len(entries))
		}
		var e *evidence
		if e, err = r.read(ctx, &entries[i]); err != nil {
			break
		}
		if r.Warnings = append(r.Warnings, e.recorded.Warnings...); len(e.samples) == 0 {
			continue
		}
		workers.Go(func() error {
			f := e.review(ctx)
			adding.Lock()
			defer adding.Unlock()
			if detailed {
				if f.Details = e.details(&f); request.Inspect != nil {
					request.Inspect(&f, e.samples)
				}
			}
			r.Fleets = append(r.Fleets, f)
			return ctx.Err()
		})
	}
	if err := cmp.Or(workers.Wait(), err); err != nil {
		return nil, err
	}
	slices.SortFunc(r.Fleets, func(a, b Fleet) int { return morePressing(&a, &b) })
	r.CostChanges = totalCostChanges(r.Fleets)
	return r, nil
}

// Details reads a fleet again, for the details that [Build] left out. The source must still be open.
func (r *Review) Details(ctx context.Context, f *Fleet) (Details, error) {
	e, err := r.read(ctx, &f.Recorded)
	if err != nil || len(e.samples) == 0 {
		return Details{}, err
	}
	return e.details(f), nil
}

// evidence is what one fleet's review is worked out from.
type evidence struct {
	fleet    *history.Entry
	request  *Request
	from, to time.Time
	// recorded covers the period and the one before it, which is taken to be at least a week.
	recorded history.Period
	// samples are the period's own.
	samples []fleet.Sample
	// remembered is as much as a forecast draws on. It is read only for an outlook, or a floor by load.
	remembered []fleet.Sample
	outlook    *Outlook

	settings recommend.Settings
	// findings are the period's own, with the muted ones.
	findings []history.Finding
	sizer    sizer
	// basis is the samples, from began on, that the standing size rests on.
	basis []fleet.Sample
	began time.Time
	// floors are those of the week after the period, since a size that the review approves lasts until the next one.
	floors []plan.Floor
}

func (r *Review) read(ctx context.Context, entry *history.Entry) (e *evidence, err error) {
	e = &evidence{fleet: entry, request: &r.Request, from: r.From, to: r.To}
	if e.recorded, err = entry.Sources.Period(ctx, entry.ID(), e.from.Add(-max(e.period(), week)), e.to); err != nil {
		return nil, err
	}
	if e.samples = fleet.Between(e.recorded.Samples, e.from, e.to); len(e.samples) == 0 {
		return e, ctx.Err()
	}
	e.outlook = keptOutlook(entry, e.to)
	if e.needsOutlook() || plan.HasFloorByLoad(entry.Profile.Calendar(), e.to, e.to.Add(week)) {
		var long history.Period
		long, err = entry.Sources.Period(ctx, entry.ID(), e.to.Add(-plan.Memory), e.to)
		e.remembered = long.Samples
	}
	e.examine()
	return e, cmp.Or(err, ctx.Err())
}

func (e *evidence) needsOutlook() bool {
	return e.outlook == nil && e.request.Plans && e.request.WhatIf == nil && !e.fleet.Live.Removed
}

// examine picks out what belongs to the period, and sizes its samples.
func (e *evidence) examine() {
	e.settings = e.fleet.Settings()
	e.settings.Targets = plan.StandingTargets(e.settings)
	for _, finding := range e.recorded.Findings {
		finding.Since, finding.Until, finding.Open = e.local(finding.Since), e.local(finding.Until), finding.Open && !e.fleet.Live.Removed
		if finding.Open || !finding.Until.Before(e.from) {
			e.findings = append(e.findings, finding)
		}
	}
	// A fleet with no node listed has no limits. Those that it last had still say what its load needed.
	capacity := e.fleet.Profile.Capacity
	for i := len(e.samples) - 1; i >= 0 && !capacity.Known(); i-- {
		if capacity = e.samples[i].Limits; e.samples[i].Observed > 0 {
			break
		}
	}
	e.sizer, e.began = newSizer(capacity, e.settings.Targets, e.samples), e.beginning()
	e.basis = fleet.Between(e.samples, e.began, e.to)
	e.floors = plan.Floors(e.fleet.Sizing(), e.remembered, e.to, e.to.Add(week))
}

// beginning is the start of the period, unless the fleet is newer than that, or has had idle eviction turned on since.
func (e *evidence) beginning() time.Time {
	first := &e.recorded.Samples[0]
	// A sample does not say when its polls were, but those of the first one run on to its end, or to the fleet's last.
	firstPoll := later(first.Start, earlier(first.End(), e.fleet.Seen).Add(-first.Observed))
	began := later(e.from, firstPoll)
	for _, f := range e.findings {
		if IsAboutEviction(f.Code) && f.Severity != recommend.Info && !keepsIdleCells(&e.fleet.Fleet) {
			began = later(began, f.Until.Truncate(fleet.SampleWidth).Add(fleet.SampleWidth))
		}
	}
	return began
}

// IsAboutEviction reports whether a finding, if it is above info, says that nodes are full of cells that may be idle.
func IsAboutEviction(code recommend.Code) bool {
	return code == "idle_eviction_off" || code == "idle_eviction_unknown"
}

// review works out all but the fleet's details.
func (e *evidence) review(ctx context.Context) Fleet {
	if e.needsOutlook() {
		e.outlook = newOutlook(ctx, &e.fleet.Fleet, e.remembered, e.to)
	}
	f := Fleet{
		Cluster: unlessEmpty(e.fleet.Cluster), Namespace: e.fleet.Namespace, Name: e.fleet.Name,
		LastSeen: e.local(e.fleet.Seen), Current: e.fleet.Size, CurrentKnown: !e.fleet.Live.SizeUnknown,
		Currency: unlessEmpty(e.fleet.Profile.Currency), Load: e.load(e.from, e.to), Resizes: e.resizes(), Recorded: *e.fleet,
	}
	f.FromPrometheus = share(f.scraped, e.period())
	e.decide(&f)
	f.NodeHours, f.Cost = e.spending(&f)
	if e.request.WhatIf != nil {
		e.answer(&f, e.request.WhatIf)
	}
	return f
}

func (e *evidence) details(f *Fleet) Details {
	previous := e.previous(&f.Load)
	findings := slices.DeleteFunc(append([]history.Finding{}, e.findings...), func(f history.Finding) bool { return f.Muted })
	return Details{Previous: previous, Growth: e.growth(f, previous), Recommendations: e.recommendations(), Findings: findings}
}

func (e *evidence) period() time.Duration { return e.to.Sub(e.from) }

func (e *evidence) local(t time.Time) time.Time { return t.In(e.to.Location()) }

func later(a, b time.Time) time.Time   { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }
func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }

func knownIf[T comparable](known bool, value T) (o poller.Optional[T]) {
	if known {
		o = poller.Known(value)
	}
	return o
}

func unlessEmpty(text string) poller.Optional[string] { return knownIf(text != "", text) }
