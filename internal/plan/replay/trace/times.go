package trace

import (
	"cmp"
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
func dateOrder(rows []*row) (calendar.DateOrder, error) {
	var open *row
	for _, r := range rows {
		if m := numericDate.FindStringSubmatch(r.timeText); m != nil {
			first, _ := strconv.Atoi(m[1])
			second, _ := strconv.Atoi(m[3])
			if first > 12 || m[2] == "." { // Dots are written only with the day first.
				return calendar.DayFirst, nil
			} else if second > 12 {
				return calendar.MonthFirst, nil
			}
			open = cmp.Or(open, r)
		}
	}
	if open != nil {
		return "", fmt.Errorf("line %d: %s could have its day or its month first; give --date-order dmy or mdy", open.line, quoted(open.timeText))
	}
	return calendar.DayFirst, nil
}

// readTimes sets the time of each row.
func readTimes(rows []*row, order calendar.DateOrder, zone *time.Location) (err error) {
	if order == "" {
		if order, err = dateOrder(rows); err != nil {
			return err
		}
	}
	for _, r := range rows {
		m, err := parseTime(r.timeText, order)
		if err != nil {
			return fmt.Errorf("line %d: %w", r.line, err)
		}
		early, late := m.Instants(zone)
		r.Time, r.repeat = early, late.Sub(early)
	}
	if len(rows) > 0 && rows[0].Time.After(rows[len(rows)-1].late()) {
		rows = slices.Clone(rows)
		slices.Reverse(rows) // The file has its newest row first.
	}
	for from, to := 0, 1; from < len(rows); from, to = to, to+1 {
		first := rows[from]
		if first.repeat == 0 {
			continue
		}
		for to < len(rows) && rows[to].repeat != 0 && rows[to].Time.Sub(first.Time).Abs() < 24*time.Hour {
			to++
		}
		firstLate, inOrder := clocksGoBack(rows, from, to)
		if !inOrder {
			return fmt.Errorf("line %d: %s comes twice in %s, and the rows are not in order of time; export times in UTC", first.line, quoted(first.timeText), zone)
		}
		for _, r := range rows[firstLate:to] {
			r.Time = r.late()
		}
	}
	return nil
}

func (r *row) late() time.Time { return r.Time.Add(r.repeat) }

// clocksGoBack takes the range of rows that are in one repeated hour, and returns the index of the
// first that is late. The clocks went back where time seems to step back or, failing that, least far ahead.
func clocksGoBack(rows []*row, from, to int) (firstLate int, inOrder bool) {
	least, backwards := time.Duration(math.MaxInt64), 0
	for i := from; i <= to; i++ {
		step := time.Nanosecond // The file may begin or end within the hour.
		if i > 0 && i < to {
			step = rows[i].Time.Sub(rows[i-1].Time)
		} else if i == to && i < len(rows) {
			step = rows[i].Time.Sub(rows[i-1].late())
		}
		if step < 0 {
			backwards++
		}
		if step < least {
			least, firstLate = step, i
		}
	}
	return firstLate, backwards <= 1 && least >= -rows[from].repeat
}
