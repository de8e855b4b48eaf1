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

// lastWeek is the highest load of each hour of the last week. It keeps loads, and
// not sizes, so that it follows a change of a limit or a target.
type lastWeek struct {
	hours    []hourlyPeak
	capacity recommend.Capacity
}

type hourlyPeak struct {
	// first is when the hour was first observed, and at is when its load was highest.
	first, at time.Time
	load      recommend.Movable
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
	targets := StandingTargets(settings)
	afterRemoval, atTarget := p.peak(targets, now).Size, p.week.mostAtTarget(targets)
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
		w.capacity = samples[len(samples)-1].Limits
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
	w.capacity = a.Capacity
	w.add(now, a.Movable)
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
	h.load = highest
}

func (w *lastWeek) size(load recommend.Movable, targets recommend.Targets, margin recommend.Margin) int {
	capacity := w.capacity
	capacity.Dead = 0 // A dead node is to be mended, and not paid for twice.
	return capacity.Size(load, targets, margin).Nodes().Or(0)
}

// mostAtTarget returns the most nodes that any hour takes, with no margin for a removal.
func (w *lastWeek) mostAtTarget(targets recommend.Targets) (most int) {
	for i := range w.hours {
		load := w.hours[i].load
		if load.BaselineBytes == 0 && w.hours[len(w.hours)-1].load.BaselineBytes > 0 {
			load.MemoryBytes = poller.Optional[uint64]{} // It includes what each node uses for itself, which was measured later.
		}
		most = max(most, w.size(load, targets, recommend.ToAdd))
	}
	return most
}

// peak returns the hour that takes most nodes and, of those, is fullest.
func (w *lastWeek) peak(targets recommend.Targets, now time.Time, zone *time.Location) (top recommend.Peak) {
	if len(w.hours) == 0 || now.Sub(w.hours[0].first) < standingAfter {
		return top
	}
	fullest := -1.0
	for i := range w.hours {
		h := &w.hours[i]
		size := w.size(h.load, targets, recommend.ToRemove)
		if size < top.Size {
			continue
		}
		if fill := w.capacity.Fill(h.load).Or(0); size > top.Size || fill > fullest {
			top, fullest = recommend.Peak{Size: size, At: h.at.In(zone)}, fill
		}
	}
	return top
}
