package plan

import (
	"math"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/recommend"
)

const (
	// stepPrice is what a step of a schedule costs, in hours of running the whole fleet. Nobody is asked, but cells move.
	stepPrice = 0.25
	// mostSteps is the most steps in any day. Removals close WebSockets, so a fleet with them takes fewer.
	mostSteps, mostStepsWithSockets = 8, 4
	// headStart is how long before its half hour an addition is made: the time to boot, and some to spare.
	headStart = calendar.Clock((bootTime + part) / time.Minute)
	// A schedule stays in force while it carries the week, and costs at most worthKeeping times what a new one would.
	worthKeeping = 1.1

	slotMinutes = calendar.Clock(Slot / time.Minute)
)

// Schedule is the schedule for the week ahead.
type Schedule struct {
	// Week is nil when there is a Doubt, which says why.
	Week  calendar.Week
	Doubt string
	// Kept is true when Week is the schedule in force, which still serves.
	Kept bool
}

// schedule plans the week from the open slot on. The weekly floors of c are the schedule in force,
// if the strategy is scheduled. Those with a note are a person's own, and are kept in any new one.
func (m *model) schedule(settings recommend.Settings, c calendar.Calendar, size int) Schedule {
	if doubt := m.doubt(); doubt != "" {
		return Schedule{Doubt: doubt}
	}
	if m.knownSlots(4*week) < week-day/2 {
		return Schedule{Doubt: "a schedule needs a whole week of history"}
	}
	z, targets, peaks := m.sizer(), settings.Targets.UnderSchedule(), m.weeklyPeaks()
	noted := c.Only(func(e *calendar.Entry) bool { return e.Note != "" }).Week()
	needs := make([]int, week)
	for i, peak := range peaks {
		// Each size is one that the policy would let the fleet come down to, so that no removal waits for it.
		needs[i] = settings.Bound(z.nodes(peak, targets, recommend.ToRemove), size)
	}
	most := mostSteps
	if settings.WebSockets {
		most = mostStepsWithSockets
	}
	fresh := fewSteps(needs, noted, most)
	if inForce := c.Week(); settings.Strategy == recommend.Scheduled && inForce != nil &&
		inForce.MeanSize() <= worthKeeping*fresh.MeanSize() && carries(inForce, peaks, z, settings, size) {
		return Schedule{Week: inForce, Kept: true}
	}
	return Schedule{Week: fresh}
}

// weeklyPeaks returns the demand to allow for in each half hour of the fleet's week, from Monday.
func (m *model) weeklyPeaks() []float64 {
	const hour = int(time.Hour / Slot)
	outline, peaks := m.outline(week+hour), make([]float64, week)
	for i, shape := range outline {
		// A zone may be offset by a part of a slot, so a slot can touch two half hours.
		for _, at := range [...]time.Time{m.slotStart(i), m.slotStart(i + 1).Add(-time.Minute)} {
			if half := calendar.InWeek(at.In(m.calendar.Location())) / slotMinutes; i < week || peaks[half] == 0 {
				peaks[half] = max(peaks[half], shape, m.recurringPeak(i))
			}
		}
	}
	for i, peak := range peaks {
		if peak == 0 { // The clocks skip this half hour in the week ahead.
			peaks[i] = peaks[(i+week-1)%week]
		}
	}
	return peaks
}

// recurringPeak returns the highest demand that slot i's time has had lately. A forecast gives the
// usual week, and sets an odd one aside. A schedule must also carry the busy weeks, since nobody adjusts it.
func (m *model) recurringPeak(i int) float64 {
	highestFirst := func(period, count int) (demands []float64) {
		first := (i/period + 1) * period
		for lag := first; lag < first+count*period; lag += period {
			if demand := m.demandIn(m.earlier(i, lag)); !math.IsNaN(demand) {
				demands = append(demands, demand)
			}
		}
		slices.Sort(demands)
		slices.Reverse(demands)
		return append(demands, 0, 0)[:max(len(demands), 2)]
	}
	switch weeks := highestFirst(week, 4); len(weeks) {
	case 4: // The mean of the two busiest, so that one odd week does not set the size alone.
		return (weeks[0] + weeks[1]) / 2
	case 3:
		return weeks[0]
	default: // One or two weeks may both have been quiet, so the other days have a say.
		return max(weeks[0], highestFirst(day, 7)[1])
	}
}

// fewSteps returns the cheapest week that meets each half hour's need, and the floor if
// there is one. The price of a step is raised until no day has more than most.
func fewSteps(needs []int, floor calendar.Week, most int) calendar.Week {
	var total float64
	for i := range needs {
		for at := range slotMinutes {
			if floor != nil {
				needs[i] = max(needs[i], floor.SizeAt(calendar.Clock(i)*slotMinutes+at))
			}
		}
		total += float64(needs[i])
	}
	for price := stepPrice * max(total/float64(week), smallestFleet) * float64(time.Hour/Slot); ; price *= 1.25 {
		sizes := cheapestCycle(needs, price)
		w := calendar.NewWeek(func(at calendar.Clock) int {
			return max(sizes[at/slotMinutes], sizes[(at+headStart)%calendar.WeekLength/slotMinutes])
		})
		busiest := 0
		for i := range 7 {
			busiest = max(busiest, len(w.Day(i)))
		}
		if busiest <= most {
			return w
		}
	}
}

// cheapestCycle returns a size for each need, in a week that follows itself.
func cheapestCycle(needs []int, price float64) []int {
	// The cycle is cut at the highest need, where every plan has the same size.
	cut := slices.Index(needs, slices.Max(needs))
	path := Cover(slices.Concat(needs[cut:], needs[:cut+1]), price)
	// An autoscaler ignores a small change, so the size before a small addition is raised to meet it.
	for i := len(path) - 2; i >= 0; i-- {
		if path[i] < path[i+1] && recommend.WithinTolerance(path[i], path[i+1]) {
			path[i] = path[i+1]
		}
	}
	return slices.Concat(path[len(needs)-cut:len(needs)], path[:len(needs)-cut])
}

// carries reports whether a week is within the fleet's bounds, and would carry the peaks with nobody asked.
func carries(w calendar.Week, peaks []float64, z *sizer, settings recommend.Settings, size int) bool {
	for i, peak := range peaks {
		start := calendar.Clock(i) * slotMinutes
		has := min(w.SizeAt(start), w.SizeAt(start+slotMinutes-1))
		if needs := z.nodes(peak, settings.Targets.UnderSchedule(), recommend.ToAdd); has != settings.Bound(max(has, needs), size) {
			return false
		}
	}
	return true
}
