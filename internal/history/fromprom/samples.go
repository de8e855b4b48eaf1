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

// samplesOf returns a sample for each row.
func samplesOf(rows []*row, now time.Time) []fleet.Sample {
	// The cap cannot be worked out while a fleet holds no cells, so the nearest one known stands in.
	var cellCap value
	if i := slices.IndexFunc(rows, func(r *row) bool { return r.cellCap.IsKnown() }); i >= 0 {
		cellCap = rows[i].cellCap
	}
	samples := make([]fleet.Sample, len(rows))
	for i, r := range rows {
		// The scrape interval can change, so it is taken from the hour around each row.
		const halfAnHour = 6
		scraped := r.scraped(usualScrapes(rows[max(i-halfAnHour, 0):min(i+halfAnHour+1, len(rows))]), now)
		s := &samples[i]
		*s = r.sample(scraped)
		if cellCap = r.cellCap.Else(cellCap); !r.fromExporter() {
			s.Limits.Cells = whole(cellCap)
		}
		if r.assessed() {
			for code, scrapes := range r.doubtScrapes {
				s.AddDoubt(recommend.Doubt(code), share(scraped, scrapes/r.scrapes))
			}
		} else {
			r.inferDoubts(s, rows[max(i-1, 0)], scraped)
		}
		// Missed polls are part of that doubt, and are already left out of Complete.
		s.Unread = min(max(s.Doubts.For(recommend.DoubtIncompleteData)-(s.Observed-s.Complete), 0), s.Complete)
	}
	return samples
}

// scraped returns the part of the span that Prometheus saw, given the scrapes that a whole span has.
func (r *row) scraped(usual float64, now time.Time) time.Duration {
	seen := r.scrapes / usual
	// Scrapes drift across the edges of a span, so one fewer is no gap.
	if usual > 2 && r.scrapes+1 >= usual {
		seen = 1
	}
	return max(min(share(fleet.SampleWidth, seen), now.Sub(r.start).Truncate(time.Millisecond)), 0)
}

func (r *row) meanNodes() float64 { return r.nodeScrapes / r.scrapes }

func (r *row) nodesListed() int { return int(r.listed.Or(math.Round(r.meanNodes()))) }

// sample returns all but the row's doubts.
func (r *row) sample(scraped time.Duration) fleet.Sample {
	s := fleet.Sample{
		Start: r.start, Origin: fleet.FromPrometheus, Assessed: true,
		Size: int(r.size.Or(float64(r.nodesListed()))), SizeUnknown: r.fromExporter() && !r.size.IsKnown(),
		Peak: r.movable(), Limits: r.capacity(),
		Harm: recommend.Harm{Shedding: len(r.shedding), Queueing: count(r.mostQueueing).Or(0), Slow: r.slow.Is(1)},
	}
	if r.action == recommend.ScaleUp || r.action == recommend.ScaleDown {
		s.Advised = count(r.recommended)
	}
	answered, complete := r.coverage()
	if s.Observed, s.Complete = share(scraped, answered), share(scraped, complete); s.Observed == 0 {
		return s
	}
	s.Shedding, s.Queueing, s.Slow = share(s.Observed, largest(r.shedding)), share(s.Observed, r.meanQueueing.Or(0)), share(s.Observed, r.slow.Or(0))
	if s.Harm != (recommend.Harm{}) {
		s.StrainedSize = s.Size
	}
	s.PeakCells, s.PeakAt = whole(r.cells.highest), r.cells.at.Add(-time.Millisecond)
	s.MeanCells, s.MeanSize = r.cells.sum/float64(r.cells.points), r.size.Or(r.meanNodes())
	if memory, ok := s.Peak.MemoryBytes.Get(); ok {
		s.PeakMemory = poller.Known(memory + s.Peak.BaselineBytes*uint64(max(r.nodesListed()-s.Limits.Routers, 0)))
	}
	return s
}

// coverage returns the shares of the scrapes at which some node had answered, and
// at which every node had. It takes the worst case, in which no two nodes miss the same poll.
func (r *row) coverage() (answered, complete float64) {
	if r.cells.points == 0 {
		return 0, 0
	}
	answered, complete = 1, 1-r.staleScrapes.Or(0)/r.scrapes
	for _, node := range r.answered {
		complete -= 1 - node
	}
	if len(r.answered) >= r.nodesListed() {
		answered = largest(r.answered)
	}
	if r.unreported.Or(0) > 0 {
		complete = 0
	}
	return answered, min(max(complete, 0), answered)
}

