package daemon

import "time"

const (
	// firstPollStagger keeps the first polls of many fleets apart, and those of a few prompt.
	firstPollStagger = 25 * time.Millisecond
	// slotLength is how far apart the places in an interval are. Fleets that share one are polled
	// together, which takes less CPU than waking the process for each.
	slotLength = 250 * time.Millisecond
)

// schedule is when one fleet is polled: once promptly, then at the same place in each interval.
type schedule struct {
	due, slot time.Time
	interval  time.Duration
}

// newSchedule places fleet number i of n.
func newSchedule(start time.Time, interval time.Duration, i, n int) schedule {
	step := interval / time.Duration(n)
	return schedule{
		due:      start.Add(time.Duration(i) * min(step, firstPollStagger)),
		slot:     start.Add((time.Duration(i) * step).Truncate(slotLength)),
		interval: interval,
	}
}

// advance moves on from a poll that began at began, and returns how many were
// missed before it. They are not made up for: that would be a burst.
func (s *schedule) advance(began time.Time) (missed int) {
	missed = int((began.Sub(s.due) + s.interval/4) / s.interval)
	// After the first poll, or a late one, the next slot may be only a moment away.
	if soonest := began.Add(s.interval / 4); !s.slot.After(soonest) {
		s.slot = s.slot.Add((soonest.Sub(s.slot)/s.interval + 1) * s.interval)
	}
	s.due = s.slot
	return missed
}
