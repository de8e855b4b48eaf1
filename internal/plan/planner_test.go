package plan

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func berlin(t *testing.T) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

// officeHours is 12 nodes of demand from 09:00 to 17:00 on the clock of at, and otherwise 4.
func officeHours(at time.Time) float64 {
	if at.Hour() >= 9 && at.Hour() < 17 {
		return 12
	}
	return 4
}

// watched returns a model that has seen some days of demand, up to a time.
func watched(c calendar.Calendar, days int, until time.Time, demand func(time.Time) float64) *model {
	m := newModel(thousandCells(), c, 30*time.Minute)
	for at := until.AddDate(0, 0, -days); at.Before(until); at = at.Add(part) {
		m.observe(at, seen(demand(at.In(c.Location()))))
	}
	m.advance(until)
	return m
}

func TestDaysFollowTheFleetsClocksThroughBothChanges(t *testing.T) {
	zone := berlin(t)
	for _, saturday := range []time.Time{time.Date(2026, 3, 28, 0, 0, 0, 0, zone), time.Date(2026, 10, 24, 0, 0, 0, 0, zone)} {
		for _, now := range []time.Time{saturday, saturday.AddDate(0, 0, 2)} {
			m := watched(calendar.Calendar{Zone: zone}, 9, now, officeHours)
			outline, monday := m.outline(week), saturday.AddDate(0, 0, 2)
			for after, want := range map[time.Duration]float64{8 * time.Hour: 4, 9*time.Hour + Slot: 12, 16 * time.Hour: 12, 17*time.Hour + Slot: 4} {
				near(t, "as of "+now.String()+", "+monday.Add(after).String(), outline[m.slotOf(monday.Add(after))], want)
			}
		}
	}
}

func launch(from time.Time) calendar.Calendar {
	return calendar.Calendar{Entries: []calendar.Entry{{From: calendar.At(from), Until: calendar.At(from.Add(10 * time.Hour)), Load: 3}}}
}

func TestALaunchIsNotNextWeeksForecast(t *testing.T) {
	from := time.Date(2026, 1, 16, 8, 0, 0, 0, time.UTC)
	demand := func(at time.Time) float64 {
		if !at.Before(from) && at.Before(from.Add(10*time.Hour)) {
			return 3 * officeHours(at)
		}
		return officeHours(at)
	}
	nextWeek := func(c calendar.Calendar) float64 {
		m := watched(c, 8, from.AddDate(0, 0, 2), demand)
		return m.outline(week)[m.slotOf(from.AddDate(0, 0, 7).Add(4*time.Hour))]
	}
	near(t, "with the launch in the calendar, noon a week later", nextWeek(launch(from)), 12)
	if unannounced := nextWeek(calendar.Calendar{}); unannounced < 18 {
		t.Errorf("without the entry the forecast is %.1f, so this shows nothing", unannounced)
	}

	// The floor is three times the usual peak at 70%, and does not grow with the launch's own load.
	for _, now := range []time.Time{from.Add(-time.Hour), from.Add(5 * time.Hour)} {
		floors := watched(launch(from), 3, now, demand).floors(launch(from), recommend.Settings{}.WithDefaults().Targets, from, from)
		if want := int(math.Ceil(3 * 12 / 0.7)); len(floors) != 1 || floors[0].Size != want || floors[0].Guessed {
			t.Errorf("at %s the floors are %+v, want %d nodes", now, floors, want)
		}
	}
}

func TestAFailedReadOfHistoryIsTriedAgain(t *testing.T) {
	start, reads := time.Date(2026, 1, 12, 0, 0, 0, 0, time.UTC), 0
	p := Planner{Recall: func(_, to time.Time) (samples []fleet.Sample, err error) {
		if reads++; reads <= 2 {
			return nil, errors.New("database is locked")
		}
		for at := start.AddDate(0, 0, -4); at.Before(to); at = at.Add(part) {
			samples = append(samples, fleet.Sample{Start: at, Complete: part, PeakCells: poller.Known[uint64](500)})
		}
		return samples, nil
	}}
	node := poller.Node{Target: poller.Target{Limits: poller.Limits{MaxResidentCells: poller.Known[uint64](1000)}}, State: &poller.State{Occupied: 500}}
	for after := time.Duration(0); after < 10*time.Minute; after += 15 * time.Second {
		plan := planAt(&p, recommend.Planned, recommend.Observation{Snapshot: poller.Snapshot{Time: start.Add(after), Nodes: []poller.Node{node}}})
		if failing := after < 90*time.Second; failing != (plan.Size == 0) || failing != strings.Contains(plan.Detail, "cannot read its history") {
			t.Fatalf("after %s and %d reads, the plan is %+v", after, reads, plan)
		}
	}
	if reads != 3 {
		t.Errorf("history was read %d times, want 3", reads)
	}
}

func TestAPlanSizesAsThePolicyDoes(t *testing.T) {
	const gib = 1 << 30
	capacity := recommend.Capacity{Cells: poller.Known[uint64](1000), MemoryBytes: poller.Known[uint64](4 * gib), Routers: 2}
	load := recommend.Movable{Cells: poller.Known[uint64](5000), MemoryBytes: poller.Known[uint64](30 * gib), BaselineBytes: gib}
	m, now := newModel(capacity, calendar.Calendar{}, 30*time.Minute), time.Date(2026, 1, 12, 0, 0, 0, 0, time.UTC)
	for at := now.AddDate(0, 0, -4); !at.After(now); at = at.Add(part) {
		m.observe(at, observed{load: load, complete: true})
	}
	o := m.look(day)
	// At 70% a node has 1.8 GiB above its baseline, and at 85% it has 2.4.
	for memoryPeak, want := range map[recommend.Percent]int{0: 17 + 2, 85: 13 + 2} {
		settings := recommend.Settings{Targets: recommend.Targets{MemoryPeak: memoryPeak}}.WithDefaults()
		if got := m.plan(&o, settings, 5, recommend.Hold, now)[0].Size; got != want {
			t.Errorf("with a memory peak of %d, the plan is for %d nodes, want %d", memoryPeak, got, want)
		}
	}
}
