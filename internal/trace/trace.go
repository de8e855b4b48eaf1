// Package trace reads demand over time from a CSV file, as Grafana, Prometheus
// or a spreadsheet writes it. Where a file could mean two things it is refused,
// with the line and the way to settle it.
package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxBytes is the size of the largest trace: three years of rows, one a minute.
const maxBytes = 64 << 20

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
	DateOrder DateOrder
}

// Read returns a trace's points in order of time. A row with no value is a gap, and gives no point.
func Read(r io.Reader, opts Options) ([]Point, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxBytes {
		return nil, fmt.Errorf("the trace is over the limit of %d MiB; export a shorter time, or one row a minute", maxBytes>>20)
	}
	t, err := readTable(string(text), opts.Column)
	if err != nil {
		return nil, err
	}
	readTime, err := timeReader(t.rows, opts.DateOrder, cmp.Or(opts.Zone, time.UTC))
	if err != nil {
		return nil, err
	}
	readValue, err := valueReader(t.rows, opts.Decimal, t.separator)
	if err != nil {
		return nil, err
	}

	rows := make([]reading, 0, len(t.rows))
	for _, row := range t.rows {
		at, err := readTime(row.time)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", row.line, err)
		}
		if isGap(row.value) {
			continue
		}
		value, err := readValue(row.value)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", row.line, err)
		}
		rows = append(rows, reading{Point{at.UTC(), value}, row.line})
	}
	return inOrder(rows)
}

type reading struct {
	Point
	line int
}

func inOrder(rows []reading) ([]Point, error) {
	slices.SortFunc(rows, func(a, b reading) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.line, b.line)) })
	points := make([]Point, 0, len(rows))
	for i, row := range rows {
		if i == 0 || !row.Time.Equal(rows[i-1].Time) {
			points = append(points, row.Point)
		} else if row.Value != rows[i-1].Value {
			return nil, fmt.Errorf("line %d: %s has another value on line %d; export one series, summed over the fleet, "+
				"with whole times in UTC, since summer time repeats an hour", row.line, row.Time.Format(time.RFC3339), rows[i-1].line)
		}
	}
	if len(points) < 2 {
		return nil, errors.New("the trace has fewer than two rows with a time and a value")
	}
	return points, nil
}

// quoted shows a field in a message, cut short if need be.
func quoted(field string) string { return fmt.Sprintf("%.60q", field) }
