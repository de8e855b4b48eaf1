package chart

import (
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"strings"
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
