package plan

import (
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

const (
	// standingPeriod is how long a peak keeps its nodes under the standing strategy.
	standingPeriod = 7 * 24 * time.Hour
	// A fleet has no standing size until it has been watched for a day, since its daily peak may not have been seen.
	standingAfter = 24 * time.Hour
)

// lastWeek is the highest load of each hour of the last week. It keeps loads, and not
// only sizes, so that the week can be sized again when a limit or a target changes.
type lastWeek struct {
	hours    []hourlyPeak
	capacity recommend.Capacity
	targets  recommend.Targets
}

type hourlyPeak struct {
	// first is when the hour was first observed, and at is when its load was highest.
	first, at time.Time
	load      recommend.Movable
	size      int
}

// StandingTargets are those that a fleet's standing size is sized by.
func StandingTargets(settings recommend.Settings) recommend.Targets {
	if settings.Strategy == recommend.Planned {
		return settings.Targets.UnderPlan()
	}
	return settings.Targets
}

// StandingSize returns the fixed size that would have carried the last week's peak, under any strategy. Call it after [Planner.Learn].
// It is above the present size only to meet the target, and below it only as far as the standing strategy would go.
func (p *Planner) StandingSize(settings recommend.Settings, r *recommend.Recommendation, now time.Time) poller.Optional[int] {
	settings = settings.WithDefaults()
	afterRemoval, atTarget := p.peak(StandingTargets(settings), now).Size, p.week.mostAtTarget()
	// Nodes that keep idle cells fill whatever the load, so their peak never asks for more.
	if afterRemoval == 0 || !r.Assessment.Size.IsKnown() || atTarget > r.Current && !r.Assessment.IdleEviction.Is(true) {
		return poller.Optional[int]{}
	}
	if r.Action == recommend.ScaleUp || r.Action == recommend.Hold && len(r.Doubts) > 0 {
		afterRemoval = r.Current
	}
	return poller.Known(max(atTarget, min(afterRemoval, r.Current), settings.Bound(0, r.Current)))
}

// recall takes in recorded samples, and sizes the week by the limits of the last.
func (w *lastWeek) recall(samples []fleet.Sample) {
	for i := range samples {
		if s := &samples[i]; s.Observed > 0 {
			w.add(s.Start, s.Movable(s.Limits))
		}
	}
	if len(samples) > 0 {
		w.sizeBy(samples[len(samples)-1].Limits, w.targets)
	}
}

// observe takes in a poll.
func (w *lastWeek) observe(now time.Time, r *recommend.Recommendation) {
	a := &r.Assessment
	w.hours = slices.DeleteFunc(w.hours, func(h hourlyPeak) bool {
		// Once idle eviction is turned on, what filled the nodes before is no guide.
		ofIdleCells := a.IdleEviction.Is(true) && !h.first.After(a.KeptIdleCellsAt)
		return ofIdleCells || now.Sub(h.first.Truncate(time.Hour)) >= standingPeriod+time.Hour
	})
	w.sizeBy(a.Capacity, w.targets)
	w.add(now, a.Movable)
}

func (w *lastWeek) sizeBy(capacity recommend.Capacity, targets recommend.Targets) {
	capacity.Dead = 0 // A dead node is to be mended, and not paid for twice.
	if capacity == w.capacity && targets == w.targets {
		return
	}
	w.capacity, w.targets = capacity, targets
	for i := range w.hours {
		w.hours[i].size = w.size(w.hours[i].load)
	}
}

func (w *lastWeek) add(at time.Time, load recommend.Movable) {
	i, found := slices.BinarySearchFunc(w.hours, at.Truncate(time.Hour), func(h hourlyPeak, hour time.Time) int {
		return h.first.Truncate(time.Hour).Compare(hour)
	})
	if !found {
		w.hours = slices.Insert(w.hours, i, hourlyPeak{first: at, at: at, load: load})
	}
	h := &w.hours[i]
	highest := fleet.Highest(h.load, load)
	if highest.Cells != h.load.Cells {
		h.at = at
	}
	h.load, h.size = highest, w.size(highest)
}

func (w *lastWeek) size(load recommend.Movable) int {
	return w.capacity.Size(load, w.targets, recommend.ToRemove).Nodes().Or(0)
}

// mostAtTarget returns the most nodes that any hour takes, with no margin for a removal.
func (w *lastWeek) mostAtTarget() (most int) {
	for i := range w.hours {
		load := w.hours[i].load
		if load.BaselineBytes == 0 && w.hours[len(w.hours)-1].load.BaselineBytes > 0 {
			load.MemoryBytes = poller.Optional[uint64]{} // It includes what each node uses for itself, which was measured later.
		}
		most = max(most, w.capacity.Size(load, w.targets, recommend.ToAdd).Nodes().Or(0))
	}
	return most
}

// peak returns the hour that takes most nodes and, of those, is fullest.
func (w *lastWeek) peak(now time.Time, zone *time.Location) recommend.Peak {
	if len(w.hours) == 0 || now.Sub(w.hours[0].first) < standingAfter {
		return recommend.Peak{}
	}
	top := &w.hours[0]
	for i := range w.hours {
		if h := &w.hours[i]; h.size > top.size || h.size == top.size && w.capacity.Fill(h.load).Or(0) > w.capacity.Fill(top.load).Or(0) {
			top = h
		}
	}
	return recommend.Peak{Size: top.size, At: top.at.In(zone)}
}
