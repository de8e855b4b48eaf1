package chart

import (
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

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
