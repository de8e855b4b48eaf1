package chart

import (
	"math"
	"time"

	"github.com/dustin/go-humanize"
)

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
