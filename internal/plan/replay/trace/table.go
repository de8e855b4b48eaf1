package trace

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// mostTitleRows is how far down the first row of data may be.
const mostTitleRows = 20

// table is a file's times and values, still as text, and its other columns.
type table struct {
	separator rune
	rows      []row
	sides     []sideColumn
}

type row struct {
	line        int
	time, value string
}

func readTable(text, column string) (table, error) {
	// A comma comes last, since it also stands in numbers and dates.
	for _, separator := range "\t;|," {
		r := newRecords(text, separator)
		if header, first, ok := r.skipTitles(); ok {
			l, err := chooseColumns(header, first, column)
			if err != nil {
				return table{}, fmt.Errorf("line %d: %w", r.line, err)
			}
			t := table{separator: separator}
			err = t.readRows(r, l, header, first)
			return t, err
		}
	}
	return table{}, fmt.Errorf("none of the first %d rows has a time and a value, as in 2026-03-02T17:00:00Z,4610; "+
		"a time is ISO 8601, a date and a time of day, or Unix time", mostTitleRows)
}

// records reads the rows of a file that are not empty.
type records struct {
	csv  *csv.Reader
	line int
}

func newRecords(text string, separator rune) *records {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.Comment, r.FieldsPerRecord, r.TrimLeadingSpace = separator, '#', -1, separator != '\t'
	return &records{csv: r}
}

// next returns a row's fields, trimmed, and without the empty ones at its end.
func (r *records) next() ([]string, error) {
	for {
		fields, err := r.csv.Read()
		if parse := (*csv.ParseError)(nil); errors.As(err, &parse) {
			return nil, fmt.Errorf("line %d: %w", parse.StartLine, parse.Err)
		} else if err != nil {
			return nil, err
		}
		r.line, _ = r.csv.FieldPos(0)
		for i := range fields {
			fields[i] = strings.TrimSpace(fields[i])
		}
		for len(fields) > 0 && fields[len(fields)-1] == "" {
			fields = fields[:len(fields)-1]
		}
		if len(fields) > 0 {
			return fields, nil
		}
	}
}

// skipTitles reads as far as the first row of data, and returns it with the header, if there is one.
func (r *records) skipTitles() (header, first []string, ok bool) {
	for range mostTitleRows {
		fields, err := r.next()
		if err != nil {
			continue
		}
		hasTime := slices.ContainsFunc(fields, looksLikeTime)
		switch {
		case header != nil && slices.ContainsFunc(header, timeHeading.MatchString) && isUnits(fields):
		case hasTime && max(len(fields), len(header)) > 1 && (header != nil || slices.ContainsFunc(fields, startsAsNumber) && !hasWords(fields)):
			return header, fields, true
		case header != nil && len(fields) == len(header) && startsAsNumber(fields[len(fields)-1]):
			return header, fields, true // It is data with a bad time, which is not to be skipped in silence.
		case len(fields) > 1 && !hasTime && hasWords(fields) && len(fields) >= len(header):
			header = fields
		case len(fields) > 1 && !hasWords(fields):
			return header, fields, true
		}
	}
	return nil, nil, false
}

// isUnits reports a row under the header such as ",cells" or "(UTC),(count)".
func isUnits(fields []string) bool {
	return !slices.ContainsFunc(fields, func(f string) bool { return startsAsNumber(f) || looksLikeTime(f) }) &&
		(fields[0] == "" || strings.ContainsAny(fields[0][:1], "([-") || strings.EqualFold(fields[0], "UTC"))
}

// isSummary reports a row that a spreadsheet's user put under the data.
func isSummary(fields []string) bool {
	return slices.Contains([]string{"total", "grand total", "sum", "average", "mean", "max", "min"}, strings.ToLower(strings.TrimSuffix(fields[0], ":")))
}

// hasWords reports whether any field is text, and not a time, a number or a gap.
func hasWords(fields []string) bool {
	return slices.ContainsFunc(fields, func(f string) bool { return !startsAsNumber(f) && !looksLikeTime(f) && !isGap(f) })
}

// readRows reads to the end of the file. fields is the first row of data.
func (t *table) readRows(r *records, l layout, header, fields []string) error {
	width := max(len(header), l.width)
	for i := range width {
		if i != l.time && i != l.clock && i != l.value {
			t.sides = append(t.sides, sideColumn{heading: field(header, i), number: i + 1})
		}
	}
	for {
		switch {
		case len(fields) > width:
			return fmt.Errorf("line %d: it has %d fields where %d are expected; a number with a comma in it needs quotes", r.line, len(fields), width)
		case !slices.Equal(fields, header) && !isSummary(fields): // Files that were joined repeat the header.
			for i, side := range t.sides {
				t.sides[i].fields = append(side.fields, field(fields, side.number-1))
			}
			t.rows = append(t.rows, l.row(r.line, fields))
		}
		var err error
		if fields, err = r.next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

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
		if timeHeading.MatchString(heading) && looksLikeTime(field(first, i)) {
			l.time = i
			break
		}
	}

	var names []string // Of the columns that could be demand.
	for i := range max(len(header), len(first)) {
		heading := field(header, i)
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
		isText := hasWords([]string{field(first, i)})
		if !isText || max(len(header), len(first)) == 2 {
			l.value, names = i, append(names, quoted(heading))
		}
	}
	switch {
	case column != "":
		return l, fmt.Errorf("no column is named %s; there are %s", quoted(column), strings.Join(names, ", "))
	case len(names) == 0:
		return l, errors.New("there is a time, and no column of numbers beside it")
	case len(names) > 1 && len(header) < len(first):
		return l, errors.New("there are several numbers in a row, and no heading for each; a number with a comma in it needs quotes")
	case len(names) > 1:
		return l, fmt.Errorf("there are several columns of numbers (%s); choose one with --column, or export the fleet's sum", strings.Join(names, ", "))
	}
	return l, nil
}
