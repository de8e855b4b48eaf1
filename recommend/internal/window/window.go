// Package window remembers what happened in the recent past. Its values are
// immutable: each method returns a new one.
package window

import (
	"slices"
	"time"
)

// Clock is the time of one poll.
type Clock struct{ Now time.Time }

// Lasted reports whether something that began at since has gone on for span. A zero since never began.
func (c Clock) Lasted(since time.Time, span time.Duration) bool {
	return !since.IsZero() && c.Now.Sub(since) >= span
}

// Within reports whether something that last happened at last is less than span ago.
func (c Clock) Within(last time.Time, span time.Duration) bool {
	return !last.IsZero() && c.Now.Sub(last) < span
}

// Streak returns when a condition began to hold without a break, or zero if it does not hold now.
func (c Clock) Streak(since time.Time, holds bool) time.Time {
	switch {
	case !holds:
		return time.Time{}
	case since.IsZero():
		return c.Now
	}
	return since
}

// Mark is a number at a time, in Unix nanoseconds.
type Mark struct {
	At int64
	N  int
}

// recent returns the marks that are less than span old, and any made now.
func recent(marks []Mark, now time.Time, span time.Duration) []Mark {
	oldest := now.UnixNano() - int64(max(span, 1))
	for len(marks) > 0 && marks[0].At <= oldest {
		marks = marks[1:]
	}
	if len(marks) == 0 {
		return nil
	}
	return marks
}

// TallySlots bounds a tally's size, however often the fleet is polled.
const TallySlots = 64

// Tally counts events in a sliding window. It is nil while there are none,
// so a healthy node costs nothing.
type Tally []Mark

// Next returns the tally at now, with one more event if one happened.
func (t Tally) Next(happened bool, now time.Time, span time.Duration) Tally {
	if t == nil && !happened {
		return nil
	}
	t = recent(t, now, span)
	if !happened {
		return t
	}
	at, slot := now.UnixNano(), max(int64(span/TallySlots), 1)
	if last := len(t) - 1; last >= 0 && t[last].At/slot == at/slot {
		return slices.Concat(t[:last], Tally{{at, t[last].N + 1}})
	}
	return slices.Concat(t, Tally{{at, 1}})
}

// Since counts the events from a time on.
func (t Tally) Since(from time.Time) int {
	count, start := 0, from.UnixNano()
	for _, m := range t {
		if m.At >= start {
			count += m.N
		}
	}
	return count
}

// Peak is the largest node count in a sliding window. It keeps only the counts
// that no later one has matched, so under steady load it holds one.
type Peak []Mark

// Next returns the peak at now, with one more count.
func (p Peak) Next(n int, now time.Time, span time.Duration) Peak {
	p = recent(p, now, span)
	for len(p) > 0 && p[len(p)-1].N <= n {
		p = p[:len(p)-1]
	}
	return slices.Concat(p, Peak{{now.UnixNano(), n}})
}

// Value is the largest count, or 0 if there is none.
func (p Peak) Value() int {
	if len(p) == 0 {
		return 0
	}
	return p[0].N
}
