package review

import (
	"slices"
	"sync"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Resize is a change of size, and what it followed.
type Resize struct {
	history.Resize
	Followed Guide `json:"followed"`
}

// Guide is what a change of size followed.
type Guide string

// The guides. A change that fits several is put down to the first.
const (
	BySchedule Guide = "schedule"
	ByAdvice   Guide = "advice"
	ByReview   Guide = "review"
	ByNothing  Guide = "none"
)

// resizes returns the period's changes of size. No review is stored, so what an earlier one asked for is worked out again.
func (e *evidence) resizes() []Resize {
	advised := map[time.Time]int{}
	for _, a := range e.answers() {
		for _, resize := range a.by {
			advised[resize.At] = a.To
		}
	}
	all := sync.OnceValue(func() sized { return e.sizer.over(fleet.Between(e.recorded.Samples, e.from.Add(-week), e.to)) })
	list := []Resize{}
	for _, r := range e.recorded.Resizes {
		if r.At.Before(e.from) {
			continue
		}
		asked, answers := advised[r.At]
		guide := ByNothing
		switch {
		case e.isStep(r):
			guide = BySchedule
		case answers && goesToward(r, asked):
			guide = ByAdvice
		case e.reviewAskedFor(r, all()):
			guide = ByReview
		}
		r.At = e.local(r.At)
		list = append(list, Resize{r, guide})
	}
	return list
}

// goesToward reports whether a change goes toward a size, and not past it.
func goesToward(r history.Resize, size int) bool {
	return r.From < r.To && r.To <= size || size <= r.To && r.To < r.From
}

// reviewAskedFor reports whether a change went toward the size that a review
// gave on the eve of it, or at the start of the period, when the last one was held.
func (e *evidence) reviewAskedFor(r history.Resize, all sized) bool {
	if keepsIdleCells(&e.fleet.Fleet) || scheduleInForce(&e.fleet.Fleet) != nil {
		return false
	}
	return slices.ContainsFunc([]time.Time{e.from, r.At}, func(held time.Time) bool {
		// The sample of that moment may hold load from after it.
		before := all.between(held.Add(-week), held.Truncate(fleet.SampleWidth))
		peak := &PeakSizing{Nodes: highest(before.atTarget), AfterRemoval: highest(before.afterRemoval)}
		mayShrink := covers(time.Duration(len(before.samples))*fleet.SampleWidth, day)
		return peak.Nodes > 0 && (r.To > r.From || mayShrink) && goesToward(r, e.carrying(peak, r.From).Size)
	})
}

// scheduleInForce returns the schedule by which a scheduler sets the fleet's size, or nil.
func scheduleInForce(f *history.Fleet) calendar.Week {
	if f.Profile.Settings.Strategy != recommend.Scheduled {
		return nil
	}
	return f.Profile.Calendar().Week()
}

// isStep reports whether a change of size went toward what the fleet's schedule then called for.
func (e *evidence) isStep(r history.Resize) bool {
	if e.settings.Strategy != recommend.Scheduled {
		return false
	}
	size := 0
	for _, span := range e.fleet.Profile.Calendar().Spans(r.At, r.At) {
		if span.Entry.IsStep() {
			size = max(size, span.Entry.Nodes)
		}
	}
	return size > 0 && goesToward(r, e.settings.Bound(size, r.From))
}
