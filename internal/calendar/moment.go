package calendar

import (
	"fmt"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Clock is a time of day, in minutes after midnight.
type Clock int

// Midnight is the end of a day.
const Midnight Clock = 24 * 60

func (c Clock) duration() time.Duration { return time.Duration(c) * time.Minute }

func (c Clock) String() string { return fmt.Sprintf("%02d:%02d", c/60, c%60) }

// Moment is a date and time as a person wrote it. Unless they gave an offset,
// it becomes an instant only once the fleet's zone is known.
type Moment struct {
	// wall holds the reading of the clock, as if it were UTC.
	wall time.Time
	// exact is true when an offset was given. wall is then the instant itself.
	exact bool
}

// At returns the moment of an instant.
func At(t time.Time) Moment { return Moment{t.Round(0).UTC(), true} }

// IsZero reports whether the moment is unset.
func (m Moment) IsZero() bool { return m.wall.IsZero() }

func (m Moment) String() string {
	text := strings.TrimSuffix(m.wall.Format(time.DateTime), ":00")
	if m.exact {
		return text + " UTC"
	}
	return text
}

// MarshalText gives the moment as [ParseMoment] reads it.
func (m Moment) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText reads a moment.
func (m *Moment) UnmarshalText(text []byte) (err error) {
	*m, err = ParseMoment(string(text))
	return err
}

// wallOf returns the reading of t's own clock, as if it were UTC.
func wallOf(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.Add(time.Duration(offset) * time.Second).UTC()
}

// Instants returns the first and last instants that the moment may mean. They
// differ only in an hour that the zone's clocks skip or repeat.
func (m Moment) Instants(zone *time.Location) (first, last time.Time) {
	if m.exact || m.IsZero() {
		return m.wall, m.wall
	}
	withOffsetOf := func(t time.Time) time.Time {
		_, offset := t.In(zone).Zone()
		return m.wall.Add(-time.Duration(offset) * time.Second)
	}
	before, after := withOffsetOf(m.wall.Add(-day)), withOffsetOf(m.wall.Add(day))
	switch fitsBefore, fitsAfter := wallOf(before.In(zone)).Equal(m.wall), wallOf(after.In(zone)).Equal(m.wall); {
	case fitsBefore && fitsAfter:
		return before, after
	case fitsBefore:
		return before, before
	case fitsAfter:
		return after, after
	}
	// The clocks skip this time, so it is taken to be the instant at which they jump.
	_, jump := after.In(zone).ZoneBounds()
	return jump.UTC(), jump.UTC()
}

// A floor starts at the earliest that its time may mean, and ends at the latest.
func (m Moment) earliest(zone *time.Location) time.Time {
	first, _ := m.Instants(zone)
	return first
}

func (m Moment) latest(zone *time.Location) time.Time {
	_, last := m.Instants(zone)
	return last
}

// check refuses a time that the zone's clocks skip or repeat. Midnight is let
// through: it stands for a date, whose start is clear in any zone.
func (m Moment) check(zone *time.Location) error {
	if m.exact || m.wall.Equal(m.wall.Truncate(day)) {
		return nil
	}
	const withOffset = "2006-01-02 15:04-07:00"
	switch first, last := m.Instants(zone); {
	case !first.Equal(last):
		return fmt.Errorf("%s comes twice in %s, as the clocks go back; write %s or %s", m, zone, first.In(zone).Format(withOffset), last.In(zone).Format(withOffset))
	case !wallOf(first.In(zone)).Equal(m.wall):
		return fmt.Errorf("%s does not exist in %s, as the clocks go forward to %s", m, zone, first.In(zone).Format("15:04"))
	}
	return nil
}
