package plan

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
)

const (
	// The level of demand is the higher of that over the last 18 hours and the last
	// 3 days: a rise is believed quickly, and one quiet day, such as a holiday, is not.
	quickLevel, slowLevel = day * 3 / 4, 3 * day
	// nearlyEmpty, in nodes, keeps ratios of very small demands from looking large.
	nearlyEmpty = 0.5
	// mostPersistence is the largest share of a surprise that lasts from one slot into the next.
	mostPersistence = 0.8
)

// shape is how the past is carried into the future. It is fitted as each slot closes.
type shape struct {
	clockChanges []clockChange
	days, weeks  []precedent
	// weekly is the weight of the weeks against the days.
	weekly float64
	// surprise is how far the last slot was from its shape, and persistence the share of that which lasts into the next.
	surprise, persistence float64
}

// precedent is an earlier day or week, and how many times higher demand runs now
// than it did then. It carries the trend too, as the growth that followed it.
type precedent struct {
	lag   int
	level float64
}

// prediction is what the days, the weeks, and both together say of a slot. Each is NaN where unknown.
type prediction struct{ daily, weekly, blend float64 }

func (m *model) fit() {
	m.shape = shape{clockChanges: m.clockChanges(), weekly: m.weeklyWeight(), persistence: m.persistence()}
	s := &m.shape
	s.days, s.weeks = m.precedents(day, 7), m.precedents(week, 4)
	for _, last := range m.recent(1) {
		if surprise := last.demand - last.foreseen.blend; !math.IsNaN(surprise) {
			s.surprise = surprise
		}
	}
}

func (m *model) precedents(period, count int) []precedent {
	found := make([]precedent, 0, count)
	for lag := period; lag <= period*count && lag <= len(m.past)+period; lag += period {
		found = append(found, precedent{lag, max(m.level(lag, quickLevel), m.level(lag, slowLevel))})
	}
	return found
}

// level is the median ratio, hour by hour, of the last slots to those lag before them.
func (m *model) level(lag, slots int) float64 {
	ratios := make([]float64, 0, slowLevel/2)
	for n := 1; n <= slots; n += 2 {
		if ratio := (m.demandIn(-n) + nearlyEmpty) / (m.demandIn(m.earlier(-n, lag)) + nearlyEmpty); !math.IsNaN(ratio) {
			ratios = append(ratios, ratio)
		}
	}
	if len(ratios) < 6 {
		return 1
	}
	return median(ratios)
}

// weeklyWeight is the weight that would have fitted the last two weeks best. It starts at a half.
func (m *model) weeklyWeight() float64 {
	agreement, spread := 1.5, 3.0
	for _, r := range m.recent(2 * week) {
		if gap, miss := r.foreseen.weekly-r.foreseen.daily, r.demand-r.foreseen.daily; !math.IsNaN(gap + miss) {
			agreement, spread = agreement+gap*miss, spread+gap*gap
		}
	}
	return min(max(agreement/spread, 0), 1)
}

// persistence is the share of a surprise that, over the last week, lasted into the next slot.
func (m *model) persistence() float64 {
	carried, total, before := mostPersistence/2, 0.5, math.NaN()
	for _, r := range m.recent(week) {
		surprise := r.demand - r.foreseen.blend
		if !math.IsNaN(before + surprise) {
			carried, total = carried+before*surprise, total+before*before
		}
		before = surprise
	}
	return min(max(carried/total, 0), mostPersistence)
}

// predict gives the shape of the slot i after the open one.
func (m *model) predict(i int) prediction {
	p := prediction{daily: m.follow(m.shape.days, i), weekly: m.follow(m.shape.weeks, i)}
	switch {
	case math.IsNaN(p.weekly):
		p.blend = p.daily
	case math.IsNaN(p.daily):
		p.blend = p.weekly
	default:
		p.blend = p.daily + m.shape.weekly*(p.weekly-p.daily)
	}
	return p
}

// follow is what the precedents say of a slot. The median sets an odd one aside.
func (m *model) follow(precedents []precedent, i int) float64 {
	said := make([]float64, 0, 7)
	for _, p := range precedents {
		slot := m.earlier(i, p.lag)
		then := m.demandIn(slot)
		if beside := m.demandIn(slot+1) + m.demandIn(slot-1); !math.IsNaN(beside) {
			then = then/2 + beside/4
		}
		if !math.IsNaN(then) {
			said = append(said, (then+nearlyEmpty)*p.level-nearlyEmpty)
		}
	}
	return median(said)
}

// outline gives the shape of the open slot and those after it. A time of day
// that was never observed is taken to be as busy as the busiest that was.
func (m *model) outline(slots int) []float64 {
	outline := make([]float64, slots)
	for i := range outline {
		if outline[i] = m.predict(i).blend; math.IsNaN(outline[i]) && len(m.past) >= day {
			for _, r := range m.recent(week) {
				if r.demand > outline[i] || math.IsNaN(outline[i]) {
					outline[i] = r.demand
				}
			}
		}
	}
	return outline
}

// expect adds the present surprise, fading, to an outline. A level that demand
// has held for a quarter of an hour counts without waiting for its slot to close.
func (m *model) expect(outline []float64) []float64 {
	surprise := m.shape.surprise * m.shape.persistence
	if held := min(cmp.Or(m.latest[0], m.lastDemand), m.latest[1], m.latest[2]) - outline[0]; held > surprise {
		surprise = held
	}
	expected := make([]float64, len(outline))
	for i, shape := range outline {
		expected[i] = max(shape+surprise, 0)
		surprise *= m.shape.persistence
	}
	return expected
}

// median sorts values, and returns NaN if there are none.
func median(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// clockChange is a change of the fleet's clocks, at a number of slots after the open one.
type clockChange struct{ at, slots int }

// clockChanges returns the changes in the time that a forecast draws on and looks ahead to.
func (m *model) clockChanges() (changes []clockChange) {
	for _, c := range calendar.ClockChanges(m.calendar.Location(), m.slotStart(-kept-week), m.slotStart(2*week)) {
		changes = append(changes, clockChange{m.slotOf(c.At), int((c.After - c.Before) / slotMinutes)})
	}
	return changes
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
