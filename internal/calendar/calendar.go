// Package calendar holds what people know and load does not show, as floors and ceilings
// in time: a launch, a decision not to shrink or not to grow, or the sizes of an ordinary week.
package calendar

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/words"
)

// Calendar is a fleet's time zone and entries. The zero Calendar is empty, and in UTC.
type Calendar struct {
	Zone    *time.Location
	Entries []Entry
}

// Entry is one floor or ceiling. It is weekly if it has Days, and otherwise dated.
// It has exactly one of Nodes, Load and AtMost.
type Entry struct {
	Days Days `json:"days,omitempty"`
	// Start and End bound a weekly entry on each of its days. An End that is not after Start is on the next day.
	Start Clock `json:"start,omitempty"`
	End   Clock `json:"end,omitempty"`
	// From and Until bound a dated entry. One of them may be zero, which leaves that end open.
	From  Moment `json:"from,omitzero"`
	Until Moment `json:"until,omitzero"`

	Nodes int `json:"nodes,omitempty"`
	// Load is a multiple of the usual load of the entry's hours.
	Load float64 `json:"load,omitempty"`
	// AtMost is a ceiling in nodes, which declines growth.
	AtMost int    `json:"atMost,omitempty"`
	Note   string `json:"note,omitempty"`

	// Automatic is true for an entry that was read from an autoscaler, which carries it out.
	Automatic bool `json:"automatic,omitempty"`
	// Zone, if set, takes the place of the calendar's. An autoscaler names its own.
	Zone Zone `json:"zone,omitzero"`
}

// Weekly reports whether the entry comes round every week.
func (e *Entry) Weekly() bool { return e.Days != 0 }

// IsCeiling reports whether the entry limits the size from above. Every other entry is a floor.
func (e *Entry) IsCeiling() bool { return e.AtMost > 0 }

// IsStep reports whether the entry can be part of a schedule, which needs a size that is known ahead.
func (e *Entry) IsStep() bool { return e.Weekly() && e.Nodes > 0 }

// Span is one time for which an entry is in force. A zero From or Until is an open end.
type Span struct {
	From, Until time.Time
	Entry       *Entry
}

// Overlaps reports whether the span is in force at any time from one moment to another, both included.
func (s Span) Overlaps(from, to time.Time) bool {
	return !s.From.After(to) && (s.Until.IsZero() || s.Until.After(from))
}

// longestEvent is the longest dated floor in nodes that is taken to be for
// unusual load. A longer one is a decision about size.
const longestEvent = 3 * 24 * time.Hour

// IsEvent reports whether the span's load is unusual, so that a forecast must not learn from it.
func (s Span) IsEvent() bool {
	if s.From.IsZero() || s.Until.IsZero() || s.Entry.IsCeiling() {
		return false
	}
	return s.Entry.Load > 0 || !s.Entry.Weekly() && s.Until.Sub(s.From) <= longestEvent
}

// Location returns the calendar's zone, and is never nil.
func (c Calendar) Location() *time.Location { return cmp.Or(c.Zone, time.UTC) }

// Equal reports whether two calendars say the same.
func (c Calendar) Equal(other Calendar) bool {
	return c.Location().String() == other.Location().String() && slices.EqualFunc(c.Entries, other.Entries, func(a, b Entry) bool {
		sameZone := a.Zone.Equal(b.Zone)
		a.Zone, b.Zone = Zone{}, Zone{}
		return sameZone && a == b
	})
}

// Only returns the calendar with just the entries that keep accepts.
func (c Calendar) Only(keep func(*Entry) bool) Calendar {
	c.Entries = slices.DeleteFunc(slices.Clone(c.Entries), func(e Entry) bool { return !keep(&e) })
	return c
}

// Spans returns the span of every floor that is in force at any time from one moment to another, the earliest first.
func (c Calendar) Spans(from, to time.Time) []Span {
	return slices.DeleteFunc(c.AllSpans(from, to), func(s Span) bool { return s.Entry.IsCeiling() })
}

