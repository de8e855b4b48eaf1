package trace

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// A file may hold a series for each node, whose rows would pass for the whole fleet's demand.
// Headings cannot be relied on to show that, and a column that changes may be only a note or a
// weekday. So we group the rows in each way that could tell series apart, and look for groups
// that each keep a steady beat of their own, over the same time.

const (
	sumThem = "export one series, summed over the fleet"
	// mostGroups is more than a fleet has nodes. A column with more values is a measurement or an index.
	mostGroups = 10_000
	// calendarBeat is a day, less a change of clocks. What comes round that seldom is an hour's or a weekday's name.
	calendarBeat = 23 * time.Hour
)

// nameHeading is a column that names what was measured, so that any change in it starts another series.
var nameHeading = regexp.MustCompile(`(?i)^(pod|node|instance|host|server|machine|shard|series|metric|name|fleet|workerapp|namespace)$`)

// label is a column other than the time and the value.
type label struct {
	index   int
	heading string
	// values are its distinct values, groups has the place of each in values, and groupOfRow that of each row's.
	values     []string
	groups     map[string]uint16
	groupOfRow []uint16
}

// add takes the label's value from the next row of data.
func (l *label) add(fields []string) error {
	if len(l.values) > mostGroups {
		return nil
	}
	value := field(fields, l.index)
	group, seen := l.groups[value]
	if !seen {
		if first := field(l.values, 0); first != "" && value != "" && nameHeading.MatchString(l.heading) {
			return fmt.Errorf("%s is %s here and %s in the first row; %s", l.heading, quoted(value), quoted(first), sumThem)
		}
		group = uint16(len(l.values))
		l.values, l.groups[value] = append(l.values, value), group
	}
	l.groupOfRow = append(l.groupOfRow, group)
	return nil
}

// oneSeries refuses rows, which are in order of time, if the label tells series apart in them.
func (l *label) oneSeries(rows []reading) error {
	if len(l.values) < 2 || len(l.values) > mostGroups {
		return nil
	}
	_, err := strconv.ParseFloat(l.values[0], 64)
	group := func(i int) int { return int(l.groupOfRow[rows[i].index]) }
	numbered := err == nil
	a, b, found := sideBySide(rows, group, numbered)
	if !found && !numbered && !slices.Contains(l.values, "") {
		a, b, found = takingTurns(rows, group, len(l.values))
	}
	if found {
		return fmt.Errorf("line %d: the trace holds several series over the same time: column %d is %s here and %s on line %d; %s",
			rows[b].line, l.index+1, quoted(l.values[group(b)]), quoted(l.values[group(a)]), rows[a].line, sumThem)
	}
	return nil
}

// oneUnlabelledSeries refuses rows, which are in order of time and hold no time twice, if only their times show several series.
func oneUnlabelledSeries(rows []reading) error {
	a, b, found := sideBySide(rows, stretchOfFile(rows), false)
	if n := burstLength(rows); !found && n > 1 {
		a, b, found = sideBySide(rows, func(i int) int { return i % n }, true)
	}
	if found {
		return fmt.Errorf("line %d: the trace holds several series over the same time: this row and line %d each begin one, with rows at times of its own; %s",
			rows[b].line, rows[a].line, sumThem)
	}
	return nil
}

// stretchOfFile groups series that are written one after another. A stretch ends where the file's times start again.
func stretchOfFile(rows []reading) (group func(i int) int) {
	inFile := make([]int, len(rows))
	for i := range inFile {
		inFile[i] = i
	}
	slices.SortFunc(inFile, func(a, b int) int { return rows[a].line - rows[b].line })
	var rises int
	for i := 1; i < len(inFile); i++ {
		if inFile[i] > inFile[i-1] {
			rises++
		}
	}
	oldestFirst := 2*rises >= len(rows)
	stretch := make([]int, len(rows))
	for i := 1; i < len(inFile); i++ {
		if stretch[inFile[i]] = stretch[inFile[i-1]]; inFile[i] > inFile[i-1] != oldestFirst {
			stretch[inFile[i]]++
		}
	}
	return func(i int) int { return stretch[i] }
}

