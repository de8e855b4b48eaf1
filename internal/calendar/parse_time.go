package calendar

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// plain returns text in lower case, with single ordinary spaces.
func plain(text string) string { return strings.Join(strings.Fields(strings.ToLower(text)), " ") }

// number reads digits that a pattern has matched. None are 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

const clockPattern = `(\d{1,2})(?:[:.h](\d\d)(?::(\d\d)(?:\.\d+)?)?)? ?(?:([ap])\.?m\.?)?`

var clockText = regexp.MustCompile(`^` + clockPattern + `$`)

// parseClock reads a time of day such as "08:30", "8:30 pm" or "24:00".
func parseClock(text string) (time.Duration, error) {
	switch text {
	case "noon":
		return 12 * time.Hour, nil
	case "midnight":
		return 0, nil
	}
	match := clockText.FindStringSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf("%q is not a time of day; write it as in 08:30 or 7pm", text)
	}
	hour, minute, second, half := number(match[1]), number(match[2]), number(match[3]), match[4]
	switch {
	case half == "" && match[2] == "" && hour >= 1 && hour <= 12:
		return 0, fmt.Errorf("%q could be morning or evening; write %02d:00 or %02d:00", text, hour%12, hour%12+12)
	case half != "" && (hour < 1 || hour > 12), minute > 59, second > 59, hour > 24, hour == 24 && minute+second > 0:
		return 0, fmt.Errorf("there is no such time as %q", text)
	case half == "a":
		hour %= 12
	case half == "p":
		hour = hour%12 + 12
	}
	return time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute + time.Duration(second)*time.Second, nil
}

var (
	// momentText splits a moment into a weekday, a date and the rest.
	momentText = regexp.MustCompile(`^(?:((?:mo|tu|we|th|fr|sa|su)[a-z]*)\.?,? )?(` +
		`\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|` +
		`\d\d?(?:st|nd|rd|th|\.)?[ -][a-z]{3,}\.?,?[ -]\d{4}|[a-z]{3,}\.? \d\d?(?:st|nd|rd|th)?,? \d{4}` +
		`)(?:(?:t|,? at |,? )(.+))?$`)
	datePart   = regexp.MustCompile(`\d+|[a-z]{3,}`)
	offsetText = regexp.MustCompile(` ?(?:z|utc|gmt|(?:utc|gmt)?([+-])(\d\d?):?(\d\d)?)$`)
	// hoursText matches an ending such as " 09:00-12:00", which is as likely a range as a time with its offset.
	hoursText = regexp.MustCompile(` \d\d?(?:[:.h]\d\d)?(?: ?[ap]\.?m\.?)?-\d[\d:]*$`)
	zoneName  = regexp.MustCompile(`^` + clockPattern + ` [a-z][a-z/_]{2,}$`)
)

// ParseMoment reads a date, with or without a time and an offset, such as
// "2027-01-08 16:00", "8 Jan 2027 4pm" or "2027-01-08T15:00:00Z". A date alone is the start of that day.
func ParseMoment(text string) (Moment, error) {
	match := momentText.FindStringSubmatch(plain(text))
	if match == nil {
		return Moment{}, fmt.Errorf("%q is not a date with its year; write it as in 2027-01-08 or 2027-01-08 16:00", text)
	}
	date, err := parseDate(match[2])
	if err != nil {
		return Moment{}, err
	}
	if weekday, ok := weekdayNamed(match[1]); match[1] != "" && (!ok || weekday != date.Weekday()) {
		return Moment{}, fmt.Errorf("%q names the wrong day: %s is a %s", text, date.Format(time.DateOnly), date.Weekday())
	}
	if hoursText.MatchString(plain(text)) {
		return Moment{}, fmt.Errorf("%q could be a range or have an offset; a range takes both from and until, and an offset is written as in 09:00 UTC-5", text)
	}
	m, clock := Moment{wall: date}, match[3]
	if offset := offsetText.FindStringSubmatch(clock); offset != nil {
		hours, minutes := number(offset[2]), number(offset[3])
		if hours > 14 || minutes > 59 {
			return Moment{}, fmt.Errorf("%q is not an offset from UTC; a range takes both from and until", strings.TrimSpace(offset[0]))
		}
		east := time.Duration(hours)*time.Hour + time.Duration(minutes)*time.Minute
		if offset[1] == "-" {
			east = -east
		}
		m, clock = Moment{date.Add(-east), true}, strings.TrimSuffix(clock, offset[0])
	}
	switch {
	case clock == "":
		return m, nil
	case clock == "midnight":
		return Moment{}, fmt.Errorf("%q could be the start or the end of that day; write 00:00 or 24:00", text)
	case zoneName.MatchString(clock) && !clockText.MatchString(clock):
		return Moment{}, fmt.Errorf("%q names a zone; set the fleet's timezone, or give an offset such as +01:00", text)
	}
	sinceMidnight, err := parseClock(clock)
	m.wall = m.wall.Add(sinceMidnight)
	return m, err
}

// parseDate reads a date that momentText has matched.
func parseDate(text string) (time.Time, error) {
	parts := datePart.FindAllString(text, -1)
	first, second, year := number(parts[0]), number(parts[1]), number(parts[2])
	var month, dayOfMonth int
	switch {
	case len(parts[0]) == 4 && parts[0][0] <= '9':
		year, month, dayOfMonth = first, second, year
	case parts[0][0] > '9':
		month, dayOfMonth = monthNamed(parts[0]), second
	case parts[1][0] > '9':
		month, dayOfMonth = monthNamed(parts[1]), first
	case first > 12 || first == second:
		month, dayOfMonth = second, first
	case second > 12:
		month, dayOfMonth = first, second
	default:
		return time.Time{}, fmt.Errorf("%q could have the day or the month first; write %d-%02d-%02d or %[2]d-%02[4]d-%02[3]d", text, year, second, first)
	}
	date := time.Date(year, time.Month(month), dayOfMonth, 0, 0, 0, 0, time.UTC)
	switch {
	case int(date.Month()) != month || date.Day() != dayOfMonth:
		return time.Time{}, fmt.Errorf("there is no such date as %q", text)
	case year < 2000 || year > 2199:
		return time.Time{}, errors.New("the year must be from 2000 to 2199")
	}
	return date, nil
}

// monthNamed takes a month's name in lower case, or the start of it. It returns 0 for anything else.
func monthNamed(name string) int {
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToLower(month.String()), name) {
			return int(month)
		}
	}
	return 0
}
