package trace

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	unixTime = regexp.MustCompile(`^\d{9,19}([.,]\d+)?$`)
	// numericDate starts with a day and a month, in either order.
	numericDate = regexp.MustCompile(`^(\d\d?)([/.-])(\d\d?)[/.-]\d\d`)
	// dateAndTime splits a date from its time of day and its zone.
	dateAndTime = regexp.MustCompile(`(?i)^(.*?\d)(?:(?:,? +|T)(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?) ?([ap]m)? ?(Z|UTC|GMT|[+-]\d\d:?(?:\d\d)?)?(?: UTC)?)?$`)
)

// DateOrder settles a date that begins with two small numbers.
type DateOrder string

// The orders.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

func dateLayouts(order DateOrder) []string {
	layouts := []string{"2006-1-2", "2006/1/2", "2006.1.2", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006"}
	if order == MonthFirst {
		return append(layouts, "1/2/2006", "1-2-2006", "1.2.2006", "1/2/06")
	}
	return append(layouts, "2/1/2006", "2-1-2006", "2.1.2006", "2/1/06", "2.1.06")
}

func looksLikeTime(field string) bool {
	for _, order := range []DateOrder{DayFirst, MonthFirst} {
		if _, err := parseTime(field, dateLayouts(order), time.UTC); err == nil {
			return true
		}
	}
	return false
}

// timeReader returns a parser of the rows' times.
func timeReader(rows []row, order DateOrder, zone *time.Location) (func(string) (time.Time, error), error) {
	if order == "" {
		var err error
		if order, err = dateOrder(rows); err != nil {
			return nil, err
		}
	}
	layouts := dateLayouts(order)
	return func(field string) (time.Time, error) { return parseTime(field, layouts, zone) }, nil
}

// dateOrder tells 02/03 from 03/02 by any row whose day is past the 12th.
func dateOrder(rows []row) (DateOrder, error) {
	for _, r := range rows {
		if m := numericDate.FindStringSubmatch(r.time); m != nil {
			first, _ := strconv.Atoi(m[1])
			second, _ := strconv.Atoi(m[3])
			if first > 12 || m[2] == "." { // Dots are written only with the day first.
				return DayFirst, nil
			} else if second > 12 {
				return MonthFirst, nil
			}
		}
	}
	if i := slices.IndexFunc(rows, func(r row) bool { return numericDate.MatchString(r.time) }); i >= 0 {
		return "", fmt.Errorf("line %d: %s could have its day or its month first; give --date-order dmy or mdy", rows[i].line, quoted(rows[i].time))
	}
	return DayFirst, nil
}

func parseTime(field string, dates []string, zone *time.Location) (time.Time, error) {
	if at, err := time.Parse(time.RFC3339, field); err == nil {
		return at, nil
	}
	if unixTime.MatchString(field) {
		// As Unix time, these would be in the 1970s or the 2600s.
		if at, err := time.ParseInLocation("20060102150405"[:min(len(field), 14)], field, zone); err == nil && (len(field) == 12 || len(field) == 14) && at.Year()/100 == 20 {
			return at, nil
		}
		return parseUnix(field), nil
	}
	if m := dateAndTime.FindStringSubmatch(strings.Join(strings.Fields(field), " ")); m != nil {
		layout, text := clockLayout(m[2], strings.ToUpper(m[3]), strings.ToUpper(m[4]))
		for _, date := range dates {
			if at, err := time.ParseInLocation(date+layout, m[1]+text, zone); err == nil {
				return at, nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("%s is not a time; write it as 2026-03-02T17:00:00Z, or as Unix time in full", quoted(field))
}

// clockLayout returns the layout of what follows a date, and that text in a form to match it.
func clockLayout(clock, half, zone string) (layout, text string) {
	if clock == "" {
		return "", ""
	}
	if strings.Count(clock, ":") == 1 {
		clock += ":00"
	}
	layout, text = " 15:04:05", " "+clock
	if half != "" {
		layout, text = " 3:04:05PM", text+half
	}
	switch zone {
	case "":
		return layout, text
	case "Z", "UTC", "GMT":
		zone = "+"
	}
	return layout + " -0700", text + " " + (strings.ReplaceAll(zone, ":", "") + "0000")[:5]
}

// parseUnix takes seconds, milliseconds, microseconds or nanoseconds, which their size tells apart.
func parseUnix(field string) time.Time {
	seconds, _ := strconv.ParseFloat(strings.Replace(field, ",", ".", 1), 64)
	for seconds >= 1e11 {
		seconds /= 1000
	}
	return time.UnixMilli(int64(math.Round(seconds * 1000)))
}
