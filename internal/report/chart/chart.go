// Package chart draws series over time as inline SVG. A chart needs no script
// and no style attribute, fills any width with text of a fixed size, and shows
// missing data as missing.
package chart

import (
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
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

// CSS must be in the style sheet of a page that shows a chart.
//
//go:embed chart.css
var CSS string

//go:embed chart.html
var markup string

var figure = template.Must(template.New("chart").Parse(markup))

// height is the plot's height in its own units. Across, each step is two units, so that its middle is whole.
const height = 400

type drawn struct{ Name, Class, Path, Fill string }

// HTML returns the chart as a figure, with its title and legend.
func (c *Chart) HTML() (template.HTML, error) {
	top, values := c.scale()
	var layers []drawn
	for _, s := range c.series {
		if layer := s.draw(top); layer.Path != "" {
			layers = append(layers, layer)
		}
	}
	if len(c.series) > 0 {
		if gaps := bands(runsOf(c.series[0].values[:c.past], math.IsNaN)); gaps != "" {
			layers = append(layers, drawn{Name: "no data", Class: "band gray", Path: gaps})
		}
	}
	var out strings.Builder
	err := figure.Execute(&out, struct {
		Title, Zone   string
		Width, Height int
		Values, Times []tick
		Layers        []drawn
	}{c.title, c.from.Format("MST"), 2 * c.slots, height, values, c.times(), layers})
	return template.HTML(out.String()), err
}

func (s *Series) draw(top float64) drawn {
	layer := drawn{Name: s.name, Class: string(s.shape) + " " + string(s.color)}
	if s.shape == Band {
		layer.Path = bands(runsOf(s.values, func(value float64) bool { return value > 0 }))
		return layer
	}
	y := func(i int) int { return height - int(math.Round(height*s.values[i]/top)) }
	var line, fill strings.Builder
	for _, r := range runsOf(s.values, func(value float64) bool { return !math.IsNaN(value) }) {
		start := line.Len()
		fmt.Fprintf(&line, "M%d %d", 2*r.first, y(r.first))
		for i := r.first; i < r.end; i++ {
			if s.shape == Area {
				fmt.Fprintf(&line, "L%d %d", 2*i+1, y(i))
			} else if i > r.first && y(i) != y(i-1) {
				fmt.Fprintf(&line, "H%dV%d", 2*i, y(i))
			}
		}
		fmt.Fprintf(&line, "H%d", 2*r.end)
		if s.shape == Area {
			fmt.Fprintf(&fill, "%sV%dH%dZ", line.String()[start:], height, 2*r.first)
		}
	}
	layer.Path, layer.Fill = line.String(), fill.String()
	return layer
}

func bands(runs []run) string {
	var path strings.Builder
	for _, r := range runs {
		fmt.Fprintf(&path, "M%d 0H%dV%dH%dZ", 2*r.first, 2*r.end, height, 2*r.first)
	}
	return path.String()
}

// tick is a label, at a percentage of the way across or down the plot.
type tick struct {
	At    float64
	Label string
}

// scale returns the value at the top of the plot, and round whole numbers up to it.
func (c *Chart) scale() (top float64, ticks []tick) {
	highest := 1.0
	for _, s := range c.series {
		for _, value := range s.values {
			if s.shape != Band && value > highest {
				highest = value
			}
		}
	}
	step := math.Pow(10, max(math.Floor(math.Log10(highest/4)), 0))
	for _, multiple := range []float64{1, 2, 5, 10} {
		if step*multiple*5 >= highest {
			step *= multiple
			break
		}
	}
	top = highest * 1.1
	for value := 0.0; value <= top; value += step {
		label := humanize.Commaf(value)
		if highest >= 1e5 {
			label = humanize.SIWithDigits(value, 1, "")
		}
		ticks = append(ticks, tick{round(100 - 100*value/top), label})
	}
	return top, ticks
}

// times returns at most eight round times of the chart's zone.
func (c *Chart) times() []tick {
	const day = 24 * 60
	span := c.slot * time.Duration(c.slots)
	var minutes int
	for _, minutes = range []int{1, 5, 15, 30, 60, 120, 240, 480, day, 2 * day, 4 * day, 7 * day, 14 * day, 28 * day, 56 * day} {
		if span.Minutes() <= 7.5*float64(minutes) {
			break
		}
	}
	minutes = max(minutes, int(span.Minutes()/7.5/day)*day)
	year, month, date := c.from.Date()
	var ticks []tick
	for n := 0; ; n += minutes {
		// Counting on the wall clock keeps ticks on the hour across a change to summer time.
		at := time.Date(year, month, date, 0, n, 0, 0, c.from.Location())
		across := 100 * float64(at.Sub(c.from)) / float64(span)
		if across > 96 {
			return ticks
		}
		layout := "15:04"
		if n%day == 0 {
			layout = "2 Jan"
		}
		if across >= 3 {
			ticks = append(ticks, tick{round(across), at.Format(layout)})
		}
	}
}

func round(percent float64) float64 { return math.Round(percent*100) / 100 }
