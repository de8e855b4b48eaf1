// Package chart draws series over time as inline SVG. A chart needs no script
// and no style attribute, fills any width with text of a fixed size, and shows
// missing data as missing.
package chart

import (
	"math"
	"slices"
	"time"
)

// mostSlots is as many steps as a chart keeps, which bounds its size whatever the period.
const mostSlots = 360

// Chart is a set of series over one period, on one scale that starts at 0.
type Chart struct {
	title string
	from  time.Time
	slot  time.Duration
	// past counts the first slots, those that could have had data.
	slots, past int
	series      []*Series
}

// New returns an empty chart of data that comes every step. Its times are shown in from's zone.
func New(title string, from, to time.Time, step time.Duration) *Chart {
	from = from.Truncate(step)
	span := max(to.Sub(from), step)
	slot := step * ceilDiv(ceilDiv(span, step), mostSlots)
	slots := int(ceilDiv(span, slot))
	return &Chart{title: title, from: from, slot: slot, slots: slots, past: slots}
}

// SetNow says where the future begins. Data that is yet to come is not missing.
func (c *Chart) SetNow(now time.Time) {
	c.past = min(max(int(now.Sub(c.from)/c.slot), 0), c.slots)
}

func ceilDiv(a, b time.Duration) time.Duration { return (a + b - 1) / b }

// Shape is how a series is drawn.
type Shape string

// The shapes.
const (
	Area   Shape = "area"   // A line, filled below.
	Steps  Shape = "steps"  // For what moves in jumps.
	Dashes Shape = "dashes" // Dashed steps, for what is aimed at.
	Band   Shape = "band"   // Shades the times at which the value is above 0.
)

// Color is one of a palette that suits light and dark pages.
type Color string

// The colors.
const (
	Blue   Color = "blue"
	Orange Color = "orange"
	Green  Color = "green"
	Purple Color = "purple"
	Red    Color = "red"
	Gray   Color = "gray"
)

// Series is one quantity on a chart. It has a gap wherever it was given no value.
type Series struct {
	chart  *Chart
	name   string
	shape  Shape
	color  Color
	values []float64
}

// Add puts an empty series on the chart, over those before it. Where the first has gaps, the chart says "no data".
func (c *Chart) Add(name string, shape Shape, color Color) *Series {
	s := &Series{c, name, shape, color, slices.Repeat([]float64{math.NaN()}, c.slots)}
	c.series = append(c.series, s)
	return s
}

// Set gives the series a value from one time until another. Of values that
// fall on one step of the chart the largest stands, so that no peak is lost.
func (s *Series) Set(from, until time.Time, value float64) {
	c := s.chart
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return
	}
	offset := func(t time.Time) time.Duration { return time.Duration(t.UnixNano() - c.from.UnixNano()) } // Far cheaper than Sub.
	end := min(int(ceilDiv(offset(until), c.slot)), c.slots)
	for i := max(int(offset(from)/c.slot), 0); i < end; i++ {
		if math.IsNaN(s.values[i]) || value > s.values[i] {
			s.values[i] = max(value, 0)
		}
	}
}

// run is the steps from first up to end.
type run struct{ first, end int }

func runsOf(values []float64, within func(float64) bool) []run {
	var runs []run
	for i, value := range values {
		switch {
		case !within(value):
		case len(runs) > 0 && runs[len(runs)-1].end == i:
			runs[len(runs)-1].end++
		default:
			runs = append(runs, run{i, i + 1})
		}
	}
	return runs
}
