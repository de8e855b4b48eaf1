package calendar

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// DateOrder settles a date that begins with two small numbers. With none, such a date is refused if it could be either.
type DateOrder string

// The orders.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

// The layouts are tried on text in lower case. A year of two digits needs an order, since it could be a day.
var (
	plainDates = []string{"2006-1-2", "2006/1/2", "2006.1.2", "2 Jan 2006", "2-Jan-2006", "Jan 2 2006"}
	dayFirst   = []string{"2/1/2006", "2-1-2006", "2.1.2006"}
	monthFirst = []string{"1/2/2006", "1-2-2006", "1.2.2006"}
	datesIn    = map[DateOrder][]string{
		"":         slices.Concat(plainDates, dayFirst, monthFirst),
		DayFirst:   slices.Concat(plainDates, dayFirst, []string{"2-Jan-06", "2/1/06", "2.1.06"}),
		MonthFirst: slices.Concat(plainDates, monthFirst, []string{"2-Jan-06", "1/2/06"}),
	}
	clocks  = []string{"15:04:05", "15:04", "15.04", "15h04", "15", "3:04:05pm", "3:04pm", "3.04pm", "3h04pm", "3pm"}
	offsets = []string{"-07:00", "-0700", "-07"}
)

var (
	// momentParts splits a moment into a date, a time of day, an offset and a zone's name. All but the date may be empty.
	momentParts = regexp.MustCompile(`^(.*?\d)(?:(?:t|,? at |,? )(noon|midnight|\d\d?(?:[:.h]\d\d(?::[\d.,]+)?)? ?(?:[ap]\.?m\.?)?|)` +
		` ?(z|utc|gmt|(?:utc|gmt)?[+-][\d:]+)?(?: ([a-z][a-z/_]{2,}))?)?$`)
	// wordEnding matches what the layouts lack: the end of an ordinal, or of a month's name.
	wordEnding = regexp.MustCompile(`(\d)(?:st|nd|rd|th)\b|([a-z]{3})[a-z]*\.?`)
	tidyDate   = strings.NewReplacer(". ", " ", ",", "")
	tidyClock  = strings.NewReplacer(" ", "", "a.m.", "am", "p.m.", "pm", "a.m", "am", "p.m", "pm", "am.", "am", "pm.", "pm", "noon", "12:00", "midnight", "00:00")
	hourAlone  = regexp.MustCompile(`^(0?[1-9]|1[0-2])$`)
	shortShift = regexp.MustCompile(`^([+-])(\d(?::|$|\d\d$))`)
	// weekdayFirst matches a day's name before a date.
	weekdayFirst = regexp.MustCompile(`^((?:mo|tu|we|th|fr|sa|su)[a-z]*)\.?,? `)
	// hoursText matches an ending such as " 09:00-12:00", which is as likely a range as a time with its offset.
	hoursText = regexp.MustCompile(` \d\d?(?:[:.h]\d\d)?(?: ?[ap]\.?m\.?)?-\d[\d:]*$`)
)

// plain returns text in lower case, with single ordinary spaces.
func plain(text string) string { return strings.Join(strings.Fields(strings.ToLower(text)), " ") }

