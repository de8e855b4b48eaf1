// Package trace reads demand over time from a CSV file, as Grafana, Prometheus
// or a spreadsheet writes it. Where a file could mean two things it is refused,
// with the line and the way to settle it.
package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/input"
)

const (
	// maxBytes and mostRows each hold three years of rows, one a minute.
	maxBytes, mostRows = 64 << 20, 2_000_000
	// longestLine keeps a line of separators from costing a field each.
	longestLine = 64 << 10
)

// Point is the demand at a time.
type Point struct {
	Time  time.Time
	Value float64
}

// Options settle what a file leaves open. The zero value guesses nothing.
type Options struct {
	// Column names the column of demand, where the header has several.
	Column string
	// Zone is that of times that carry none. The default is UTC.
	Zone      *time.Location
	Decimal   DecimalMark
	DateOrder calendar.DateOrder
}

// Read returns a trace's points in order of time. A row with no value is a gap, and gives no point.
func Read(r io.Reader, opts Options) ([]Point, error) {
	text, err := readText(r)
	if err != nil {
		return nil, err
	}
	t, err := readTable(text, opts.Column)
	if err != nil {
		return nil, err
	}
	if err := readTimes(t.rows, opts.DateOrder, cmp.Or(opts.Zone, time.UTC)); err != nil {
		return nil, err
	}
	t.rows = slices.DeleteFunc(t.rows, func(r *row) bool { return isGap(r.valueText) })
	if opts.Decimal == "" {
		if opts.Decimal, err = decimalMark(t.rows, t.csv.Comma); err != nil {
			return nil, err
		}
	}
	for _, r := range t.rows {
		if r.Value, err = parseValue(r.valueText, opts.Decimal); err != nil {
			return nil, fmt.Errorf("line %d: %w", r.line, err)
		}
	}
	return t.oneSeries()
}

// readText returns a file's text with "\n" for each line's end, if it is within the limits.
func readText(r io.Reader) (string, error) {
	text, err := input.ReadText(r, maxBytes)
	if errors.Is(err, input.ErrTooLarge) {
		return "", fmt.Errorf("the trace is over the limit of %d MiB; export a shorter time, or one row a minute", maxBytes>>20)
	} else if err != nil {
		return "", err
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	number, rows := 0, -1 // One is the header.
	for line := range strings.SplitSeq(text, "\n") {
		if number++; len(line) > longestLine {
			return "", fmt.Errorf("line %d: it is over the limit of %d KiB; a trace is a CSV file of timestamp,value rows", number, longestLine>>10)
		}
		if rows += min(len(line), 1); rows > mostRows {
			return "", fmt.Errorf("the trace is over the limit of %d rows; export one row a minute", mostRows)
		}
	}
	return text, nil
}

// quoted shows a field in a message, cut short if need be.
func quoted(field string) string { return fmt.Sprintf("%.60q", field) }

var (
	// A number has a decimal point or a decimal comma, and may group its thousands with the other.
	withPoint = regexp.MustCompile(`^\+?(\d*|[1-9]\d{0,2}(,\d\d\d)+|[1-9]\d{0,2}([ \x{a0}\x{202f}'’]\d\d\d)+)(\.\d*)?([eE][+-]?\d+)?$`)
	withComma = regexp.MustCompile(`^\+?(\d*|[1-9]\d{0,2}(\.\d\d\d)+|[1-9]\d{0,2}([ \x{a0}\x{202f}'’]\d\d\d)+)(,\d*)?([eE][+-]?\d+)?$`)
)

// DecimalMark settles a number such as 1.250 or 1,250.
type DecimalMark string

// The marks.
const (
	DecimalPoint DecimalMark = "."
	DecimalComma DecimalMark = ","
)

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *DecimalMark) UnmarshalText(text []byte) error {
	if *d = DecimalMark(text); *d != "" && *d != DecimalPoint && *d != DecimalComma {
		return fmt.Errorf("must be . or , and not %q", text)
	}
	return nil
}

func startsAsNumber(field string) bool {
	field = strings.TrimLeft(field, "+-.,")
	return field != "" && field[0] >= '0' && field[0] <= '9'
}

// isGap reports the ways that tools write "no value".
func isGap(field string) bool {
	return slices.Contains([]string{"", "nan", "null", "undefined", "none", "na", "n/a", "#n/a", "-"}, strings.ToLower(field))
}

func parseValue(field string, decimal DecimalMark) (float64, error) {
	shape := withPoint
	if decimal == DecimalComma {
		shape = withComma
	}
	digits := func(r rune) rune {
		if DecimalMark(r) == decimal {
			return '.'
		} else if strings.ContainsRune("0123456789eE+-", r) {
			return r
		}
		return -1
	}
	if strings.HasPrefix(field, "-") {
		return 0, fmt.Errorf("%s is negative, and demand is a count of cells", quoted(field))
	}
	value, err := strconv.ParseFloat(strings.Map(digits, field), 64)
	if err != nil || !shape.MatchString(field) {
		return 0, fmt.Errorf("%s is not a plain number with %q as its decimal mark; export values without units (in Grafana, turn off Formatted data)", quoted(field), decimal)
	}
	return value, nil
}

// decimalMark tells 1,234 from 1.234 by any row that can be read only one way.
func decimalMark(rows []*row, separator rune) (DecimalMark, error) {
	var open *row
	for _, r := range rows {
		if !strings.ContainsAny(r.valueText, ".,") {
			continue
		}
		switch point, comma := withPoint.MatchString(r.valueText), withComma.MatchString(r.valueText); {
		case point && !comma:
			return DecimalPoint, nil
		case comma && !point:
			return DecimalComma, nil
		case point && open == nil:
			open = r
		}
	}
	if open != nil && separator != ',' { // Programs that write decimal commas do not separate with commas.
		return "", fmt.Errorf("line %d: %s could be thousands or a decimal; give --decimal . or --decimal ,", open.line, quoted(open.valueText))
	}
	return DecimalPoint, nil
}
