package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Written is an entry as a person typed it, but for its counts of nodes. A field that they left out is zero.
type Written struct {
	Days, From, Until, Load, Note string
	Nodes, AtMost                 int
}

// KeyError is a fault in one key of an entry.
type KeyError struct {
	Key string
	Err error
}

func (e *KeyError) Error() string { return e.Key + ": " + e.Err.Error() }

func inKey(key string, err error) error {
	if err == nil {
		return nil
	}
	return &KeyError{key, err}
}

// Parse reads an entry. What depends on the fleet's zone is left to [Entry.Check].
// An error that belongs to one key is a [KeyError].
func (w Written) Parse() (Entry, error) {
	e := Entry{Nodes: w.Nodes, AtMost: w.AtMost, Note: strings.Join(strings.Fields(w.Note), " ")}
	var err error
	switch {
	case w.AtMost > 0 && (w.Nodes > 0 || w.Load != ""):
		return e, errors.New("the entry has both atMost and a floor; keep one, or write two entries")
	case w.Nodes > 0 && w.Load != "":
		return e, errors.New("the entry has both nodes and load; keep one, or write two entries")
	case w.Load != "":
		if e.Load, err = parseLoad(w.Load); err != nil {
			return e, inKey("load", err)
		}
	case w.Nodes <= 0 && w.AtMost <= 0:
		return e, errors.New("the entry has no floor; give nodes, as in 10, or load, as in 3x, or atMost for a ceiling")
	}
	switch {
	case w.Days != "":
		err = w.parseWeekly(&e)
	case w.From == "" && w.Until == "" && e.IsCeiling():
		err = errors.New("the entry has no time; give from, until or days, or set autoscaling.maxReplicas for a ceiling that never ends")
	case w.From == "" && w.Until == "":
		err = errors.New("the entry has no time; give from, until or days, or set autoscaling.minReplicas for a floor that never ends")
	default:
		if e.From, err = parseDated("from", w.From); err == nil {
			e.Until, err = parseDated("until", w.Until)
		}
	}
	return e, err
}

func parseDated(key, text string) (Moment, error) {
	if text == "" {
		return Moment{}, nil
	}
	if _, err := parseClock(plain(text)); err == nil {
		return Moment{}, inKey(key, fmt.Errorf("%q has no date; add one, or add days for an entry that comes every week", text))
	}
	m, err := ParseMoment(text)
	return m, inKey(key, err)
}

var (
	// shortHour matches a time that may be on a 12-hour clock, with its "pm" left out.
	shortHour = regexp.MustCompile(`^[1-9][:.]\d\d$`)
	amOrPM    = regexp.MustCompile(`[ap]\.?m\.?$`)
)

func (w Written) parseWeekly(e *Entry) (err error) {
	if e.Days, err = ParseDays(w.Days); err != nil {
		return inKey("days", err)
	}
	if e.Start, err = parseWeeklyClock("from", w.From, 0); err != nil {
		return err
	}
	if e.End, err = parseWeeklyClock("until", w.Until, Midnight); err != nil {
		return err
	}
	const halfDay = Midnight / 2
	switch {
	case e.Start == Midnight:
		return inKey("from", errors.New("24:00 is the end of the day; write 00:00, with the next day"))
	case e.Start == e.End:
		return inKey("until", fmt.Errorf("the entry starts and ends at %s; leave out from and until for the whole day", e.Start))
	case e.End < e.Start && e.End+halfDay > e.Start && shortHour.MatchString(plain(w.Until)):
		return inKey("until", fmt.Errorf("%q is before from; write %s for the same day, or %s for the next", w.Until, e.End+halfDay, e.End))
	case shortHour.MatchString(plain(w.From)) && amOrPM.MatchString(plain(w.Until)) && e.length() > halfDay:
		return inKey("from", fmt.Errorf("%q could be morning or evening; write %s or %s", w.From, e.Start, e.Start+halfDay))
	case e.End == 0:
		e.End = Midnight
	}
	return nil
}

func parseWeeklyClock(key, text string, unset Clock) (Clock, error) {
	if text == "" {
		return unset, nil
	}
	if _, err := ParseMoment(text); err == nil {
		return 0, inKey(key, fmt.Errorf("%q has a date, and an entry with days comes every week; give a time alone, or leave out days", text))
	}
	sinceMidnight, err := parseClock(plain(text))
	return Clock(sinceMidnight / time.Minute), inKey(key, err)
}

// mostLoad is far above any launch, and below any count of cells that was meant as one.
const mostLoad = 100

var loadText = regexp.MustCompile(`^[x×]? ?(\d+(?:\.\d+|,\d\d?)?) ?(x|×|times|%)?$`)

func parseLoad(text string) (float64, error) {
	var load float64
	if match := loadText.FindStringSubmatch(plain(text)); match != nil {
		load, _ = strconv.ParseFloat(strings.Replace(match[1], ",", ".", 1), 64)
		if match[2] == "%" {
			if load /= 100; load < 1 {
				return 0, fmt.Errorf("%q could be a share of the usual load, or a rise; write %.4gx or %.4gx", text, load, 1+load)
			}
		}
	}
	if load <= 0 || load > mostLoad {
		return 0, fmt.Errorf("%q is not a multiple of the usual load; write it as in 3x or 1.5x, up to %dx", text, mostLoad)
	}
	return load, nil
}

// Check refuses a dated entry that, in a zone, is backwards or has a time that the clocks skip or repeat.
func (e *Entry) Check(zone *time.Location) error {
	if err := e.From.check(zone); err != nil {
		return inKey("from", err)
	}
	if err := e.Until.check(zone); err != nil {
		return inKey("until", err)
	}
	if !e.Until.IsZero() && !e.Until.latest(zone).After(e.From.earliest(zone)) {
		hint := ""
		if e.Until.wall.Equal(e.From.wall.Truncate(day)) {
			hint = "; a date alone is the start of that day"
		}
		return inKey("until", fmt.Errorf("%s is not after from, which is %s%s", e.Until, e.From, hint))
	}
	return nil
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
