package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// calendarFor returns what the floors call for now, from a fleet of some size.
//
// A person is asked for a floor a lead time before it starts. A step of a schedule
// needs no approval, so they are asked only if it has not happened after a scale-up window.
func calendarFor(floors []Floor, c calendar.Calendar, settings recommend.Settings, size int, now time.Time) recommend.Calendar {
	var due, kept *Floor
	raise := func(highest **Floor, f *Floor) {
		if *highest == nil || f.Size > (*highest).Size {
			*highest = f
		}
	}
	for i := range floors {
		f := &floors[i]
		if !f.OfSchedule(settings.Strategy) {
			if f.Overlaps(now, now.Add(settings.LeadTime)) {
				raise(&due, f)
				raise(&kept, f)
			}
			continue
		}
		if f.Overlaps(now, now.Add(Slot)) {
			raise(&kept, f)
		}
		if late := f.Overlaps(now, now) && now.Sub(f.From) >= settings.ScaleUp.Window; late {
			raise(&due, f)
		}
	}
	return recommend.Calendar{
		Due: due.explain(c, settings.Strategy, size, now), Kept: kept.explain(c, settings.Strategy, size, now),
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

// explain puts a floor into words. f may be nil.
func (f *Floor) explain(c calendar.Calendar, strategy recommend.Strategy, size int, now time.Time) recommend.Bound {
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
