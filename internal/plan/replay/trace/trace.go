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
	DateOrder DateOrder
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
	readTime, err := timeReader(t.rows, opts.DateOrder, cmp.Or(opts.Zone, time.UTC))
	if err != nil {
		return nil, err
	}
	readValue, err := valueReader(t.rows, opts.Decimal, t.separator)
	if err != nil {
		return nil, err
	}

	rows := make([]reading, 0, len(t.rows))
	for i, row := range t.rows {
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
		rows = append(rows, reading{Point{at.UTC(), value}, row.line, i})
	}
	return inOrder(rows, t.labels)
}

type reading struct {
	Point
	// line is its place in the file, and index in the table's rows.
	line, index int
}

// inOrder returns the points of one series, each once.
func inOrder(rows []reading, labels []*label) ([]Point, error) {
	slices.SortFunc(rows, func(a, b reading) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.line, b.line)) })
	for _, l := range labels {
		if err := l.oneSeries(rows); err != nil {
			return nil, err
		}
	}
	rows = slices.CompactFunc(rows, func(a, b reading) bool { return a.Time.Equal(b.Time) && a.Value == b.Value })
	points := make([]Point, len(rows))
	for i, row := range rows {
		if i > 0 && row.Time.Equal(rows[i-1].Time) {
			return nil, fmt.Errorf("line %d: %s has another value on line %d; %s, with whole times in UTC, since summer time repeats an hour",
				row.line, row.Time.Format(time.RFC3339), rows[i-1].line, sumThem)
		}
		points[i] = row.Point
	}
	if len(points) < 2 {
		return nil, errors.New("the trace has fewer than two rows with a time and a value")
	}
	if err := oneUnlabelledSeries(rows); err != nil {
		return nil, err
	}
	return points, nil
}

// quoted shows a field in a message, cut short if need be.
func quoted(field string) string { return fmt.Sprintf("%.60q", field) }
