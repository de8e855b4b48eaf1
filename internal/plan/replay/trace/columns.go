package trace

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	timeHeading = regexp.MustCompile(`(?i)time|date|epoch|^ts$`)
	timeOfDay   = regexp.MustCompile(`(?i)^\d\d?:\d\d(:\d\d)?( ?[ap]m)?$`)
)

// layout says which columns hold what. clock is -1 unless the time of day has a column of its own.
type layout struct{ time, clock, value, width int }

func (l layout) row(line int, fields []string) row {
	return row{line, strings.TrimSpace(field(fields, l.time) + " " + field(fields, l.clock)), field(fields, l.value)}
}

// field is empty where a row has no such column.
func field(fields []string, i int) string {
	if i >= 0 && i < len(fields) {
		return fields[i]
	}
	return ""
}

func chooseColumns(header, first []string, column string) (layout, error) {
	l := layout{clock: slices.IndexFunc(first, timeOfDay.MatchString), width: len(first)}
	l.time = max(slices.IndexFunc(first, looksLikeTime), 0)
	for i, heading := range header { // A large value looks like Unix time too.
		if i < len(first) && timeHeading.MatchString(heading) && looksLikeTime(first[i]) {
			l.time = i
			break
		}
	}

	var (
		candidates []int
		names      []string
	)
	for i := range max(len(header), len(first)) {
		heading, isText := "", i < len(first) && hasWords(first[i:i+1])
		if i < len(header) {
			heading = header[i]
		}
		unnamed := header != nil && heading == "" && i < len(header) // As is the index that pandas writes.
		if i == l.time || i == l.clock || unnamed || header == nil && first[i] == "" {
			continue
		}
		if strings.EqualFold(heading, cmp.Or(strings.TrimSpace(column), "value")) {
			if slices.ContainsFunc(header[i+1:], func(other string) bool { return strings.EqualFold(other, heading) }) {
				return l, fmt.Errorf("several columns are named %s; %s", quoted(heading), sumThem)
			}
			l.value = i
			return l, nil
		}
		if !isText || max(len(header), len(first)) == 2 {
			candidates, names = append(candidates, i), append(names, quoted(heading))
		}
	}
	switch {
	case column != "":
		return l, fmt.Errorf("no column is named %s; there are %s", quoted(column), strings.Join(names, ", "))
	case len(candidates) == 0:
		return l, errors.New("there is a time, and no column of numbers beside it")
	case len(candidates) > 1 && len(header) < len(first):
		return l, errors.New("there are several numbers in a row, and no heading for each; a number with a comma in it needs quotes")
	case len(candidates) > 1:
		return l, fmt.Errorf("there are several columns of numbers (%s); choose one with --column, or export the fleet's sum", strings.Join(names, ", "))
	}
	l.value = candidates[0]
	return l, nil
}

// labels returns the other columns.
func (l layout) labels(header []string) (labels []*label) {
	for i := range max(len(header), l.width) {
		if i != l.time && i != l.clock && i != l.value {
			labels = append(labels, &label{index: i, heading: field(header, i), groups: map[string]uint16{}})
		}
	}
	return labels
}
