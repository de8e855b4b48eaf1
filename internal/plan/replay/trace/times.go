package trace

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
)

var (
	unixTime = regexp.MustCompile(`^\d{9,19}([.,]\d+)?$`)
	// compactTime is a date and time with no separators. As Unix time, it would be in the 1970s or the 2600s.
	compactTime = regexp.MustCompile(`^(20\d\d)(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)?$`)
	// numericDate starts with a day and a month, in either order.
	numericDate = regexp.MustCompile(`^(\d\d?)([/.-])(\d\d?)[/.-]\d\d`)
)

func parseTime(field string, order calendar.DateOrder) (calendar.Moment, error) {
	if at, err := time.Parse(time.RFC3339, field); err == nil {
		return calendar.At(at), nil
	}
	if m, err := calendar.ParseTimestamp(strings.TrimSuffix(compactTime.ReplaceAllString(field, "$1-$2-$3 $4:$5:$6"), ":"), order); err == nil {
		return m, nil
	}
	if !unixTime.MatchString(field) {
		return calendar.Moment{}, fmt.Errorf("%s is not a time; write it as 2026-03-02T17:00:00Z, or as Unix time in full", quoted(field))
	}
	// Its size tells seconds from milliseconds, microseconds and nanoseconds.
	seconds, _ := strconv.ParseFloat(strings.Replace(field, ",", ".", 1), 64)
	for seconds >= 1e11 {
		seconds /= 1000
	}
	return calendar.At(time.UnixMilli(int64(math.Round(seconds * 1000)))), nil
}

func looksLikeTime(field string) bool {
	_, errDayFirst := parseTime(field, calendar.DayFirst)
	_, errMonthFirst := parseTime(field, calendar.MonthFirst)
	return errDayFirst == nil || errMonthFirst == nil
}

// dateOrder tells 02/03 from 03/02 by any row whose day is past the 12th.
func dateOrder(rows []row) (calendar.DateOrder, error) {
	for _, r := range rows {
		if m := numericDate.FindStringSubmatch(r.time); m != nil {
			first, _ := strconv.Atoi(m[1])
			second, _ := strconv.Atoi(m[3])
			if first > 12 || m[2] == "." { // Dots are written only with the day first.
				return calendar.DayFirst, nil
			} else if second > 12 {
				return calendar.MonthFirst, nil
			}
		}
	}
	if i := slices.IndexFunc(rows, func(r row) bool { return numericDate.MatchString(r.time) }); i >= 0 {
		return "", fmt.Errorf("line %d: %s could have its day or its month first; give --date-order dmy or mdy", rows[i].line, quoted(rows[i].time))
	}
	return calendar.DayFirst, nil
}

// stamp is the time of a row. It may mean an early or a late instant in the hour that a zone's clocks repeat.
type stamp struct {
	early, late time.Time
	row         int
}

// readTimes returns the time of each row.
func readTimes(rows []row, order calendar.DateOrder, zone *time.Location) (times []time.Time, err error) {
	if order == "" {
		if order, err = dateOrder(rows); err != nil {
			return nil, err
		}
	}
	stamps := make([]stamp, len(rows))
	for i, r := range rows {
		m, err := parseTime(r.time, order)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", r.line, err)
		}
		stamps[i].row = i
		stamps[i].early, stamps[i].late = m.Instants(zone)
	}
	if len(stamps) > 0 && stamps[0].early.After(stamps[len(stamps)-1].late) {
		slices.Reverse(stamps) // The file has its newest row first.
	}
	times = make([]time.Time, len(rows))
	for from := 0; from < len(stamps); {
		to, firstLate := from+1, from+1
		if stamps[from].repeated() {
			for to < len(stamps) && stamps[to].repeated() && stamps[to].early.Sub(stamps[from].early).Abs() < 24*time.Hour {
				to++
			}
			var ok bool
			if firstLate, ok = clocksGoBack(stamps, from, to); !ok {
				r := rows[stamps[from].row]
				return nil, fmt.Errorf("line %d: %s comes twice in %s, and the rows are not in order of time; export times in UTC", r.line, quoted(r.time), zone)
			}
		}
		for ; from < to; from++ {
			if times[stamps[from].row] = stamps[from].early; from >= firstLate {
				times[stamps[from].row] = stamps[from].late
			}
		}
	}
	return times, nil
}

func (s stamp) repeated() bool { return !s.early.Equal(s.late) }

// clocksGoBack takes the range of stamps that are in one repeated hour, and returns the index of the
// first that is late. The clocks went back where time seems to step back or, failing that, least far ahead.
func clocksGoBack(stamps []stamp, from, to int) (firstLate int, inOrder bool) {
	least, backwards := time.Duration(math.MaxInt64), 0
	for i := from; i <= to; i++ {
		step := time.Nanosecond // The file may begin or end within the hour.
		if i > 0 && i < to {
			step = stamps[i].early.Sub(stamps[i-1].early)
		} else if i == to && i < len(stamps) {
			step = stamps[i].early.Sub(stamps[i-1].late)
		}
		if step < 0 {
			backwards++
		}
		if step < least {
			least, firstLate = step, i
		}
	}
	return firstLate, backwards <= 1 && least >= stamps[from].early.Sub(stamps[from].late)
}
