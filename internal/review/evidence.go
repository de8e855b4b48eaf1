package review

import (
	"time"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// evidence is what one fleet's review is worked out from.
type evidence struct {
	fleet    history.Fleet
	settings recommend.Settings
	from, to time.Time
	// recorded covers the period and the one before; samples are the period's own.
	recorded history.Period
	samples  []history.Sample
	// remembered is as much as a forecast draws on. It is read only for plans.
	remembered history.Period
	// findings are those of the period, with the muted ones.
	findings []history.Finding
	// needs are the nodes that each of samples needed at target, before bounds; 0 when unknown.
	needs []int
}

// examine picks out the period's samples, and sizes them.
func (e *evidence) examine() {
	if e.settings.Strategy == recommend.Planned {
		e.settings.Targets.Cells, e.settings.Targets.Memory = e.settings.Targets.Peak, e.settings.Targets.Peak
	}
	e.samples = history.Between(e.recorded.Samples, e.from, e.to)
	// A fleet with no node listed has no limits; those that it last had still say what its load needed.
	for i := len(e.samples) - 1; i >= 0 && !e.fleet.Profile.Capacity.Cells.IsKnown() && !e.fleet.Profile.Capacity.MemoryBytes.IsKnown(); i-- {
		if e.fleet.Profile.Capacity.Cells, e.fleet.Profile.Capacity.MemoryBytes = e.samples[i].Limits.Cells, e.samples[i].Limits.MemoryBytes; e.samples[i].Observed > 0 {
			break
		}
	}
	e.needs = make([]int, len(e.samples))
	for i := range e.samples {
		e.needs[i] = e.needOf(&e.samples[i]).nodes()
	}
}

func (e *evidence) review(charts bool) Fleet {
	f := Fleet{
		Namespace: e.fleet.Namespace, Name: e.fleet.Name, LastSeen: e.local(e.fleet.Seen), Current: e.fleet.Size,
		Load: e.load(e.from, e.to), Recommendations: e.recommendations(), Resizes: []history.Resize{}, Findings: []history.Finding{},
		settings: e.settings,
	}
	for _, resize := range e.recorded.Resizes {
		if resize.At = e.local(resize.At); !resize.At.Before(e.from) {
			f.Resizes = append(f.Resizes, resize)
		}
	}
	for _, finding := range e.recorded.Findings {
		if finding.Since, finding.Until = e.local(finding.Since), e.local(finding.Until); finding.Open || !finding.Until.Before(e.from) {
			e.findings = append(e.findings, finding)
			if !finding.Muted() {
				f.Findings = append(f.Findings, finding)
			}
		}
	}
	f.Previous = e.previous(&f.Load)
	f.StandingSize, f.Reason = e.standing(&f)
	f.NodeHours, f.Cost = e.spending(f.StandingSize)
	f.Growth = e.growth(&f)
	e.decide(&f)
	if charts {
		f.charts = Charts(&e.fleet.Profile, e.samples, e.settings.Targets, e.from, e.to)
	}
	return f
}

func (e *evidence) local(t time.Time) time.Time { return t.In(e.to.Location()) }

// recordedFrom is the start of the period before.
func (e *evidence) recordedFrom() time.Time { return e.from.Add(-e.to.Sub(e.from)) }
