package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/words"
)

// weekTable lays a schedule out with a row for each run of like days, as in "Mon to Fri: 3 until 08:30, 9 until 19:00, then 3".
func weekTable(week calendar.Week, zone string) document.Table {
	name := func(day int) string { return time.Weekday((day + 1) % 7).String()[:3] }
	table := document.Table{Columns: []string{"Days", "Nodes, at least (" + zone + " time)"}}
	for first, last := 0, 0; first < 7; first = last + 1 {
		days, floors := name(first), floorsOfDay(week, first)
		for last = first; last < 6 && floorsOfDay(week, last+1) == floors; last++ {
			days = name(first) + " to " + name(last+1)
		}
		table.Add(days, floors)
	}
	return table
}

// floorsOfDay is of the day that is some days after Monday.
func floorsOfDay(week calendar.Week, day int) string {
	floor := func(size int) string { return cmp.Or(onlyIf(size == 0, "no floor"), words.Number(size)) }
	size := week.SizeAt(calendar.Clock(day) * calendar.Midnight)
	var parts []string
	for _, step := range week.Day(day) {
		if step.At > 0 {
			parts, size = append(parts, fmt.Sprintf("%s until %s", floor(size), step.At)), step.Size
		}
	}
	if len(parts) == 0 {
		return floor(size) + " all day"
	}
	return strings.Join(parts, ", ") + ", then " + floor(size)
}

// Calendar shows every entry that has not ended, however far ahead. Dates are in now's zone, and weekly hours in their own.
func Calendar(c calendar.Calendar, now time.Time) []document.Block {
	table := document.Table{Columns: []string{"Size", "From", "Until", "Note"}}
	row := func(e *calendar.Entry, from, until string) {
		table.Add(onlyIf(!e.IsCeiling(), "at least ")+e.Floor(), from, until, e.Note)
	}
	date := func(t time.Time, otherwise string) string {
		if !t.After(now) {
			return otherwise
		}
		return t.In(now.Location()).Format(withYear)
	}
	endOfTime := now.AddDate(10_000, 0, 0)
	for _, span := range c.Only(func(e *calendar.Entry) bool { return !e.Weekly() }).AllSpans(now, endOfTime) {
		row(span.Entry, date(span.From, "now"), date(span.Until, "no end"))
	}

	// An autoscaler's entries may be in another zone than the calendar's, so each zone has its own week.
	zoneOf := func(e *calendar.Entry) string { return cmp.Or(e.Zone.Location(), c.Location()).String() }
	var zones []string
	for i := range c.Entries {
		e := &c.Entries[i]
		if e.IsStep() && !slices.Contains(zones, zoneOf(e)) {
			zones = append(zones, zoneOf(e))
		}
		if e.Weekly() && (!e.IsStep() || e.Note != "") {
			row(e, fmt.Sprintf("every %s, %s", e.Days, e.Start), e.End.String()+onlyIf(e.End <= e.Start, " the next day")+", "+zoneOf(e)+" time")
		}
	}
	blocks := []document.Block{table}
	for _, zone := range zones {
		week := c.Only(func(e *calendar.Entry) bool { return zoneOf(e) == zone }).Week()
		blocks = append(blocks, document.Heading("Every week, in "+zone+" time"), weekTable(week, zone))
	}
	return blocks
}
