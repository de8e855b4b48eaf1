package calendar

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// When says when an entry is in force, as in "Mon-Fri 08:30 to 19:00".
func (e *Entry) When() string {
	switch {
	case e.Weekly() && e.length() == Midnight:
		return e.Days.String()
	case e.Weekly() && e.End < e.Start:
		return fmt.Sprintf("%s %s to %s the next day", e.Days, e.Start, e.End)
	case e.Weekly():
		return fmt.Sprintf("%s %s to %s", e.Days, e.Start, e.End)
	case e.From.IsZero():
		return "until " + e.Until.String()
	case e.Until.IsZero():
		return "from " + e.From.String()
	}
	return fmt.Sprintf("from %s until %s", e.From, e.Until)
}

// Floor says what an entry asks for, as in "7 nodes", "3 times the usual load" or "at most 4 nodes".
func (e *Entry) Floor() string {
	switch {
	case e.Load > 0:
		return strconv.FormatFloat(e.Load, 'f', -1, 64) + " times the usual load"
	case e.IsCeiling():
		return "at most " + nodes(e.AtMost)
	}
	return nodes(e.Nodes)
}

func nodes(count int) string {
	if count == 1 {
		return "1 node"
	}
	return fmt.Sprintf("%d nodes", count)
}

// Aside is the entry's note as it follows other words, as in " (launch)". It is empty if there is no note.
func (e *Entry) Aside() string {
	if e.Note == "" {
		return ""
	}
	return " (" + e.Note + ")"
}

func (e *Entry) String() string { return e.Floor() + " " + e.When() + e.Aside() }

// Format gives a time as people in a zone would say it, as in "Fri 8 Jan 16:00 CET".
func Format(t time.Time, zone *time.Location) string {
	return t.In(zone).Format("Mon 2 Jan 15:04 MST")
}

// YAML gives weekly floors in nodes as the configuration takes them, one to a line.
func YAML(steps []Entry) []string {
	lines := make([]string, len(steps))
	for i, e := range steps {
		days, hours := e.Days.String(), ""
		if strings.Contains(days, ",") {
			days = strconv.Quote(days)
		}
		if e.length() < Midnight {
			hours = fmt.Sprintf(" from: %q, until: %q,", e.Start, e.End)
		}
		lines[i] = fmt.Sprintf("- {days: %s,%s nodes: %d}", days, hours, e.Nodes)
	}
	return lines
}
