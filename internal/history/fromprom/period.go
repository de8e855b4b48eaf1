package fromprom

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// noWords stands in for the sentences of advice and findings.
const noWords = "Prometheus has only its code."

// fleetOf returns a fleet as its last rows show it.
func fleetOf(f *series, rows []*row, now time.Time) history.Fleet {
	samples := samplesOf(rows, now)
	r, s := rows[len(rows)-1], &samples[len(samples)-1]
	seen := history.Fleet{
		Cluster: f.cluster.Name, Namespace: f.id.Namespace, Name: f.id.Name, Seen: r.seen(now), Size: s.Size,
		Profile: history.Profile{Settings: r.settings(), Capacity: s.Limits, NodeMemoryBytes: whole(r.nodeMemory), IdleEviction: r.idleEviction()},
	}
	if r.assessed() {
		seen.Live = history.Live{
			Action: r.action, Reason: r.reason, Urgent: r.urgent.Is(1), Recommended: count(r.recommended), Required: count(r.required), SafeSize: s.Size,
		}
		// A doubt stands for a scale-down window after it last showed.
		for _, recent := range fleet.Between(samples, seen.Seen.Add(-seen.Settings().ScaleDown.Window), s.End()) {
			for _, doubt := range recent.Doubts {
				if !slices.Contains(seen.Live.Doubts, doubt.Code) {
					seen.Live.Doubts = append(seen.Live.Doubts, doubt.Code)
				}
			}
		}
	}
	seen.Live.SizeUnknown = s.SizeUnknown
	return seen
}

// seen is the latest that the row's last scrape can have been.
func (r *row) seen(now time.Time) time.Time {
	if r.end().After(now) {
		return now.UTC()
	}
	return r.end()
}

func (r *row) settings() recommend.Settings {
	target := func(signal recommend.Reason) recommend.Percent {
		return recommend.Percent(min(math.Round(100*r.targets[string(signal)]), 100))
	}
	s := recommend.Settings{
		MinReplicas: count(r.minimum).Or(0), MaxReplicas: count(r.maximum).Or(0),
		Targets: recommend.Targets{
			Cells: target(recommend.ReasonCells), Memory: target(recommend.ReasonMemory), CPU: target(recommend.ReasonCPU),
			Latency: time.Duration(thousandths(r.latencyTarget).Or(0)) * time.Millisecond,
		},
	}
	if !r.fromExporter() {
		return s.ForPods(nil) // The operator runs only on Kubernetes.
	}
	return s
}

// idleEviction is known to be on when this exporter has no finding about it. Either finding is a warning only while it is off.
func (r *row) idleEviction() (on poller.Optional[bool]) {
	i := slices.IndexFunc(r.findings, func(f recommend.Finding) bool {
		return f.Code == "idle_eviction_off" || f.Code == "idle_eviction_unknown"
	})
	switch {
	case i >= 0 && r.findings[i].Severity != recommend.Info:
		return poller.Known(false)
	case i < 0 && r.fromExporter():
		return poller.Known(true)
	}
	return on
}

func periodOf(id fleet.ID, rows []*row, now time.Time) history.Period {
	p := history.Period{Samples: samplesOf(rows, now), Findings: findingsOf(rows, now)}
	p.Advice, p.Resizes = adviceOf(rows, p.Samples, now), resizesOf(rows, p.Samples)
	if len(rows) > 0 && !slices.ContainsFunc(p.Samples, func(s fleet.Sample) bool { return s.Limits.MemoryBytes.IsKnown() }) && p.Samples[0].Limits.Known() {
		p.Warnings = []string{fmt.Sprintf("Prometheus has no memory threshold for %s, so its size rests on cells alone. Check its memory before removing a node.", id)}
	}
	return p
}

// resizesOf finds the changes of size. The operator exports only its pods, whose
// number wavers in a rollout, so there a size must last into the next span.
func resizesOf(rows []*row, samples []fleet.Sample) (resizes []history.Resize) {
	var size poller.Optional[int]
	for i := range samples {
		s := &samples[i]
		if lasts := i+1 < len(samples) && samples[i+1].Size == s.Size; s.SizeUnknown || !rows[i].fromExporter() && !lasts {
			continue
		}
		if before := size.Or(s.Size); before != s.Size {
			resizes = append(resizes, history.Resize{At: s.Start, From: before, To: s.Size})
		}
		size = poller.Known(s.Size)
	}
	return resizes
}

// adviceOf finds the advice that stood at the end of some span.
func adviceOf(rows []*row, samples []fleet.Sample, now time.Time) (list []history.Advice) {
	open := false
	for i, r := range rows {
		if r.action == "" || r.reason == recommend.ReasonNoData {
			continue // Open advice resumes when a node answers.
		}
		s, since := &samples[i], time.Unix(int64(r.since.Or(0)), 0).UTC()
		if last := len(list) - 1; open && (r.action != list[last].Action || !since.Equal(list[last].Since)) {
			list[last].Until, list[last].Open, open = r.start, false, false
		}
		to, asks := s.Advised.Get()
		if !asks {
			continue
		}
		if !open {
			list, open = append(list, history.Advice{
				ID: fmt.Sprintf("prometheus-%d", since.Unix()), Action: r.action, Reason: r.reason, From: s.Size, Since: since, Summary: noWords, Open: true,
			}), true
		}
		a := &list[len(list)-1]
		a.To, a.Until, a.Urgent = to, r.seen(now), a.Urgent || r.urgent.Is(1)
		a.Shedding, a.Queueing = a.Shedding+s.Shedding, a.Queueing+s.Queueing
	}
	return list
}

// findingsOf returns the latest spell of each finding.
func findingsOf(rows []*row, now time.Time) (list []history.Finding) {
	for i, r := range rows {
		for _, f := range r.findings {
			spell := history.Finding{
				Code: f.Code, Severity: f.Severity, Detail: noWords, Remedy: "The exporter's page for the fleet has the details.",
				Since: r.start, Until: r.seen(now), Open: i == len(rows)-1,
			}
			j := slices.IndexFunc(list, func(other history.Finding) bool { return other.Code == f.Code })
			if j < 0 {
				list = append(list, spell)
				continue
			}
			if r.start.Sub(list[j].Until) <= history.FindingLull {
				spell.Since = list[j].Since
			}
			list[j] = spell
		}
	}
	return list
}
