package calendar

import (
	"slices"
	"strings"
	"time"
)

// Days is a set of the days of the week, with a bit for each [time.Weekday].
type Days uint8

// EveryDay has all seven.
const EveryDay Days = 1<<7 - 1

const weekend Days = 1<<time.Saturday | 1<<time.Sunday

// Has reports whether a day is in the set.
func (d Days) Has(weekday time.Weekday) bool { return d&(1<<weekday) != 0 }

// Shifted returns the set with each day moved some days later, or earlier for a negative number.
func (d Days) Shifted(days int) Days {
	by := (days%7 + 7) % 7
	return (d<<by | d>>(7-by)) & EveryDay
}

// weekdayAt returns the day that is some days after Monday.
func weekdayAt(days int) time.Weekday { return time.Weekday((days + 1) % 7) }

// String gives the set as [ParseDays] reads it, as in "Mon-Wed, Sat".
func (d Days) String() string {
	var runs []string
	for i := 0; i < 7; i++ {
		if !d.Has(weekdayAt(i)) {
			continue
		}
		first := i
		for i < 6 && d.Has(weekdayAt(i+1)) {
			i++
		}
		run := weekdayAt(first).String()[:3]
		if i > first {
			run += "-" + weekdayAt(i).String()[:3]
		}
		runs = append(runs, run)
	}
	return strings.Join(runs, ", ")
}

// Week is a schedule: the changes of size that come round every week, in order from Monday.
// The last step's size lasts until the first. A week of one size has one step.
type Week []Step

// Step is a change of size.
type Step struct {
	// At is the minutes from the start of Monday, by the clock on the wall.
	At   Clock `json:"minuteOfWeek"`
	Size int   `json:"nodes"`
}

// WeekLength is the end of Sunday.
const WeekLength = 7 * Midnight

// InWeek returns how far t's own clock is into its week.
func InWeek(t time.Time) Clock {
	return Clock((int(t.Weekday())+6)%7)*Midnight + Clock(t.Hour()*60+t.Minute())
}

// NewWeek returns the week that has, at each minute, the size that sizeAt gives.
func NewWeek(sizeAt func(Clock) int) Week {
	var w Week
	before := sizeAt(WeekLength - 1)
	for at := range WeekLength {
		if size := sizeAt(at); size != before {
			w, before = append(w, Step{at, size}), size
		}
	}
	if w == nil {
		return Week{{0, before}}
	}
	return w
}

// Week returns the highest weekly floor in nodes at each time, which is 0 where there is none.
// Times are as each entry gives them, whatever its zone. It is nil if no entry is a step.
func (c Calendar) Week() Week {
	steps := c.Only((*Entry).IsStep).Entries
	if len(steps) == 0 {
		return nil
	}
	return NewWeek(func(at Clock) (size int) {
		for i := range steps {
			e := &steps[i]
			if since := at - e.Start + WeekLength; since%Midnight < e.length() && e.Days.Has(weekdayAt(int(since/Midnight))) {
				size = max(size, e.Nodes)
			}
		}
		return size
	})
}

// SizeAt returns the size at a time of the week.
func (w Week) SizeAt(at Clock) int {
	next, _ := slices.BinarySearchFunc(w, at+1, func(s Step, at Clock) int { return int(s.At - at) })
	return w[(next+len(w)-1)%len(w)].Size
}

// MeanSize returns the mean over the week.
func (w Week) MeanSize() float64 {
	var nodeMinutes float64
	for at := range WeekLength {
		nodeMinutes += float64(w.SizeAt(at))
	}
	return nodeMinutes / float64(WeekLength)
}

// Day returns the steps of the day that is some days after Monday, with times from that day's start.
func (w Week) Day(days int) []Step {
	var steps []Step
	for _, s := range w {
		if int(s.At/Midnight) == days && len(w) > 1 {
			steps = append(steps, Step{s.At % Midnight, s.Size})
		}
	}
	return steps
}

// Entries returns the week as floors. A higher floor lies within a lower one, so
// no moment falls between two of them. Days that have the same floor share an entry.
func (w Week) Entries() []Entry {
	least := slices.MinFunc(w, func(a, b Step) int { return a.Size - b.Size }).Size
	var entries []Entry
	if least > 0 {
		entries = append(entries, Entry{Days: EveryDay, End: Midnight, Nodes: least})
	}
	for i := range 7 {
		steps := append([]Step{{0, w.SizeAt(Clock(i) * Midnight)}}, w.Day(i)...)
		for j, s := range steps {
			if s.Size == least {
				continue
			}
			first, end := j, Midnight
			for first > 0 && steps[first-1].Size >= s.Size {
				first--
			}
			if lower := slices.IndexFunc(steps[j:], func(later Step) bool { return later.Size < s.Size }); lower >= 0 {
				end = steps[j+lower].At
			}
			floor := Entry{Start: steps[first].At, End: end, Nodes: s.Size}
			same := slices.IndexFunc(entries, func(e Entry) bool { return e.Start == floor.Start && e.End == floor.End && e.Nodes == floor.Nodes })
			if same < 0 {
				same, entries = len(entries), append(entries, floor)
			}
			entries[same].Days |= 1 << weekdayAt(i)
		}
	}
	return entries
}