// inLayouts reads text by the first of some layouts that fits it.
func inLayouts(layouts []string, text string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// ParseMoment reads a date as a person types it, with or without a time and an offset, such as
// "2027-01-08 16:00", "Fri 8 Jan 2027 4pm" or "2027-01-08T15:00:00Z". A date alone is the start of that day.
func ParseMoment(text string) (Moment, error) {
	typed, dayName := plain(text), ""
	if match := weekdayFirst.FindStringSubmatch(typed); match != nil {
		typed, dayName = strings.TrimPrefix(typed, match[0]), match[1]
	}
	m, date, err := parseMoment(typed, "")
	switch weekday, ok := weekdayNamed(dayName); {
	case hoursText.MatchString(typed):
		return Moment{}, fmt.Errorf("%q could be a range or have an offset; a range takes both from and until, and an offset is written as in 09:00 UTC-5", text)
	case err != nil:
		return Moment{}, err
	case date.Year() < 2000 || date.Year() > 2199:
		return Moment{}, errors.New("the year must be from 2000 to 2199")
	case dayName != "" && (!ok || weekday != date.Weekday()):
		return Moment{}, fmt.Errorf("%q names the wrong day: %s is a %s", text, date.Format(time.DateOnly), date.Weekday())
	}
	m.wall = m.wall.Truncate(time.Second)
	return m, nil
}

// ParseTimestamp is [ParseMoment] for what a program wrote, which may be of any year, and is never a range.
func ParseTimestamp(text string, order DateOrder) (Moment, error) {
	m, _, err := parseMoment(plain(text), order)
	return m, err
}

func parseMoment(text string, order DateOrder) (m Moment, date time.Time, err error) {
	parts := momentParts.FindStringSubmatch(text)
	if parts == nil {
		return m, date, notADate(text)
	}
	clock, offset, zone := strings.TrimSpace(parts[2]), parts[3], parts[4]
	switch date, err = parseDate(parts[1], order); {
	case err != nil:
		return m, date, err
	case zone != "" && offset == "":
		return m, date, fmt.Errorf("%q names a zone; set the fleet's timezone, or give an offset such as +01:00", text)
	case clock == "midnight":
		return m, date, fmt.Errorf("%q could be the start or the end of that day; write 00:00 or 24:00", text)
	}
	var sinceMidnight, east time.Duration
	if clock != "" {
		sinceMidnight, err = parseClock(clock)
	}
	if offset != "" && err == nil {
		east, err = parseOffset(offset)
	}
	return Moment{date.Add(sinceMidnight - east), offset != ""}, date, err
}

func notADate(text string) error {
	return fmt.Errorf("%q is not a date with its year, or there is no such date; write it as in 2027-01-08 or 2027-01-08 16:00", text)
}

func parseDate(text string, order DateOrder) (time.Time, error) {
	date, ok := inLayouts(datesIn[order], tidyDate.Replace(wordEnding.ReplaceAllString(text, "$1$2")))
	if !ok {
		return date, notADate(text)
	}
	if order == "" {
		if other, ok := inLayouts(monthFirst, text); ok && !other.Equal(date) {
			return date, fmt.Errorf("%q could have the day or the month first; write %s or %s", text, date.Format(time.DateOnly), other.Format(time.DateOnly))
		}
	}
	return date, nil
}

// parseClock reads a time of day such as "08:30", "8:30 pm" or "24:00".
func parseClock(text string) (time.Duration, error) {
	if slices.Contains([]string{"24", "24:00", "24.00", "24h00", "24:00:00"}, text) {
		return day, nil
	}
	t, ok := inLayouts(clocks, tidyClock.Replace(text))
	switch {
	case !ok:
		return 0, fmt.Errorf("there is no such time as %q; write it as in 08:30 or 7pm", text)
	case hourAlone.MatchString(text):
		return 0, fmt.Errorf("%q could be morning or evening; write %02d:00 or %02d:00", text, t.Hour()%12, t.Hour()%12+12)
	}
	return t.Sub(t.Truncate(day)), nil
}

// parseOffset returns how far east of UTC an offset such as "z", "+01:00" or "utc-5" is.
func parseOffset(text string) (time.Duration, error) {
	signed := strings.TrimLeft(text, "zutcgm")
	if signed == "" {
		return 0, nil
	}
	t, ok := inLayouts(offsets, shortShift.ReplaceAllString(signed, "${1}0$2"))
	if _, seconds := t.Zone(); ok && seconds > -15*3600 && seconds < 15*3600 {
		return time.Duration(seconds) * time.Second, nil
	}
	return 0, fmt.Errorf("%q is not an offset from UTC; a range takes both from and until", text)
}
