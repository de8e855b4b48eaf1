package plan

import (
	"math"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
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
			z := m.sizer()
			floor.Size = z.nodes(usual*span.Entry.Load, targets, recommend.ToAdd)
		}
		floors = append(floors, floor)
	}
	return floors
}

func keepsIdleCells(node poller.Node) bool { return node.Limits.IdleEviction.Is(false) }

// withFirstSizes keeps the size of each floor that would otherwise feed on the nodes that it asked for. A
// guess from the highest load so far does, and so does any multiple where idle cells fill each new node.
func withFirstSizes(floors, before []Floor, idleEvictionOff bool) []Floor {
	for i, f := range floors {
		for _, b := range before {
			same := b.From.Equal(f.From) && b.Until.Equal(f.Until) && b.Entry.Load == f.Entry.Load && b.Entry.Nodes == f.Entry.Nodes
			if same && b.Size > 0 && (idleEvictionOff || f.Guessed && b.Guessed) {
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
