package calendar

import (
	"math/rand/v2"
	"slices"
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

func randomWeek(random *rand.Rand) Week {
	sizes := make([]int, 7*48)
	for i := range sizes {
		if sizes[i] = 2 + random.IntN(6); i > 0 && random.IntN(12) > 0 {
			sizes[i] = sizes[i-1]
		}
	}
	return NewWeek(func(at Clock) int { return sizes[at/30] })
}

func TestAWeekSurvivesItsEntriesAndItsTriggers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		week := randomWeek(random)
		var readBack Calendar
		for _, e := range week.Entries() {
			for _, cron := range e.Crons(time.UTC, instant(t, "2027-01-01 00:00")) {
				readBack.Entries = append(readBack.Entries, cron.Entries(Zone{})...)
			}
		}
		if got := (Calendar{Entries: week.Entries()}).Week(); !slices.Equal(got, week) {
			t.Fatalf("%v comes back from its entries as %v", week, got)
		}
		if got := readBack.Week(); !slices.Equal(got, week) {
			t.Fatalf("%v comes back from its triggers as %v", week, got)
		}
	}
}

func TestTriggersAvoidTimesThatTheClocksSkip(t *testing.T) {
	for _, c := range []struct {
		written Written
		want    []Cron
	}{
		{Written{Days: "Mon-Fri", From: "02:30", Until: "19:00", Nodes: 7}, []Cron{{"30 2 * * 1,2,3,4,5", "0 19 * * 1,2,3,4,5", 7}}},
		{Written{Days: "Sun", From: "02:30", Until: "19:00", Nodes: 7}, []Cron{{"59 1 * * 0", "0 19 * * 0", 7}}},
		{Written{Days: "Sat", From: "20:00", Until: "02:00", Nodes: 7}, []Cron{{"0 20 * * 6", "0 3 * * 0", 7}}},
		{Written{Days: "daily", Nodes: 2}, []Cron{{"0 0 * * *", "0 12 * * *", 2}, {"0 12 * * *", "0 0 * * *", 2}}},
	} {
		e := entry(t, c.written)
		if got := e.Crons(zone(t, "Europe/Berlin"), instant(t, "2027-01-01 00:00")); !slices.Equal(got, c.want) {
			t.Errorf("%s gives %v, want %v", &e, got, c.want)
		}
	}
}

func TestTriggersThatPeopleWrote(t *testing.T) {
	for cron, want := range map[Cron]Week{
		{"0 6 * * MON", "0 20 * * fri", 9}: {{6 * 60, 9}, {4*Midnight + 20*60, 0}},
		{"00 22 ? * 0", "5 1 ? * 1", 9}:    {{65, 0}, {6*Midnight + 22*60, 9}},
		{"30 * * * *", "45 * * * *", 9}:    nil,
		{"0 6 1 * *", "0 20 1 * *", 9}:     nil,
		{"0 6 * * */2", "0 7 * * */2", 9}:  nil,
		{"0 6 * * *", "0 6 * * *", 9}:      nil,
	} {
		if got := (Calendar{Entries: cron.Entries(Zone{})}).Week(); !slices.Equal(got, want) {
			t.Errorf("%v gives %v, want %v", cron, got, want)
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