// movable is the policy's own figure where there is one. Otherwise all of the load counts, with no baseline.
func (r *row) movable() recommend.Movable {
	return recommend.Movable{
		Cells: whole(r.movableCells.Else(r.cells.highest)), PinnedCells: whole(r.pinnedCells).Or(0),
		MemoryBytes: whole(r.movableMemory.Else(r.memory.highest)), BaselineBytes: whole(r.baseline).Or(0),
		MilliCPUs: thousandths(r.movableCores.Else(r.cores.highest)), Descriptors: whole(r.descriptors),
	}
}

func (r *row) capacity() recommend.Capacity {
	// With shedding off there is no threshold, and the policy goes by where celld's default would be.
	threshold := whole(r.threshold).Else(poller.Limits{MemoryBytes: whole(r.nodeMemory)}.Threshold())
	return recommend.Capacity{
		Cells: whole(r.cellCap), MemoryBytes: threshold, MilliCPUs: thousandths(r.coreLimit),
		Descriptors: whole(r.descriptorLimit), Routers: count(r.routers).Or(0),
	}
}

// inferDoubts adds the doubts that the series show, where the policy's own were not exported.
// If this exporter watched the fleet and they are still missing, some of its series were not kept.
func (r *row) inferDoubts(s *fleet.Sample, before *row, scraped time.Duration) {
	s.AddDoubt(recommend.DoubtNoData, scraped-s.Observed)
	s.AddDoubt(recommend.DoubtIncompleteData, s.Observed-s.Complete)
	s.AddDoubt(recommend.DoubtShedding, s.Shedding)
	for _, d := range []struct {
		code  recommend.Doubt
		shown bool
	}{
		{recommend.DoubtIncompleteData, r.fromExporter() || s.Size > r.nodesListed() || lacksMemory(s, s.Limits)},
		{recommend.DoubtLimitsUnknown, !s.Limits.Known()},
		{recommend.DoubtMembersChanged, r.membersChanged() || r.nodesListed() != before.nodesListed()},
		{recommend.DoubtRestart, before.restarts.IsKnown() && r.restarts.Or(0) > before.restarts.Or(0)},
	} {
		if d.shown {
			s.AddDoubt(d.code, s.Observed)
		}
	}
}

// lacksMemory reports a sample that cannot show whether its load fits nodes with a memory threshold.
func lacksMemory(s *fleet.Sample, nodes recommend.Capacity) bool {
	return nodes.MemoryBytes.IsKnown() && !s.Peak.MemoryBytes.IsKnown()
}

// share returns a part of d, as precisely as history stores it.
func share(d time.Duration, part float64) time.Duration {
	return time.Duration(float64(d) * min(part, 1)).Round(time.Millisecond)
}

// largest is 0 for no shares.
func largest(shares []float64) float64 { return slices.Max(append([]float64{0}, shares...)) }

func whole(v value) poller.Optional[uint64]       { return scaled[uint64](v, 1, 1<<62) }
func thousandths(v value) poller.Optional[uint64] { return scaled[uint64](v, 1000, 1<<52) }
func count(v value) poller.Optional[int]          { return scaled[int](v, 1, math.MaxInt32) }

func scaled[T int | uint64](v value, scale, most float64) poller.Optional[T] {
	if n, ok := v.Get(); ok {
		return poller.Known(T(min(math.Round(n*scale), most)))
	}
	return poller.Optional[T]{}
}

// noWords stands in for the sentences of advice and findings.
const noWords = "Prometheus has only its code."

// fleetOf returns a fleet as its last rows show it.
func fleetOf(f *series, rows []*row, now time.Time) history.Fleet {
	samples := samplesOf(rows, now)
	r, s := rows[len(rows)-1], &samples[len(samples)-1]
	seen := history.Fleet{
		Cluster: f.cluster, Namespace: f.id.Namespace, Name: f.id.Name, Seen: r.seen(now), Size: s.Size,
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
	p := history.Period{Samples: samplesOf(rows, now)}
	p.Advice, p.Resizes = adviceOf(rows, p.Samples, now), resizesOf(rows, p.Samples)
	for i, r := range rows {
		for _, f := range r.findings {
			p.AddFinding(history.Finding{
				Code: f.Code, Severity: f.Severity, Detail: noWords, Remedy: "The exporter's page for the fleet has the details.",
				Since: r.start, Until: r.seen(now), Open: i == len(rows)-1,
			})
		}
	}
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
