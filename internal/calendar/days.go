package calendar

import (
	"cmp"
	"fmt"
	"regexp"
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

var (
	dayRange     = regexp.MustCompile(`\s*(?:[-–—]|\.\.|\bto\b|\bthrough\b)\s*`)
	daySeparator = regexp.MustCompile(`[\s,;/&+]+`)
)

// ParseDays reads days such as "Mon-Fri", "Sat, Sun" or "weekdays". A range may run over the weekend.
func ParseDays(text string) (Days, error) {
	// Words such as "all" and "day" stand for the whole week only when no day is named, unlike in "all day Friday".
	var days, unlessNamed Days
	for _, word := range daySeparator.Split(dayRange.ReplaceAllString(plain(text), "-"), -1) {
		switch word {
		case "", "and", "every":
		case "daily", "day", "everyday", "all":
			unlessNamed = EveryDay
		case "weekday", "weekdays":
			days |= EveryDay &^ weekend
		case "weekend", "weekends":
			days |= weekend
		default:
			from, to, isRange := strings.Cut(word, "-")
			if !isRange {
				to = from
			}
			first, knownFirst := weekdayNamed(from)
			last, knownLast := weekdayNamed(to)
			if !knownFirst || !knownLast {
				return 0, fmt.Errorf("%q is not a day or a range of days; write them as in Mon-Fri, Sat or daily", word)
			}
			for days |= 1 << last; first != last; first = (first + 1) % 7 {
				days |= 1 << first
			}
		}
	}
	if days = cmp.Or(days, unlessNamed); days == 0 {
		return 0, fmt.Errorf("%q names no day; write them as in Mon-Fri, Sat or daily", text)
	}
	return days, nil
}

// weekdayNamed takes a day's name in lower case, its plural, or its first two letters or more.
func weekdayNamed(name string) (time.Weekday, bool) {
	name = strings.TrimSuffix(name, ".")
	for weekday := range time.Weekday(7) {
		if len(name) >= 2 && strings.HasPrefix(strings.ToLower(weekday.String())+"s", name) {
			return weekday, true
		}
	}
	return 0, false
}