// burstLength is how many rows come between long pauses, as a row from each node does once they are sorted by time.
func burstLength(rows []reading) int {
	bursts := 1
	for i := 2; i < len(rows); i++ {
		if gapBefore(rows, i) > 3*gapBefore(rows, i-1) {
			bursts++
		}
	}
	return (len(rows) + bursts/2) / bursts
}

func gapBefore(rows []reading, i int) time.Duration { return rows[i].Time.Sub(rows[i-1].Time) }

// sideBySide returns the first rows of two groups that are series over the same time.
//
// Groups that are numbered may just count through one series, as a column of minutes
// does. They are series only if the rows, taken together, are unevenly spaced.
func sideBySide(rows []reading, group func(i int) int, numbered bool) (a, b int, found bool) {
	var (
		groups       [][]int
		distinctRows int
	)
	for i := range rows {
		g := group(i)
		if g > mostGroups {
			return 0, 0, false
		} else if g >= len(groups) {
			groups = append(groups, make([][]int, g+1-len(groups))...)
		}
		if last := len(groups[g]) - 1; last < 0 || !rows[groups[g][last]].Time.Equal(rows[i].Time) {
			groups[g] = append(groups[g], i)
			distinctRows++
		}
	}
	var (
		steadyRows    int
		shared        []int
		mostlySharing bool
	)
	for _, members := range groups {
		beats := steadyBeats(rows, members)
		if beats != nil {
			steadyRows += len(members)
		}
		count := len(slices.DeleteFunc(beats, func(b beat) bool { return !b.isShared(rows, group, numbered) }))
		if count >= 2 {
			shared = append(shared, members[0])
			mostlySharing = mostlySharing || 2*count > len(members)
		}
	}
	if len(shared) < 2 || !mostlySharing || 2*steadyRows <= distinctRows {
		return 0, 0, false
	}
	return shared[0], shared[1], true
}

// takingTurns is for series with no steady beat, or a very slow one. It returns two rows of different groups if
// a few groups keep taking turns in rows that are unevenly spaced. One series with a note beside it has an even step.
func takingTurns(rows []reading, group func(i int) int, groups int) (a, b int, found bool) {
	all, turns := make([]int, len(rows)), 0
	for i := 1; i < len(rows); i++ {
		if all[i] = i; group(i) != group(i-1) {
			turns, b = turns+1, cmp.Or(b, i)
		}
	}
	meanGap := rows[len(rows)-1].Time.Sub(rows[0].Time) / time.Duration(len(rows)-1)
	return b - 1, b, turns >= max(len(rows)/4, 3*groups) && meanGap < calendarBeat && steadyBeats(rows, all) == nil
}

// beat is two rows of a group that follow each other at its usual step.
type beat struct{ from, to int }

// steadyBeats returns a group's beats, or nil unless three in four of its steps are of about one length.
func steadyBeats(rows []reading, members []int) (beats []beat) {
	if len(members) < 3 {
		return nil
	}
	steps := make([]time.Duration, len(members)-1)
	for i := range steps {
		steps[i] = rows[members[i+1]].Time.Sub(rows[members[i]].Time)
	}
	usual := slices.Sorted(slices.Values(steps))[len(steps)/2]
	for i, step := range steps {
		if (step - usual).Abs() <= usual/4 {
			beats = append(beats, beat{members[i], members[i+1]})
		}
	}
	if 4*len(beats) < 3*len(steps) {
		return nil
	}
	return beats
}

// isShared reports whether another group has a row within the beat, in a way that one series would not.
func (b beat) isShared(rows []reading, group func(i int) int, numbered bool) bool {
	if group(b.to-1) == group(b.to) {
		return false
	}
	last, before := gapBefore(rows, b.to), gapBefore(rows, b.to-1)
	switch {
	case last == 0 || before == 0:
		return true
	case rows[b.to].Time.Sub(rows[b.from].Time) >= calendarBeat:
		return false
	}
	return !numbered || max(last, before) > 3*min(last, before)
}
