package calendar

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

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
				readBack.Entries = append(readBack.Entries, cron.Floors(time.Time{})...)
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
		want    []string
	}{
		{Written{Days: "Mon-Fri", From: "02:30", Until: "19:00", Nodes: 7}, []string{"30 2 * * 1,2,3,4,5", "0 19 * * 1,2,3,4,5"}},
		{Written{Days: "Sun", From: "02:30", Until: "19:00", Nodes: 7}, []string{"59 1 * * 0", "0 19 * * 0"}},
		{Written{Days: "Sat", From: "20:00", Until: "02:00", Nodes: 7}, []string{"0 20 * * 6", "0 3 * * 0"}},
		{Written{Days: "daily", Nodes: 2}, []string{"0 0 * * *", "0 12 * * *", "0 12 * * *", "0 0 * * *"}},
	} {
		e := entry(t, c.written)
		var got []string
		for _, cron := range e.Crons(zone(t, "Europe/Berlin"), instant(t, "2027-01-01 00:00")) {
			got = append(got, cron.Start, cron.End)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s gives %q, want %q", &e, got, c.want)
		}
	}
}

// The triggers are run on KEDA's own library, through the week on each side of each change.
func TestTriggersHoldWhereverTheClocksChange(t *testing.T) {
	now := instant(t, "2027-01-01 00:00")
	for _, name := range []string{"Africa/Cairo", "Asia/Beirut", "America/Santiago", "America/Nuuk", "Australia/Lord_Howe", "Europe/Berlin"} {
		for _, days := range []string{"Thu", "Fri-Sat", "Sun", "daily"} {
			for _, hours := range [][2]string{{"03:00", "24:00"}, {"00:00", "21:00"}, {"22:00", "06:00"}} {
				c := Calendar{zone(t, name), []Entry{entry(t, Written{Days: days, From: hours[0], Until: hours[1], Nodes: 1})}}
				for _, change := range ClockChanges(c.Zone, now, now.AddDate(1, 0, 0)) {
					checkTriggers(t, c, c.Entries[0].Crons(c.Zone, now), change.At)
				}
			}
		}
	}
}

// checkTriggers allows a floor to start or end wide of its time, by the hour that changes and an hour to avoid it.
func checkTriggers(t *testing.T, c Calendar, crons []Cron, change time.Time) {
	const slack = 122 * time.Minute
	triggers := map[trigger]*time.Location{}
	for _, cron := range crons {
		parsed, _ := cron.parse()
		triggers[parsed] = cron.Zone.Location()
	}
	for at := change.Add(-7 * day); at.Before(change.Add(7 * day)); at = at.Add(50 * time.Minute) {
		on := false
		for each, zone := range triggers {
			on = on || each.inForce(at.In(zone))
		}
		if !on && len(c.Spans(at, at)) > 0 || on && len(c.Spans(at.Add(-slack), at.Add(slack))) == 0 {
			t.Errorf("%s in %s: at %s, in force is %t under %v", &c.Entries[0], c.Zone, at, on, crons)
			return
		}
	}
}

func TestWeeklyTriggersThatPeopleWrote(t *testing.T) {
	for times, want := range map[[2]string]Week{
		{"0 6 * * MON", "0 20 * * fri"}: {{6 * 60, 9}, {4*Midnight + 20*60, 0}},
		{"00 22 ? * 0", "5 1 ? * 1"}:    {{65, 0}, {6*Midnight + 22*60, 9}},
		{"0 6 * * */6", "0 7 * * */6"}:  {{5*Midnight + 6*60, 9}, {5*Midnight + 7*60, 0}, {6*Midnight + 6*60, 9}, {6*Midnight + 7*60, 0}},
	} {
		floors := Cron{times[0], times[1], Zone{time.UTC}, 9}.Floors(instant(t, "2027-01-01 00:00"))
		if got := (Calendar{Entries: floors}).Week(); !slices.Equal(got, want) {
			t.Errorf("%q gives %v, want %v", times, got, want)
		}
	}
}

func TestAnyOtherTriggerIsADatedFloor(t *testing.T) {
	for _, c := range []struct{ start, end, now, from, until string }{
		{"0 8 1 * *", "0 20 4 * *", "2027-03-02 12:00", "2027-02-28 23:00", "2027-03-04 11:00"},
		{"0 8 1 * *", "0 20 4 * *", "2027-03-04 11:00", "2027-03-31 23:00", "2027-04-04 11:00"},
		{"30 * * * *", "45 * * * *", "2027-03-02 12:30", "2027-03-02 12:30", "2027-03-02 12:45"},
		{"0 9 * nov-dec mon", "0 9 * nov-dec tue", "2027-03-02 12:00", "2027-11-01 00:00", "2027-11-02 00:00"},
		{"0 9 1 11 *", "0 9 1 4 *", "2027-03-02 12:00", "2026-11-01 00:00", "2027-04-01 00:00"},
	} {
		floors := Cron{c.start, c.end, Zone{zone(t, "Asia/Tokyo")}, 4}.Floors(instant(t, c.now))
		if len(floors) != 1 || floors[0].From != At(instant(t, c.from)) || floors[0].Until != At(instant(t, c.until)) || floors[0].Nodes != 4 || !floors[0].Automatic {
			t.Errorf("%+v gives %+v", c, floors)
		}
	}
}

func TestATriggerThatKEDARefusesIsNoFloor(t *testing.T) {
	for _, start := range []string{"0 7 * * *", "", "TZ=UTC", "@daily", "0 6 30 2 *", "61 6 * * *"} {
		if floors := (Cron{start, "0 7 * * *", Zone{time.UTC}, 9}).Floors(instant(t, "2027-01-01 00:00")); floors != nil {
			t.Errorf("%q gives %v", start, floors)
		}
	}
}
