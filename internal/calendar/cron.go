package calendar

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Cron is a weekly floor as KEDA's cron trigger takes it: from each time that
// one cron expression names, until the next that another does.
type Cron struct {
	Start, End string
	Nodes      int
}

// Crons returns a weekly floor in nodes as triggers that hold for the year from now.
//
// A trigger is in force when its next end comes before its next start. So a
// whole day, which would start as it ends, is cut in two. A time that the clocks
// skip or repeat would put a trigger out for a day or a week, so the floor is widened to avoid it.
func (e *Entry) Crons(zone *time.Location, now time.Time) []Cron {
	unclear := unclearTimes(zone, now)
	isUnclear := func(at Clock) bool {
		for i := range 7 {
			if e.Days.Has(weekdayAt(i)) && unclear[(Clock(i)*Midnight+at+WeekLength)%WeekLength] {
				return true
			}
		}
		return false
	}
	start, end := e.Start, e.Start+e.length()
	for isUnclear(start) {
		start--
	}
	for isUnclear(end) {
		end++
	}
	if end-start < Midnight {
		return []Cron{{e.Days.cron(start), e.Days.cron(end), e.Nodes}}
	}
	middle := start + Midnight/2
	for isUnclear(middle) {
		middle++
	}
	return []Cron{{e.Days.cron(start), e.Days.cron(middle), e.Nodes}, {e.Days.cron(middle), e.Days.cron(end), e.Nodes}}
}

// unclearTimes returns the minutes of the week that the zone's clocks skip or repeat in the year from now.
func unclearTimes(zone *time.Location, now time.Time) map[Clock]bool {
	unclear := map[Clock]bool{}
	for at := now.In(zone); ; {
		_, change := at.ZoneBounds()
		if change.IsZero() || change.After(now.AddDate(1, 0, 0)) {
			return unclear
		}
		_, offset := at.Zone()
		first, last := wallOf(change.In(time.FixedZone("", offset))), wallOf(change)
		if last.Before(first) {
			first, last = last, first
		}
		for ; first.Before(last); first = first.Add(time.Minute) {
			unclear[InWeek(first)] = true
		}
		at = change
	}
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

// Entries returns the floors that a trigger keeps. It returns none unless both
// expressions name one time of day, on days of every week.
func (c Cron) Entries(zone Zone) []Entry {
	startDays, start, startOK := parseCron(c.Start)
	endDays, end, endOK := parseCron(c.End)
	if !startOK || !endOK || c.Nodes <= 0 || startDays == endDays && start == end {
		return nil
	}
	floor := Entry{Days: startDays, Start: start, End: end, Nodes: c.Nodes, Automatic: true, Zone: zone}
	if end > start && endDays == startDays || end <= start && endDays == startDays.Shifted(1) {
		if end == 0 {
			floor.End = Midnight
		}
		return []Entry{floor}
	}
	// The floor runs over several days. It is in force wherever the next end comes no later than the next start.
	until := func(days Days, at, from Clock) (wait Clock) {
		for wait = (at-from%Midnight+Midnight-1)%Midnight + 1; !days.Has(weekdayAt(int((from + wait) / Midnight))); {
			wait += Midnight
		}
		return wait
	}
	entries := NewWeek(func(at Clock) int {
		if until(endDays, end, at) <= until(startDays, start, at) {
			return c.Nodes
		}
		return 0
	}).Entries()
	for i := range entries {
		entries[i].Automatic, entries[i].Zone = true, zone
	}
	return entries
}

func parseCron(expression string) (days Days, at Clock, ok bool) {
	fields := strings.Fields(strings.ReplaceAll(strings.ToLower(expression), "?", "*"))
	if len(fields) != 5 || fields[2] != "*" || fields[3] != "*" {
		return 0, 0, false
	}
	clock, err := time.Parse("15:4", fields[1]+":"+fields[0])
	if err != nil || strings.Contains(fields[4], "/") {
		return 0, 0, false
	}
	names := strings.NewReplacer("*", "daily", "0", "sun", "1", "mon", "2", "tue", "3", "wed", "4", "thu", "5", "fri", "6", "sat")
	days, err = ParseDays(names.Replace(fields[4]))
	return days, Clock(clock.Hour()*60 + clock.Minute()), err == nil
}