// CeilingAt returns the span of the lowest ceiling that is in force at a time, if any is.
func (c Calendar) CeilingAt(at time.Time) (lowest Span, ok bool) {
	for _, s := range c.AllSpans(at, at) {
		if s.Entry.IsCeiling() && (!ok || s.Entry.AtMost < lowest.Entry.AtMost) {
			lowest, ok = s, true
		}
	}
	return lowest, ok
}

// AllSpans is [Calendar.Spans] with the ceilings too.
func (c Calendar) AllSpans(from, to time.Time) []Span {
	var spans []Span
	add := func(s Span) {
		if s.Overlaps(from, to) {
			spans = append(spans, s)
		}
	}
	for i := range c.Entries {
		e := &c.Entries[i]
		zone := cmp.Or(e.Zone.location, c.Location())
		if !e.Weekly() {
			add(Span{e.From.earliest(zone), e.Until.latest(zone), e})
			continue
		}
		// An entry that began yesterday may run past midnight.
		first, last := wallOf(from.In(zone)).Truncate(day).Add(-day), wallOf(to.In(zone))
		for midnight := first; !midnight.After(last); midnight = midnight.Add(day) {
			if e.Days.Has(midnight.Weekday()) {
				start := midnight.Add(e.Start.duration())
				add(Span{Moment{wall: start}.earliest(zone), Moment{wall: start.Add(e.length().duration())}.latest(zone), e})
			}
		}
	}
	slices.SortStableFunc(spans, func(a, b Span) int { return a.From.Compare(b.From) })
	return spans
}

// length is how long a weekly entry lasts, by the clock on the wall.
func (e *Entry) length() Clock {
	if e.End > e.Start {
		return e.End - e.Start
	}
	return e.End + Midnight - e.Start
}

// Passed returns the span of each dated entry that ended before now.
func (c Calendar) Passed(now time.Time) []Span {
	dated := c.Only(func(e *Entry) bool { return !e.Weekly() })
	return slices.DeleteFunc(dated.AllSpans(time.Time{}, now), func(s Span) bool { return s.Overlaps(now, now) })
}

// When says when an entry is in force, as in "Mon-Fri 08:30 to 19:00".
func (e *Entry) When() string {
	switch {
	case e.Weekly() && e.length() == Midnight:
		return e.Days.String()
	case e.Weekly() && e.End < e.Start:
		return fmt.Sprintf("%s %s to %s the next day", e.Days, e.Start, e.End)
	case e.Weekly():
		return fmt.Sprintf("%s %s to %s", e.Days, e.Start, e.End)
	case e.From.IsZero():
		return "until " + e.Until.String()
	case e.Until.IsZero():
		return "from " + e.From.String()
	}
	return fmt.Sprintf("from %s until %s", e.From, e.Until)
}

// Floor says what an entry asks for, as in "7 nodes", "3 times the usual load" or "at most 4 nodes".
func (e *Entry) Floor() string {
	switch {
	case e.Load > 0:
		return strconv.FormatFloat(e.Load, 'f', -1, 64) + " times the usual load"
	case e.IsCeiling():
		return "at most " + words.Nodes(e.AtMost)
	}
	return words.Nodes(e.Nodes)
}

// Aside is the entry's note as it follows other words, as in " (launch)". It is empty if there is no note.
func (e *Entry) Aside() string {
	if e.Note == "" {
		return ""
	}
	return " (" + e.Note + ")"
}

func (e *Entry) String() string { return e.Floor() + " " + e.When() + e.Aside() }

// Format gives a time as people in a zone would say it, as in "Fri 8 Jan 16:00 CET".
func Format(t time.Time, zone *time.Location) string {
	return t.In(zone).Format("Mon 2 Jan 15:04 MST")
}

// YAML gives weekly floors in nodes as the configuration takes them, one to a line.
func YAML(steps []Entry) []string {
	lines := make([]string, len(steps))
	for i, e := range steps {
		days, hours := e.Days.String(), ""
		if strings.Contains(days, ",") {
			days = strconv.Quote(days)
		}
		if e.length() < Midnight {
			hours = fmt.Sprintf(" from: %q, until: %q,", e.Start, e.End)
		}
		lines[i] = fmt.Sprintf("- {days: %s,%s nodes: %d}", days, hours, e.Nodes)
	}
	return lines
}
