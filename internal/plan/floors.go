package plan

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Floor is a span of the calendar, in nodes.
type Floor struct {
	calendar.Span
	// Size is 0 for a floor by load that cannot be sized, for lack of a limit or of any reading.
	Size int
	// Guessed is true when the usual load of the span's hours is not known, and the highest that was seen stands in for it.
	Guessed bool
}

// Floors sizes the spans of a fleet's calendar that are in force at any time from now until some later moment.
// Only floors by load need the samples, which should then reach back as far as [Memory].
func Floors(f fleet.Sizing, samples []fleet.Sample, now, until time.Time) []Floor {
	settings, c := f.Settings, f.Calendar
	var m *model
	if f.Capacity.Known() && HasFloorByLoad(c, now, until) {
		m = newModel(f.Capacity, shapingDemand(c), settings.LeadTime)
		m.learn(samples, nil)
		m.advance(now)
	}
	return m.floors(c, settings.Targets, now, until)
}

// HasFloorByLoad reports whether a floor by load is in force at any time from one moment to another.
func HasFloorByLoad(c calendar.Calendar, from, to time.Time) bool {
	return slices.ContainsFunc(c.Spans(from, to), func(span calendar.Span) bool { return span.Entry.Load > 0 })
}

// floors sizes the spans that are in force at any time from one moment to another. m may be nil.
//
// A floor by load is sized at the ordinary targets under any strategy, because a multiple is a person's guess.
func (m *model) floors(c calendar.Calendar, targets recommend.Targets, from, to time.Time) []Floor {
	var floors []Floor
	for _, span := range c.Spans(from, to) {
		floor := Floor{Span: span, Size: span.Entry.Nodes}
		if span.Entry.Load > 0 && m != nil && !m.busiest.at.IsZero() {
			var usual float64
			usual, floor.Guessed = m.usualPeak(span)
			floor.Size = m.sizer().nodes(usual*span.Entry.Load, targets, recommend.ToAdd)
		}
		floors = append(floors, floor)
	}
	return floors
}

// withFirstSizes keeps the size of each floor that would otherwise feed on the nodes that it asked for. A
// guess from the highest load so far does, and so does any multiple where idle cells fill each new node.
func withFirstSizes(floors, before []Floor, mayKeepIdleCells bool) []Floor {
	for i, f := range floors {
		for _, b := range before {
			same := b.From.Equal(f.From) && b.Until.Equal(f.Until) && b.Entry.Load == f.Entry.Load && b.Entry.Nodes == f.Entry.Nodes
			if same && b.Size > 0 && (mayKeepIdleCells || f.Guessed && b.Guessed) {
				floors[i].Size, floors[i].Guessed = b.Size, b.Guessed
			}
		}
	}
	return floors
}

// usualPeak returns the most demand that an ordinary week has in a span's hours.
// It looks no further than a week each way.
func (m *model) usualPeak(span calendar.Span) (peak float64, guessed bool) {
	first, last := 0, week-1
	if !span.From.IsZero() {
		first = min(max(m.slotOf(span.From), -week), last)
	}
	if !span.Until.IsZero() {
		last = min(m.slotOf(span.Until.Add(-time.Second)), last)
	}
	for i := first; i <= last; i++ {
		usual := math.NaN()
		if i >= 0 {
			usual = m.predict(i).blend
		} else if -i <= len(m.past) {
			usual = m.past[len(m.past)+i].foreseen.blend
		}
		if math.IsNaN(usual) {
			usual, guessed = m.busiest.demand, true
		}
		peak = max(peak, usual)
	}
	return peak, guessed
}

// calendarFor returns what the floors call for now, from a fleet of some size.
//
// A person is asked for a floor a lead time before it starts. A step of a schedule
// needs no approval, so they are asked only if it has not happened after a scale-up window.
func calendarFor(floors []Floor, c calendar.Calendar, settings recommend.Settings, size int, now time.Time) recommend.Calendar {
	highest := func(stepCounts func(*Floor) bool) recommend.Bound {
		var top *Floor
		for i := range floors {
			f := &floors[i]
			counts := f.Overlaps(now, now.Add(settings.LeadTime))
			if f.OfSchedule(settings.Strategy) {
				counts = stepCounts(f)
			}
			if counts && (top == nil || f.Size > top.Size) {
				top = f
			}
		}
		return top.Explain(c, settings.Strategy, size, now)
	}
	return recommend.Calendar{
		Due: highest(func(step *Floor) bool {
			return step.Overlaps(now, now) && now.Sub(step.From) >= settings.ScaleUp.Window
		}),
		Kept:      highest(func(step *Floor) bool { return step.Overlaps(now, now.Add(Slot)) }),
		Ceiling:   ceilingAt(c, now),
		Scheduled: slices.ContainsFunc(c.Entries, func(e calendar.Entry) bool { return e.IsStep() }),
		Automatic: slices.ContainsFunc(c.Entries, func(e calendar.Entry) bool { return e.Automatic }),
	}
}

func ceilingAt(c calendar.Calendar, now time.Time) recommend.Bound {
	span, inForce := c.CeilingAt(now)
	if !inForce {
		return recommend.Bound{}
	}
	detail := "The calendar allows at most " + words.Nodes(span.Entry.AtMost)
	if !span.Until.IsZero() {
		detail += " until " + calendar.Format(span.Until, c.Location())
	}
	return recommend.Bound{Size: span.Entry.AtMost, Detail: detail + span.Entry.Aside() + "."}
}

// OfSchedule reports whether a scheduler, and not a person, is to carry the floor out.
func (f *Floor) OfSchedule(strategy recommend.Strategy) bool {
	return f.Entry.Automatic || strategy == recommend.Scheduled && f.Entry.IsStep()
}

// Explain returns the floor as live advice takes it, with its reason in words. f may be nil.
func (f *Floor) Explain(c calendar.Calendar, strategy recommend.Strategy, size int, now time.Time) recommend.Bound {
	switch {
	case f == nil:
		return recommend.Bound{}
	case f.Size == 0:
		return recommend.Bound{Size: size, Detail: fmt.Sprintf("The calendar expects %s%s. With no known limit or load to size that by, the fleet keeps its size.", f.Entry.Floor(), f.Entry.Aside())}
	}
	step := f.OfSchedule(strategy)
	detail := "The calendar"
	if step {
		detail = "The schedule"
	}
	detail += " calls for " + words.Nodes(f.Size)
	if f.From.After(now) {
		detail += " from " + calendar.Format(f.From, c.Location())
	}
	// A schedule's floors lie one upon another, so where one of them ends says little.
	if !f.Until.IsZero() && !step {
		detail += " until " + calendar.Format(f.Until, c.Location())
	}
	detail += f.Entry.Aside() + "."
	switch {
	case f.Guessed:
		detail += fmt.Sprintf(" That carries %g times the highest load seen so far, as the usual load of those hours is not yet known.", f.Entry.Load)
	case f.Entry.Load > 0:
		detail += " That carries " + f.Entry.Floor() + " of those hours."
	case step && f.Size > size && !f.From.After(now):
		detail += " That step has not happened."
	}
	return recommend.Bound{Size: f.Size, Detail: detail}
}
