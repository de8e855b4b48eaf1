package calendar

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Cron is a floor as KEDA's cron trigger takes it: from each time that one
// cron expression names, until the next that another does.
type Cron struct {
	Start, End string
	Zone       Zone
	Nodes      int
}

// Crons returns a weekly floor in nodes as triggers that hold for the year from now.
func (e *Entry) Crons(zone *time.Location, now time.Time) []Cron {
	changes := ClockChanges(zone, now, now.AddDate(1, 0, 0))
	local := e.crons(zone, 0, unclearTimes(changes))
	if !slices.ContainsFunc(local, func(c Cron) bool { return c.failsNear(changes) }) {
		return local
	}
	// KEDA's cron library loses count of the days where the clocks skip midnight. A zone
	// with a fixed offset skips nothing, so the floor is given once in each of the offsets.
	var offsets []Clock
	for _, change := range changes {
		offsets = append(offsets, change.Before, change.After)
	}
	slices.Sort(offsets)
	var fixed []Cron
	for _, offset := range slices.Compact(offsets) {
		// These names have the opposite sign, and only whole hours. The rest is taken off the times.
		whole, _ := time.LoadLocation(fmt.Sprintf("Etc/GMT%+d", -offset/60))
		fixed = append(fixed, e.crons(whole, -offset%60, nil)...)
	}
	return fixed
}

// crons returns the triggers for the floor, moved by shift, and widened to avoid the unclear times.
func (e *Entry) crons(zone *time.Location, shift Clock, unclear map[Clock]bool) []Cron {
	isUnclear := func(at Clock) bool {
		for i := range 7 {
			if e.Days.Has(weekdayAt(i)) && unclear[(Clock(i)*Midnight+at+WeekLength)%WeekLength] {
				return true
			}
		}
		return false
	}
	nearestClear := func(at, step Clock) Clock {
		for isUnclear(at) {
			at += step
		}
		return at
	}
	trigger := func(start, end Clock) Cron { return Cron{e.Days.cron(start), e.Days.cron(end), Zone{zone}, e.Nodes} }
	start, end := nearestClear(e.Start+shift, -1), nearestClear(e.Start+shift+e.length(), 1)
	if end-start < Midnight {
		return []Cron{trigger(start, end)}
	}
	// A whole day would start as it ends, so it is cut in two.
	middle := nearestClear(start+Midnight/2, 1)
	return []Cron{trigger(start, middle), trigger(middle, end)}
}

// ClockChange is a moment at which a zone's offset from UTC changes.
type ClockChange struct {
	At            time.Time
	Before, After Clock
}

// ClockChanges returns those of a zone from one time to another.
func ClockChanges(zone *time.Location, from, to time.Time) (changes []ClockChange) {
	for _, at := from.In(zone).ZoneBounds(); !at.IsZero() && !at.After(to); _, at = at.ZoneBounds() {
		_, before := at.Add(-time.Second).Zone()
		_, after := at.Zone()
		changes = append(changes, ClockChange{at, Clock(before / 60), Clock(after / 60)})
	}
	return changes
}

// unclearTimes returns the minutes of the week that the changes skip or repeat.
// A trigger that starts or ends in one would be out for a day or a week.
func unclearTimes(changes []ClockChange) map[Clock]bool {
	unclear := map[Clock]bool{}
	for _, change := range changes {
		for offset := min(change.Before, change.After); offset < max(change.Before, change.After); offset++ {
			unclear[InWeek(change.At.UTC().Add(offset.duration()))] = true
		}
	}
	return unclear
}

// failsNear reports whether, within a week of a change, KEDA would not follow the clock on the wall.
func (c Cron) failsNear(changes []ClockChange) bool {
	t, _ := c.parse()
	for _, change := range changes {
		for at := change.At.Add(-7 * day); at.Before(change.At.Add(7 * day)); at = at.Add(15 * time.Minute) {
			if t.inForce(at) != t.inForce(wallOf(at)) {
				return true
			}
		}
	}
	return false
}

