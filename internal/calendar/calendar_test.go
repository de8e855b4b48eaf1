package calendar

import (
	"testing"
	"time"
)

func instant(t testing.TB, text string) time.Time {
	t.Helper()
	at, err := time.Parse("2006-01-02 15:04", text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func TestFloorsFollowTheClocksOnBothChanges(t *testing.T) {
	for _, c := range []struct{ zone, day, start, end, from, until string }{
		{"Europe/Berlin", "2027-03-27", "08:30", "19:00", "2027-03-27 07:30", "2027-03-27 18:00"},
		{"Europe/Berlin", "2027-03-28", "08:30", "19:00", "2027-03-28 06:30", "2027-03-28 17:00"},
		{"Europe/Berlin", "2027-10-31", "08:30", "19:00", "2027-10-31 07:30", "2027-10-31 18:00"},
		{"Europe/Berlin", "2027-03-27", "22:00", "06:00", "2027-03-27 21:00", "2027-03-28 04:00"},
		{"Europe/Berlin", "2027-03-28", "02:30", "06:00", "2027-03-28 01:00", "2027-03-28 04:00"}, // From when the clocks jump.
		{"Europe/Berlin", "2027-10-31", "02:15", "02:45", "2027-10-31 00:15", "2027-10-31 01:45"}, // Over both such hours.
		{"America/New_York", "2027-03-14", "02:30", "06:00", "2027-03-14 07:00", "2027-03-14 10:00"},
		{"America/Santiago", "2026-09-06", "00:00", "24:00", "2026-09-06 04:00", "2026-09-07 03:00"}, // That day has no midnight.
	} {
		noon := instant(t, c.day+" 12:00")
		calendar := Calendar{zone(t, c.zone), []Entry{entry(t, Written{Days: noon.Weekday().String(), From: c.start, Until: c.end, Nodes: 1})}}
		spans := calendar.Spans(noon.Add(-2*day), noon.Add(2*day))
		if len(spans) != 1 || !spans[0].From.Equal(instant(t, c.from)) || !spans[0].Until.Equal(instant(t, c.until)) {
			t.Errorf("%+v: got %v", c, spans)
		}
	}
}

func TestAnEntryIsInForceFromItsStartUntilJustBeforeItsEnd(t *testing.T) {
	c := Calendar{Entries: []Entry{entry(t, Written{From: "2027-01-08 16:00", Until: "2027-01-09", Nodes: 1})}}
	for text, want := range map[string][2]int{"2027-01-08 15:59": {0, 0}, "2027-01-08 16:00": {1, 0}, "2027-01-08 23:59": {1, 0}, "2027-01-09 00:00": {0, 1}} {
		at := instant(t, text)
		if got := [2]int{len(c.Spans(at, at)), len(c.Passed(at))}; got != want {
			t.Errorf("at %s, %d are in force and %d have passed", text, got[0], got[1])
		}
	}
}

func TestTheLowestCeilingInForceAppliesAndIsNoFloor(t *testing.T) {
	var c Calendar
	for _, w := range []Written{
		{Until: "2027-02-01", AtMost: 4, Note: "budget"},
		{Days: "Sat", AtMost: 2},
		{From: "2027-01-01", Nodes: 3},
	} {
		e, err := w.Parse()
		if err != nil {
			t.Fatal(err)
		}
		c.Entries = append(c.Entries, e)
	}
	for day, want := range map[int]int{29: 4, 30: 2, 31: 4, 32: 0} {
		at, got := time.Date(2027, time.January, day, 0, 0, 0, 0, time.UTC), 0
		if ceiling, ok := c.CeilingAt(at); ok {
			got = ceiling.Entry.AtMost
		}
		if floors := c.Spans(at, at); got != want || len(floors) != 1 {
			t.Errorf("%v: got a ceiling of %d and %d floors, want %d and 1", at, got, len(floors), want)
		}
	}
	for _, w := range []Written{{AtMost: 4}, {Until: "2027-02-01", AtMost: 4, Nodes: 2}, {Until: "2027-02-01", AtMost: 4, Load: "2x"}} {
		if _, err := w.Parse(); err == nil {
			t.Errorf("%+v was taken", w)
		}
	}
}
