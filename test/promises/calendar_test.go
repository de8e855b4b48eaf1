package promises_test

import (
	"fmt"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// leadTime is the default: how long before it starts a floor is asked for.
const leadTime = 30 * time.Minute

// agenda is a scenario's calendar, both as the product reads it and as plain spans of time.
type agenda struct {
	zone    zone
	written []calendar.Written
	floors  []floor
	// loadFactor is that of an entry for a multiple of the usual load, or 0. Its floor is the product's to work out.
	loadFactor float64
	// scheduler is true if something carries out the steps.
	scheduler bool
}

// zone is a time zone, with its hours ahead of UTC in January.
type zone struct {
	name  string
	hours time.Duration
}

// floor is in force from one time after the start until another.
type floor struct {
	from, until time.Duration
	nodes       int
	// A step is for a scheduler, so nobody is asked for it ahead.
	step bool
}

func (s *scenario) chooseCalendar(d dice) {
	s.zone = pick(d, zone{"UTC", 0}, zone{"Europe/Berlin", 1}, zone{"America/New_York", -5})
	switch roll := d.Float64(); {
	case roll < 0.11 && s.settings.Strategy == "":
		s.settings.Strategy, s.scheduler = recommend.Scheduled, d.chance(0.7)
		s.say("the scheduled strategy (carried out: %t)", s.scheduler)
		base := 2 + d.IntN(max(s.fleet.Nodes-1, 1))
		s.written = append(s.written, calendar.Written{Days: "Mon-Sun", Nodes: base})
		s.floors = append(s.floors, floor{0, s.length + day, base, true})
		s.say("a floor of %d all week", base)
		s.addFloor(d, true)
	case roll < 0.23:
		s.addFloor(d, d.chance(0.3))
	case roll < 0.26:
		from := d.during(s.length, 0, 0.9)
		s.loadFactor = 2
		s.written = append(s.written, calendar.Written{From: s.clock(from, dated), Until: s.clock(from+time.Hour, dated), Load: "2x"})
		s.say("twice the load is expected for an hour from %s", from)
	}
}

const dated, timeOfDay = "2006-01-02 15:04", "15:04"

func (s *scenario) clock(at time.Duration, layout string) string {
	return sim.Epoch().Add(at + s.zone.hours*time.Hour).Format(layout)
}

// addFloor adds an entry that may be in force at the start, or after the end.
func (s *scenario) addFloor(d dice, daily bool) {
	span := min(s.length, day)
	from, nodes := d.during(span, -0.3, 0.9), max(s.fleet.Nodes+pick(d, -2, -1, 0, 1, 3), 2)
	until := from + d.during(span, 0.2, 0.9)
	s.say("a floor of %d from %s to %s (daily: %t)", nodes, from, until, daily)
	if !daily {
		s.written = append(s.written, calendar.Written{From: s.clock(from, dated), Until: s.clock(until, dated), Nodes: nodes})
		s.floors = append(s.floors, floor{from, until, nodes, false})
		return
	}
	s.written = append(s.written, calendar.Written{Days: "Mon-Sun", From: s.clock(from, timeOfDay), Until: s.clock(until, timeOfDay), Nodes: nodes})
	for shift := -day; shift <= s.length+day; shift += day {
		s.floors = append(s.floors, floor{from + shift, until + shift, nodes, s.settings.Strategy == recommend.Scheduled})
	}
}

// parse returns the calendar as the configuration would.
func (a *agenda) parse() (c calendar.Calendar, err error) {
	for _, written := range a.written {
		entry, err := written.Parse()
		if err != nil {
			return c, fmt.Errorf("the calendar entry %+v: %w", written, err)
		}
		c.Entries = append(c.Entries, entry)
	}
	if len(c.Entries) > 0 {
		c.Zone, err = time.LoadLocation(a.zone.name)
	}
	return c, err
}

// floorAt is the highest floor that is in force or, unless it is a step, starts within lead. The maximum outranks it.
func (s *scenario) floorAt(at, lead time.Duration) (nodes int) {
	for _, f := range s.floors {
		if at < f.until && (at >= f.from || !f.step && at+lead >= f.from) {
			nodes = max(nodes, f.nodes)
		}
	}
	if most := s.settings.MaxReplicas; most > 0 {
		return min(nodes, most)
	}
	return nodes
}

func (a *agenda) highestFloor() (nodes int) {
	for _, f := range a.floors {
		nodes = max(nodes, f.nodes)
	}
	return nodes
}

// schedule adds nodes at once. It removes one at a time, and only while the exporter says that is safe.
func (w *world) schedule(m *moment) {
	switch size := w.floorAt(m.at, 0); {
	case !w.scheduler || m.followed:
	case size > m.Size:
		w.fleet.Resize(size)
	case m.removal() > 0 && m.advice.Current == m.Size:
		w.fleet.Resize(m.Size - 1)
	}
}

func noAdviceBelowAFloor(r *run, v *verdict) {
	for i := range r.moments {
		m := &r.moments[i]
		size := m.removal()
		if m.up() {
			size = m.asks()
		}
		if floor := r.floorAt(m.at, leadTime); floor > 0 && size > 0 {
			v.require(i, size >= floor, "advice is for %d nodes, and the calendar has a floor of %d", size, floor)
		}
	}
	if size, asked := r.review.Approve.Get(); asked && r.floorAt(r.length, leadTime) > 0 {
		floor := min(r.floorAt(r.length, leadTime), r.review.Current)
		v.require(len(r.moments)-1, size >= floor, "the review goes to %d, and the calendar has a floor of %d: %s", size, floor, r.review.Reason)
	}
}

func floorIsAskedFor(r *run, v *verdict) {
	r.requireAdviceUp(v, func(i int) string {
		if m := &r.moments[i]; m.answered() > 0 && r.floorAt(m.at, leadTime) > r.mostNodesWhileStale(i) {
			return "the calendar has called for more nodes"
		}
		return ""
	})
}

// mostNodesWhileStale is the fleet's size at moment i, or its largest since the list was last sound.
// A node that has left a broken list may only be hidden, so by promise 3 it still counts.
func (r *run) mostNodesWhileStale(i int) int {
	most := len(r.moments[i].nodes)
	for ; i > 0 && r.moments[i].stale; i-- {
		most = max(most, len(r.moments[i-1].nodes))
	}
	return most
}
