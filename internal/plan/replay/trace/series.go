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

// oneSeries returns each point of the rows once, in order of time.
func (t *table) oneSeries() ([]Point, error) {
	rows := t.rows
	numberRuns(rows)
	slices.SortStableFunc(rows, func(a, b *row) int { return a.Time.Compare(b.Time) })
	for column := range t.width {
		if column == t.time || column == t.clock || column == t.value {
			continue
		}
		of := func(r *row) string { return field(r.fields, column) }
		if i := partsSeries(rows, field(t.header, column), of); i > 0 {
			return nil, fmt.Errorf("line %d: the trace holds several series: column %d is %s here and %s on line %d; %s",
				rows[i].line, column+1, quoted(of(rows[i])), quoted(of(rows[i-1])), rows[i-1].line, sumThem)
		}
	}
	rows = slices.CompactFunc(rows, func(a, b *row) bool { return a.Time.Equal(b.Time) && a.Value == b.Value })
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
	if i := takingTurns(rows, func(r *row) int { return r.run }); i > 0 {
		return nil, fmt.Errorf("line %d: the trace holds several series: its times start again, and this row falls after line %d; %s", rows[i].line, rows[i-1].line, sumThem)
	}
	return points, nil
}

func numberRuns(rows []*row) {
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

// partsSeries returns the index of a row that a column shows to be of another series than the row before, or 0.
// A column of numbers is another measurement, and one with empty fields has notes.
func partsSeries(rows []*row, heading string, of func(*row) string) int {
	isName := nameHeading.MatchString(heading)
	isText := !slices.ContainsFunc(rows, func(r *row) bool { return isGap(of(r)) || startsAsNumber(of(r)) && !isAddress(of(r)) })
	for i := 1; i < len(rows); i++ {
		differs := of(rows[i]) != of(rows[i-1]) && of(rows[i]) != "" && of(rows[i-1]) != ""
		if differs && (isName || isText && rows[i].Time.Equal(rows[i-1].Time)) {
			return i
		}
	}
	if isText || idHeading.MatchString(heading) {
		return takingTurns(rows, of)
	}
	return 0
}

var isAddress = regexp.MustCompile(`^\d+\.\d+\.\d+\.\d+`).MatchString

// takingTurns returns the index of the first change of label, if a few labels keep taking turns; otherwise 0. That is
// at nearly every row, or often in rows that are unevenly spaced. A state or a weekday beside one series does neither.
func takingTurns[L comparable](rows []*row, label func(*row) L) (first int) {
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
