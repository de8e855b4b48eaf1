// Package trace reads demand over time from a CSV file, as Grafana, Prometheus
// or a spreadsheet writes it. Where a file could mean two things it is refused,
// with the line and the way to settle it.
package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io"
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
	times, err := readTimes(t.rows, opts.DateOrder, cmp.Or(opts.Zone, time.UTC))
	if err != nil {
		return nil, err
	}
	readValue, err := valueReader(t.rows, opts.Decimal, t.separator)
	if err != nil {
		return nil, err
	}

	rows := make([]reading, 0, len(t.rows))
	for i, row := range t.rows {
		if isGap(row.value) {
			continue
		}
		value, err := readValue(row.value)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", row.line, err)
		}
		rows = append(rows, reading{Point: Point{times[i], value}, line: row.line, index: i})
	}
	return oneSeries(rows, t.sides)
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