// cron gives the expression for a time on each of the days. The time may be on the day before or after.
func (d Days) cron(at Clock) string {
	at += Midnight
	d, at = d.Shifted(int(at/Midnight)-1), at%Midnight
	days := "*"
	if d != EveryDay {
		var numbers []string
		for weekday := range time.Weekday(7) {
			if d.Has(weekday) {
				numbers = append(numbers, strconv.Itoa(int(weekday)))
			}
		}
		days = strings.Join(numbers, ",")
	}
	return fmt.Sprintf("%d %d * * %s", at%60, at/60, days)
}

// trigger is a [Cron] as read by the library that KEDA uses. It takes each time in that time's own zone.
type trigger struct{ start, end *cron.SpecSchedule }

func (c Cron) parse() (t trigger, ok bool) {
	parse := func(expression string) *cron.SpecSchedule {
		if strings.Contains(expression, "TZ=") { // The library panics on some of these.
			return nil
		}
		schedule, _ := cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow).Parse(expression)
		spec, _ := schedule.(*cron.SpecSchedule)
		return spec
	}
	t = trigger{parse(c.Start), parse(c.End)}
	return t, t.start != nil && t.end != nil && *t.start != *t.end
}

// inForce is KEDA's own test: the next end comes no later than the next start.
func (t trigger) inForce(at time.Time) bool { return !t.start.Next(at).Before(t.end.Next(at)) }

// Floors returns the floors that a trigger keeps, or none if KEDA would refuse it. One that
// does not come round weekly gives a dated floor, for the time that is in force now or comes next.
func (c Cron) Floors(now time.Time) []Entry {
	t, ok := c.parse()
	if !ok || c.Nodes <= 0 || c.Zone.location == nil {
		return nil
	}
	floors := t.weekly()
	if floors == nil {
		floors = t.dated(now.In(c.Zone.location))
	}
	for i := range floors {
		floors[i].Nodes, floors[i].Automatic, floors[i].Zone = c.Nodes, true, c.Zone
	}
	return floors
}

func (t trigger) weekly() []Entry {
	startDays, start, startOK := weeklyTime(t.start)
	endDays, end, endOK := weeklyTime(t.end)
	switch {
	case !startOK || !endOK:
		return nil
	case end == 0 && endDays == startDays.Shifted(1):
		return []Entry{{Days: startDays, Start: start, End: Midnight}}
	case end > start && endDays == startDays, end <= start && endDays == startDays.Shifted(1):
		return []Entry{{Days: startDays, Start: start, End: end}}
	}
	// The floor runs over several days.
	until := func(days Days, at, from Clock) (wait Clock) {
		for wait = (at-from%Midnight+Midnight-1)%Midnight + 1; !days.Has(weekdayAt(int((from + wait) / Midnight))); {
			wait += Midnight
		}
		return wait
	}
	return NewWeek(func(at Clock) int {
		if until(endDays, end, at) <= until(startDays, start, at) {
			return 1
		}
		return 0
	}).Entries()
}

// weeklyTime reads an expression that names one time of day, on days of every week.
func weeklyTime(s *cron.SpecSchedule) (days Days, at Clock, ok bool) {
	const star, allMonths = 1 << 63, 1<<13 - 2 // The library sets the top bit of a field that is "*".
	ok = bits.OnesCount64(s.Minute) == 1 && bits.OnesCount64(s.Hour) == 1 && s.Dom&star != 0 && s.Month&^star == allMonths
	return Days(s.Dow &^ star), Clock(bits.TrailingZeros64(s.Hour)*60 + bits.TrailingZeros64(s.Minute)), ok
}

func (t trigger) dated(now time.Time) []Entry {
	from := t.start.Next(now)
	if from.IsZero() || t.end.Next(now).IsZero() { // It names a day that never comes.
		return nil
	}
	if !t.inForce(now) {
		return []Entry{{From: At(from), Until: At(t.end.Next(from))}}
	}
	// The library only looks forward, so look from ever further back until a start shows.
	for back := time.Minute; from.After(now); back *= 2 {
		from = t.start.Next(now.Add(-back))
	}
	return []Entry{{From: At(from), Until: At(t.end.Next(now))}}
}
