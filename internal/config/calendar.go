package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
)

// calendarField is a fleet's calendar. The entries of every layer apply, so
// that a fleet's own schedule does not hide a launch that is in the defaults.
type calendarField struct{ held, inSpec *[]calendar.Entry }

func calendarKeys() []string {
	return []string{"days", "from", "until", "nodes", "atMost", "load", "note"}
}

// placedEntry is an entry with where it was written, for faults that show only once its zone is known.
type placedEntry struct {
	entry calendar.Entry
	item  value
	keys  map[string]value
}

func (f calendarField) read(l *layerDecoder, v value) bool {
	for _, item := range l.items(v) {
		if placed, ok := readCalendarEntry(&l.walker, item); ok {
			*f.held, l.calendar = append(*f.held, placed.entry), append(l.calendar, placed)
		}
	}
	return len(*f.held) > 0
}

func readCalendarEntry(w *walker, item value) (placedEntry, bool) {
	var written calendar.Written
	placed, faults := placedEntry{item: item, keys: map[string]value{}}, len(w.problems)
	texts := map[string]*string{"from": &written.From, "until": &written.Until, "load": &written.Load, "note": &written.Note}
	for _, field := range w.fields(item) {
		placed.keys[field.key] = field
		switch text, isText := texts[field.key]; {
		case isText:
			readInto(w, field, text, parseOneLine)
		case field.key == "days":
			if written.Days = strings.Join(readList(w, field, parseName), ", "); written.Days == "" && len(w.problems) == faults {
				w.refuse(field, errors.New("no day is given"))
			}
		case field.key == "nodes":
			readInto(w, field, &written.Nodes, parseReplicas)
		case field.key == "atMost":
			readInto(w, field, &written.AtMost, parseReplicas)
		case isNull(field.node):
			w.refuse(field, errors.New("unknown key; between { and }, put quotes around a value that has a comma"))
		default:
			w.refuseKey(field, nearestCalendarKey(field.key))
		}
	}
	if len(w.problems) > faults {
		return placed, false
	}
	var err error
	if placed.entry, err = written.Parse(); err != nil {
		placed.refuse(w, err)
	}
	return placed, err == nil
}

// parseOneLine joins the lines of a text that was folded over several.
func parseOneLine(text string) (string, error) {
	return parseName(strings.Join(strings.Fields(text), " "))
}

func nearestCalendarKey(key string) string {
	if meant, ok := map[string]string{"start": "from", "end": "until", "to": "until", "replicas": "nodes", "size": "nodes"}[fold(key)]; ok {
		return meant
	}
	return nearest(key, calendarKeys())
}

func (p *placedEntry) refuse(w *walker, err error) {
	if inKey, ok := errors.AsType[*calendar.KeyError](err); ok {
		w.refuse(p.keys[inKey.Key], inKey.Err)
		return
	}
	w.refuse(p.item, err)
}

// layerCalendar is the calendar of one layer of a file. zone is nil if the layer sets none.
type layerCalendar struct {
	isDefaults bool
	zone       *time.Location
	entries    []placedEntry
}

// checkCalendars checks each entry in every zone that it will be read in.
func (d *fileDecoder) checkCalendars() {
	defaultZone, fleetZones := time.UTC, []*time.Location{}
	for _, c := range d.calendars {
		if c.zone != nil && c.isDefaults {
			defaultZone = c.zone
		} else if c.zone != nil {
			fleetZones = append(fleetZones, c.zone)
		}
	}
	for _, c := range d.calendars {
		zones := []*time.Location{defaultZone}
		if c.isDefaults {
			zones = append(zones, fleetZones...)
		} else if c.zone != nil {
			zones[0] = c.zone
		}
		for _, placed := range c.entries {
			for _, zone := range zones {
				if err := placed.entry.Check(zone); err != nil {
					placed.refuse(&d.walker, err)
					break
				}
			}
		}
	}
}

func (f calendarField) inherit(lower field) {
	*f.held = slices.Concat(*f.held, *lower.(calendarField).held)
}

// show counts the steps of a schedule, which may be dozens, and lists every other entry.
func (f calendarField) show() (string, bool) {
	const mostListed = 5
	isPlainStep := func(e calendar.Entry) bool { return e.IsStep() && e.Note == "" }
	listed := slices.DeleteFunc(slices.Clone(*f.held), isPlainStep)
	var parts []string
	if steps := len(*f.held) - len(listed); steps > mostListed {
		parts = append(parts, fmt.Sprintf("%d weekly entries", steps))
	} else {
		listed = *f.held
	}
	for _, e := range listed {
		parts = append(parts, e.String())
	}
	return strings.Join(parts, "; "), len(parts) > 0
}

func (f calendarField) toSpec()   { *f.inSpec = *f.held }
func (f calendarField) fromSpec() { *f.held = *f.inSpec }
