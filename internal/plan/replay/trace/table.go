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
	"time"
)

// mostTitleRows is how far down the first row of data may be.
const mostTitleRows = 20

// table is a file, as far as it has been read.
type table struct {
	csv  *csv.Reader
	line int
	// header is nil if the file has none.
	header []string
	// These say which columns hold what. clock is -1 unless the time of day has a column of its own.
	time, clock, value, width int
	rows                      []*row
}

// row is a row of data. Its Point is set once the whole file has shown how to read it.
type row struct {
	line                int
	fields              []string
	timeText, valueText string
	Point
	// repeat is how much later Time may be, if it is in the hour that a zone's clocks repeat.
	repeat time.Duration
	// run counts the times that the file has started its times again before this row.
	run int
}

func readTable(text, column string) (*table, error) {
	// A comma comes last, since it also stands in numbers and dates.
	for _, separator := range "\t;|," {
		r := csv.NewReader(strings.NewReader(text))
		r.Comma, r.Comment, r.FieldsPerRecord, r.TrimLeadingSpace = separator, '#', -1, separator != '\t'
		t := &table{csv: r}
		if first := t.skipTitles(); first != nil {
			if err := t.chooseColumns(first, column); err != nil {
				return nil, fmt.Errorf("line %d: %w", t.line, err)
			}
			return t, t.readRows(first)
		}
	}
	return nil, fmt.Errorf("none of the first %d rows has a time and a value, as in 2026-03-02T17:00:00Z,4610; "+
		"a time is ISO 8601, a date and a time of day, or Unix time", mostTitleRows)
}

// next returns the next row that is not empty. Its fields are trimmed, and lack the empty ones at its end.
func (t *table) next() ([]string, error) {
	for {
		fields, err := t.csv.Read()
		if parse, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("line %d: %w", parse.StartLine, parse.Err)
		} else if err != nil {
			return nil, err
		}
		t.line, _ = t.csv.FieldPos(0)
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

// skipTitles reads as far as the first row of data, which it returns, and notes any header.
func (t *table) skipTitles() []string {
	for range mostTitleRows {
		fields, err := t.next()
		if err != nil {
			continue
		}
		header, hasTime := t.header, slices.ContainsFunc(fields, looksLikeTime)
		switch {
		case slices.ContainsFunc(header, timeHeading.MatchString) && isUnits(fields):
		case hasTime && header != nil, len(fields) > 1 && !hasWords(fields):
			return fields
		case len(fields) == len(header) && startsAsNumber(fields[len(fields)-1]):
			return fields // It is data with a bad time, which is not to be skipped in silence.
		case len(fields) > 1 && !hasTime && len(fields) >= len(header):
			t.header = fields
		}
	}
	return nil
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
func (t *table) readRows(fields []string) (err error) {
	for ; err == nil; fields, err = t.next() {
		switch {
		case len(fields) > t.width:
			return fmt.Errorf("line %d: it has %d fields where %d are expected; a number with a comma in it needs quotes", t.line, len(fields), t.width)
		case !slices.Equal(fields, t.header) && !isSummary(fields): // Files that were joined repeat the header.
			timeText := strings.TrimSpace(field(fields, t.time) + " " + field(fields, t.clock))
			t.rows = append(t.rows, &row{line: t.line, fields: fields, timeText: timeText, valueText: field(fields, t.value)})
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

var (
	timeHeading = regexp.MustCompile(`(?i)time|date|epoch|^ts$`)
	timeOfDay   = regexp.MustCompile(`(?i)^\d\d?:\d\d(:\d\d)?( ?[ap]m)?$`)
)

// field is empty where a row has no such column.
func field(fields []string, i int) string {
	if i >= 0 && i < len(fields) {
		return fields[i]
	}
	return ""
}

func (t *table) chooseColumns(first []string, column string) error {
	header := t.header
	t.width, t.clock = max(len(header), len(first)), slices.IndexFunc(first, timeOfDay.MatchString)
	t.time = max(slices.IndexFunc(first, looksLikeTime), 0)
	for i, heading := range header { // A large value looks like Unix time too.
		if timeHeading.MatchString(heading) && looksLikeTime(field(first, i)) {
			t.time = i
			break
		}
	}

	var names []string // Of the columns that could be demand.
	for i := range t.width {
		heading := field(header, i)
		unnamed := heading == "" && i < len(header) // As is the index that pandas writes.
		if i == t.time || i == t.clock || unnamed || header == nil && first[i] == "" {
			continue
		}
		if strings.EqualFold(heading, cmp.Or(strings.TrimSpace(column), "value")) {
			if slices.ContainsFunc(header[i+1:], func(other string) bool { return strings.EqualFold(other, heading) }) {
				return fmt.Errorf("several columns are named %s; %s", quoted(heading), sumThem)
			}
			t.value = i
			return nil
		}
		isText := hasWords([]string{field(first, i)})
		if !isText || t.width == 2 {
			t.value, names = i, append(names, quoted(heading))
		}
	}
	switch {
	case column != "":
		return fmt.Errorf("no column is named %s; there are %s", quoted(column), strings.Join(names, ", "))
	case len(names) == 0:
		return errors.New("there is a time, and no column of numbers beside it")
	case len(names) > 1 && len(header) < len(first):
		return errors.New("there are several numbers in a row, and no heading for each; a number with a comma in it needs quotes")
	case len(names) > 1:
		return fmt.Errorf("there are several columns of numbers (%s); choose one with --column, or export the fleet's sum", strings.Join(names, ", "))
	}
	return nil
}
