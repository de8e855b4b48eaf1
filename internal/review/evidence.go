package review

import (
	"context"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan"
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// evidence is what one fleet's review is worked out from.
type evidence struct {
	fleet    history.Fleet
	sources  history.Merged
	request  *Request
	from, to time.Time
	// recorded covers the period and, for details, the one before.
	recorded history.Period
	// remembered is as much as a forecast draws on. It is read only for plans, schedules and floors by load.
	remembered history.Period
	plans      bool
	// schedules is true if a schedule is to be weighed.
	schedules bool
	studied   *plan.Study
	schedule  *Schedule

	// The rest is set by examine.
	settings recommend.Settings
	// samples and findings are the period's own. The findings include the muted ones.
	samples  []history.Sample
	findings []history.Finding
	sizer    sizer

	// needs and floors are set by standing. They take much of a review's time, so details do without them unless there is a plan.
	needs  needs
	floors floors
}

// examine picks out what belongs to the period.
func (e *evidence) examine() {
	e.settings = e.fleet.Settings()
	if e.settings.Strategy == recommend.Planned {
		e.settings.Targets = e.settings.Targets.UnderPlan()
	}
	e.samples = history.Between(e.recorded.Samples, e.from, e.to)
	for _, finding := range e.recorded.Findings {
		finding.Since, finding.Until, finding.Open = e.local(finding.Since), e.local(finding.Until), finding.Open && !e.fleet.Live.Removed
		if finding.Open || !finding.Until.Before(e.from) {
			e.findings = append(e.findings, finding)
		}
	}
	// A fleet with no node listed has no limits; those that it last had still say what its load needed.
	capacity := &e.fleet.Profile.Capacity
	for i := len(e.samples) - 1; i >= 0 && !capacity.Known(); i-- {
		if *capacity = e.samples[i].Capacity(); e.samples[i].Observed > 0 {
			break
		}
	}
	e.sizer = newSizer(*capacity, e.settings.Targets, e.samples)
}

// review works out all but the fleet's details.
func (e *evidence) review(ctx context.Context) Fleet {
	f := Fleet{
		Cluster: unlessEmpty(e.fleet.Cluster), Namespace: e.fleet.Namespace, Name: e.fleet.Name,
		LastSeen: e.local(e.fleet.Seen), Current: e.fleet.Size, CurrentKnown: !e.fleet.Live.SizeUnknown,
		Currency: unlessEmpty(e.fleet.Profile.Currency), Load: e.load(e.from, e.to), FromPrometheus: e.shareFrom(history.FromPrometheus),
		entry: history.Entry{Fleet: e.fleet, Sources: e.sources},
	}
	standing := e.standing(f.Coverage)
	f.StandingSize, f.StandingAtMost = standing.size, standing.size.IsKnown() && e.idleEvictionOff()
	f.NodeHours, f.Cost = e.spending(standing.size)
	if e.schedules {
		e.schedule = e.weighSchedule(ctx, standing)
		f.Schedule, f.approveSchedule = e.schedule, e.approveSchedule()
	}
	e.decide(&f, standing)
	if e.request.WhatIf != nil {
		e.answer(&f, e.request.WhatIf)
	}
	return f
}

func (e *evidence) details(ctx context.Context, f *Fleet) Details {
	d := Details{
		Previous: e.previous(&f.Load), Recommendations: e.recommendations(),
		Resizes: []history.Resize{}, Findings: []history.Finding{}, detailed: true,
	}
	d.Growth = e.growth(f, d.Previous)
	for _, resize := range e.recorded.Resizes {
		if resize.At = e.local(resize.At); !resize.At.Before(e.from) {
			d.Resizes = append(d.Resizes, resize)
		}
	}
	for _, finding := range e.findings {
		if !finding.Muted() {
			d.Findings = append(d.Findings, finding)
		}
	}
	if e.request.Charts {
		d.charts = report.Charts(&e.fleet.Profile, e.samples, e.settings.Targets, e.from, e.to)
	}
	if e.plans {
		d.Planning = e.plan(ctx, f, e.remembered.Samples)
	}
	return d
}

// stands reports whether advice is still open. A fleet that has gone leaves none open.
func (e *evidence) stands(a *history.Advice) bool {
	return a.Open && !e.fleet.Live.Removed && e.to.Sub(e.fleet.Seen) <= day
}

// openAdvice returns the advice that stands, if it points the given way, or nil.
func (e *evidence) openAdvice(action recommend.Action) *history.Advice {
	for i := range slices.Backward(e.recorded.Advice) {
		if a := &e.recorded.Advice[i]; e.stands(a) {
			if a.Action == action {
				return a
			}
			break
		}
	}
	return nil
}

// openFinding returns the open finding that has a code, muted or not, or nil.
func (e *evidence) openFinding(code recommend.Code) *history.Finding {
	if i := slices.IndexFunc(e.findings, func(f history.Finding) bool { return f.Open && f.Code == code }); i >= 0 {
		return &e.findings[i]
	}
	return nil
}

// liveRecorded is false for history from Prometheus, or from a release that did not record live advice.
func (e *evidence) liveRecorded() bool { return e.fleet.Live.Action != "" }

func (e *evidence) idleEvictionOff() bool { return e.fleet.Profile.IdleEviction.Is(false) }

func (e *evidence) local(t time.Time) time.Time { return t.In(e.to.Location()) }

// recordedFrom is the start of the period before.
func (e *evidence) recordedFrom() time.Time { return e.from.Add(-e.to.Sub(e.from)) }

func unlessEmpty(text string) poller.Optional[string] {
	if text == "" {
		return poller.Optional[string]{}
	}
	return poller.Known(text)
}
