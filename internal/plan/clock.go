package plan

import "time"

// clockChange is a change of the fleet's clocks, at a number of slots after the open one.
type clockChange struct{ at, slots int }

// clockChanges returns the changes in the time that a forecast draws on and looks ahead to.
func (m *model) clockChanges() (changes []clockChange) {
	at := m.slotStart(-kept - week).In(m.calendar.Location())
	for {
		_, next := at.ZoneBounds()
		if next.IsZero() || next.After(m.slotStart(2*week)) {
			return changes
		}
		_, before := at.Zone()
		_, after := next.Zone()
		changes = append(changes, clockChange{m.slotOf(next), int(time.Duration(after-before) * time.Second / Slot)})
		at = next
	}
}

// earlier returns the slot whose time on the fleet's clocks is lag slots before
// that of slot i. So a day that the clocks change in lasts 23 or 25 hours.
func (m *model) earlier(i, lag int) int {
	then := i - lag
	for _, change := range m.shape.clockChanges {
		if i-lag < change.at && change.at <= i {
			then += change.slots
		}
	}
	return then
}

// slotStart returns when slot i begins. The open slot is 0, and those before it are negative.
func (m *model) slotStart(i int) time.Time { return m.open.start.Add(time.Duration(i) * Slot) }

// slotOf returns the slot that t is in.
func (m *model) slotOf(t time.Time) int { return int(t.Truncate(Slot).Sub(m.open.start) / Slot) }
