package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
)

// Week lays a schedule out with a row for each day.
func Week(week calendar.Week, zone string) document.Table {
	table := document.Table{Columns: []document.Column{{Name: "Day"}, {Name: "Nodes at 00:00", Numeric: true}, {Name: "Steps (" + zone + ")"}}}
	for day := range 7 {
		var steps []string
		for _, s := range week.Day(day) {
			if s.At > 0 {
				steps = append(steps, fmt.Sprintf("%d at %s", s.Size, s.At))
			}
		}
		if steps == nil {
			steps = []string{"none"}
		}
		table.Rows = append(table.Rows, []document.Phrase{
			{Text: time.Weekday((day + 1) % 7).String()[:3]}, {Text: fmt.Sprint(week.SizeAt(calendar.Clock(day) * calendar.Midnight))}, {Text: strings.Join(steps, ", ")},
		})
	}
	return table
}

// ComingWeek shows a calendar's weekly floors in nodes as a week, and lists every other floor, or one with a note, of the next seven days.
func ComingWeek(c calendar.Calendar, now time.Time) (blocks []document.Block) {
	table := document.Table{Columns: []document.Column{{Name: "From"}, {Name: "Until"}, {Name: "At least"}, {Name: "Note"}}}
	moment := func(t time.Time, open string) document.Phrase {
		if !t.After(now) {
			return document.Words(open)
		}
		return document.Words(calendar.Format(t, now.Location()))
	}
	for _, span := range c.Only(func(e *calendar.Entry) bool { return !e.IsStep() || e.Note != "" }).Spans(now, now.AddDate(0, 0, 7)) {
		table.Rows = append(table.Rows, []document.Phrase{moment(span.From, "now"), moment(span.Until, "no end"), {Text: span.Entry.Floor()}, {Text: span.Entry.Note}})
	}
	if len(table.Rows) > 0 {
		blocks = append(blocks, table)
	}
	if week := c.Week(); week != nil {
		blocks = append(blocks, document.Heading("Every week, at least"), Week(week, c.Location().String()))
	}
	return blocks
}
