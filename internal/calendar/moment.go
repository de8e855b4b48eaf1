package calendar

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Clock is a time of day, in minutes after midnight.
type Clock int

// Midnight is the end of a day.
const Midnight Clock = 24 * 60

func (c Clock) duration() time.Duration { return time.Duration(c) * time.Minute }

func (c Clock) String() string { return fmt.Sprintf("%02d:%02d", c/60, c%60) }

// Moment is a date and time as a person wrote it. Unless they gave an offset,
// it becomes an instant only once the fleet's zone is known.
type Moment struct {
	// wall holds the reading of the clock, as if it were UTC.
	wall time.Time
	// exact is true when an offset was given. wall is then the instant itself.
	exact bool
}

// At returns the moment of an instant.
func At(t time.Time) Moment { return Moment{t.Round(0).UTC(), true} }

// IsZero reports whether the moment is unset.
func (m Moment) IsZero() bool { return m.wall.IsZero() }

func (m Moment) String() string {
	text := strings.TrimSuffix(m.wall.Format(time.DateTime), ":00")
	if m.exact {
		return text + " UTC"
	}
	return text
}

// MarshalText gives the moment as [ParseMoment] reads it.
func (m Moment) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText reads a moment.
func (m *Moment) UnmarshalText(text []byte) (err error) {
	*m, err = ParseMoment(string(text))
	return err
}

// wallOf returns the reading of t's own clock, as if it were UTC.
func wallOf(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.Add(time.Duration(offset) * time.Second).UTC()
}

// Instants returns the first and last instants that the moment may mean. They
// differ only in an hour that the zone's clocks skip or repeat.
func (m Moment) Instants(zone *time.Location) (first, last time.Time) {
	if m.exact || m.IsZero() {
		return m.wall, m.wall
	}
	withOffsetOf := func(t time.Time) time.Time {
		_, offset := t.In(zone).Zone()
		return m.wall.Add(-time.Duration(offset) * time.Second)
	}
	before, after := withOffsetOf(m.wall.Add(-day)), withOffsetOf(m.wall.Add(day))
	switch fitsBefore, fitsAfter := wallOf(before.In(zone)).Equal(m.wall), wallOf(after.In(zone)).Equal(m.wall); {
	case fitsBefore && fitsAfter:
		return before, after
	case fitsBefore:
		return before, before
	case fitsAfter:
		return after, after
	}
	// The clocks skip this time, so it is taken to be the instant at which they jump.
	_, jump := after.In(zone).ZoneBounds()
	return jump.UTC(), jump.UTC()
}

// A floor starts at the earliest that its time may mean, and ends at the latest.
func (m Moment) earliest(zone *time.Location) time.Time {
	first, _ := m.Instants(zone)
	return first
}

func (m Moment) latest(zone *time.Location) time.Time {
	_, last := m.Instants(zone)
	return last
}

// check refuses a time that the zone's clocks skip or repeat. Midnight is let
// through: it stands for a date, whose start is clear in any zone.
func (m Moment) check(zone *time.Location) error {
	if m.exact || m.wall.Equal(m.wall.Truncate(day)) {
		return nil
	}
	const withOffset = "2006-01-02 15:04-07:00"
	switch first, last := m.Instants(zone); {
	case !first.Equal(last):
		return fmt.Errorf("%s comes twice in %s, as the clocks go back; write %s or %s", m, zone, first.In(zone).Format(withOffset), last.In(zone).Format(withOffset))
	case !wallOf(first.In(zone)).Equal(m.wall):
		return fmt.Errorf("%s does not exist in %s, as the clocks go forward to %s", m, zone, first.In(zone).Format("15:04"))
	}
	return nil
}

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
