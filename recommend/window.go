package recommend

import (
	"slices"
	"time"
)

// mark is a number at a time, in Unix nanoseconds.
type mark struct {
	at int64
	n  int
}

// live returns the marks that are less than span old, and any made now.
func live(marks []mark, now time.Time, span time.Duration) []mark {
	oldest := now.UnixNano() - int64(max(span, 1))
	for len(marks) > 0 && marks[0].at <= oldest {
		marks = marks[1:]
	}
	if len(marks) == 0 {
		return nil
	}
	return marks
}

// tallySlots bounds a tally's size, however often the fleet is polled.
const tallySlots = 64

// tally counts events in a sliding window. It is nil while there are none,
// so a healthy node costs nothing.
type tally []mark

// next returns the tally at now, with one more event if one happened.
func (t tally) next(happened bool, now time.Time, span time.Duration) tally {
	t = live(t, now, span)
	if !happened {
		return t
	}
	at, slot := now.UnixNano(), max(int64(span/tallySlots), 1)
	if last := len(t) - 1; last >= 0 && t[last].at/slot == at/slot {
		return slices.Concat(t[:last], tally{{at, t[last].n + 1}})
	}
	return slices.Concat(t, tally{{at, 1}})
}

// since counts the events from a time on.
func (t tally) since(from time.Time) int {
	count, start := 0, from.UnixNano()
	for _, m := range t {
		if m.at >= start {
			count += m.n
		}
	}
	return count
}

// peak is the largest node count in a sliding window. It keeps only the counts
// that no later one has matched, so under steady load it holds one.
type peak []mark

// next returns the peak at now, with one more count.
func (p peak) next(n int, now time.Time, span time.Duration) peak {
	p = live(p, now, span)
	for len(p) > 0 && p[len(p)-1].n <= n {
		p = p[:len(p)-1]
	}
	return slices.Concat(p, peak{{now.UnixNano(), n}})
}

func (p peak) value() int {
	if len(p) == 0 {
		return 0
	}
	return p[0].n
}

// lasted reports whether something that began at since has gone on for span. A zero since never began.
func (e *evaluation) lasted(since time.Time, span time.Duration) bool {
	return !since.IsZero() && e.now.Sub(since) >= span
}

// within reports whether something that last happened at last is less than span ago.
func (e *evaluation) within(last time.Time, span time.Duration) bool {
	return !last.IsZero() && e.now.Sub(last) < span
}

// streak returns when a condition began to hold without a break, or zero if it does not hold now.
func (e *evaluation) streak(since time.Time, holds bool) time.Time {
	switch {
	case !holds:
		return time.Time{}
	case since.IsZero():
		return e.now
	}
	return since
}
