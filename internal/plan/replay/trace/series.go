package trace

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"
)

// A file may hold a series for each node, whose rows would pass for the whole fleet's demand.
// It is refused if it repeats a time with another value, or has a label that varies.

const sumThem = "export one series, summed over the fleet"

var (
	// nameHeading is a column that names what was measured, so that any change in it starts another series.
	nameHeading = regexp.MustCompile(`(?i)^(pod|node|instance|host|server|machine|shard|series|metric|name|fleet|workerapp|namespace)$`)
	idHeading   = regexp.MustCompile(`(?i)(^|[ _])id$`)
)

// sideColumn is a column other than the time and the value, with a field for each row of the table.
type sideColumn struct {
	heading string
	number  int
	fields  []string
}

// reading is a row with a value.
type reading struct {
	Point
	// line is its place in the file, and index in the table's rows.
	line, index int
	// run counts the times that the file has started its times again before this row.
	run int
}

// oneSeries takes rows in the order of the file, and returns each of their points once, in order of time.
func oneSeries(rows []reading, sides []sideColumn) ([]Point, error) {
	numberRuns(rows)
	slices.SortStableFunc(rows, func(a, b reading) int { return a.Time.Compare(b.Time) })
	for _, side := range sides {
		if i := side.partsSeries(rows); i > 0 {
			return nil, fmt.Errorf("line %d: the trace holds several series: column %d is %s here and %s on line %d; %s",
				rows[i].line, side.number, quoted(side.fields[rows[i].index]), quoted(side.fields[rows[i-1].index]), rows[i-1].line, sumThem)
		}
	}
	rows = slices.CompactFunc(rows, func(a, b reading) bool { return a.Time.Equal(b.Time) && a.Value == b.Value })
	if len(rows) < 2 {
		return nil, errors.New("the trace has fewer than two rows with a time and a value")
	}
	points := make([]Point, len(rows))
	for i, row := range rows {
		if points[i] = row.Point; i > 0 && row.Time.Equal(rows[i-1].Time) {
			return nil, fmt.Errorf("line %d: %s has another value on line %d; %s, and give --timezone if its times are local",
				row.line, row.Time.Format(time.RFC3339), rows[i-1].line, sumThem)
		}
	}
	if i := takingTurns(rows, func(r reading) int { return r.run }); i > 0 {
		return nil, fmt.Errorf("line %d: the trace holds several series: its times start again, and this row falls after line %d; %s", rows[i].line, rows[i-1].line, sumThem)
	}
	return points, nil
}

func numberRuns(rows []reading) {
	var direction int // It is negative if the file has its newest rows first.
	for i := 1; i < len(rows); i++ {
		direction += rows[i].Time.Compare(rows[i-1].Time)
	}
	for i := 1; i < len(rows); i++ {
		if rows[i].run = rows[i-1].run; direction*rows[i].Time.Compare(rows[i-1].Time) < 0 {
			rows[i].run++
		}
	}
}

// partsSeries returns the index of a row that the column shows to be of another series than the row before, or 0.
// A column of numbers is another measurement, and one with empty fields has notes.
func (c sideColumn) partsSeries(rows []reading) int {
	of := func(r reading) string { return c.fields[r.index] }
	isName := nameHeading.MatchString(c.heading)
	isText := !slices.ContainsFunc(rows, func(r reading) bool { return isGap(of(r)) || startsAsNumber(of(r)) && !isAddress(of(r)) })
	for i := 1; i < len(rows); i++ {
		differs := of(rows[i]) != of(rows[i-1]) && of(rows[i]) != "" && of(rows[i-1]) != ""
		if differs && (isName || isText && rows[i].Time.Equal(rows[i-1].Time)) {
			return i
		}
	}
	if isText || idHeading.MatchString(c.heading) {
		return takingTurns(rows, of)
	}
	return 0
}

var isAddress = regexp.MustCompile(`^\d+\.\d+\.\d+\.\d+`).MatchString

// takingTurns returns the index of the first change of label, if a few labels keep taking turns; otherwise 0. That is
// at nearly every row, or often in rows that are unevenly spaced. A state or a weekday beside one series does neither.
func takingTurns[L comparable](rows []reading, label func(reading) L) (first int) {
	labels, turns, steps := map[L]bool{}, 0, map[time.Duration]int{}
	var evenSteps int
	for i := 1; i < len(rows); i++ {
		if labels[label(rows[i])] = true; label(rows[i]) != label(rows[i-1]) {
			turns, first = turns+1, cmp.Or(first, i)
		}
		step := rows[i].Time.Sub(rows[i-1].Time).Round(5 * time.Second)
		steps[step]++
		evenSteps = max(evenSteps, steps[step])
	}
	if turns == 0 || turns < 3*len(labels) {
		return 0
	}
	daily := rows[len(rows)-1].Time.Sub(rows[0].Time)/time.Duration(len(rows)-1) >= 23*time.Hour
	always, often, even := 10*turns >= 9*len(rows), 4*turns >= len(rows), 4*evenSteps >= 3*len(rows)
	if !daily && (always || often && !even) {
		return first
	}
	return 0
}
