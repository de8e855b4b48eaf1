package report

import (
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan"
	"github.com/celld-exporter/celld-exporter/internal/report/chart"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Charts draws load against capacity, then advice against size. The first is
// always of resident cells; memory follows it when that is the tighter limit.
func Charts(profile *history.Profile, samples []history.Sample, targets recommend.Targets, from, to time.Time) []*chart.Chart {
	from = chartStart(samples, from, to)
	type limited = poller.Optional[uint64]
	load := func(title string, unit float64, target recommend.Percent, of func(*history.Sample) (load, limit limited)) (*chart.Chart, float64) {
		c := chart.New(title, from, to, history.SampleWidth)
		peak := c.Add("peak", chart.Area, chart.Blue)
		aim := c.Add("target", chart.Dashes, chart.Green)
		capacity := c.Add("capacity", chart.Steps, chart.Gray)
		shedding := c.Add("shedding", chart.Band, chart.Red)
		var fullest float64
		for i := range samples {
			s := &samples[i]
			start, end := s.Start, s.End()
			used, limit := of(s)
			if amount, ok := used.Get(); ok {
				peak.Set(start, end, float64(amount)/unit)
			}
			if perNode, ok := limit.Get(); ok {
				room := float64(perNode) * float64(profile.Hosts(s.Size)) / unit
				capacity.Set(start, end, room)
				aim.Set(start, end, room*float64(target)/100)
			}
			if s.Shedding > 0 {
				shedding.Set(start, end, 1)
			}
			fullest = max(fullest, ratio(used, limit)/float64(target))
		}
		return c, fullest
	}
	cells, byCells := load("Resident cells", 1, targets.Cells, func(s *history.Sample) (_, _ limited) { return s.PeakCells, s.Limits.Cells })
	memory, byMemory := load("Memory, MiB", 1<<20, targets.Memory, func(s *history.Sample) (_, _ limited) { return s.PeakMemory, s.Limits.MemoryBytes })
	charts := []*chart.Chart{cells, sizeChart(samples, from, to)}
	if byMemory > byCells {
		return slices.Insert(charts, 1, memory)
	}
	return charts
}

// chartStart is where a period's charts begin. If its first half has no
// samples, as on a fleet's first day, what there is would be a sliver.
func chartStart(samples []history.Sample, from, to time.Time) time.Time {
	if len(samples) == 0 || samples[0].Start.Before(from.Add(to.Sub(from)/2)) {
		return from
	}
	return samples[0].Start.In(from.Location())
}

func sizeChart(samples []history.Sample, from, to time.Time) *chart.Chart {
	c := chart.New("Nodes", from, to, history.SampleWidth)
	actual, advised := c.Add("actual", chart.Steps, chart.Blue), c.Add("advised", chart.Steps, chart.Orange)
	for i := range samples {
		s := &samples[i]
		actual.Set(s.Start, s.End(), float64(s.Size))
		if size, ok := s.Advised.Get(); ok {
			advised.Set(s.Start, s.End(), float64(size))
		}
	}
	return c
}

// ForecastChart draws what was forecast against what happened from one time
// to another, and then any forecast for the next day. It is nil if nothing was forecast.
func ForecastChart(fleet *history.Fleet, samples []history.Sample, from, to time.Time) *chart.Chart {
	study := plan.NewStudy(fleet.Sizing(), samples, to)
	if len(study.Past) == 0 {
		return nil
	}
	title, unit := "Forecast: resident cells", study.Unit.PerNode
	if study.Unit.Memory {
		title, unit = "Forecast: memory, MiB", unit/(1<<20)
	}
	end := to
	if len(study.Coming) > 0 {
		end = to.Add(24 * time.Hour)
	}
	c := chart.New(title, from, end, history.SampleWidth)
	c.SetNow(to)
	actual, expected := c.Add("peak", chart.Area, chart.Blue), c.Add("forecast", chart.Dashes, chart.Purple)
	for i := range samples {
		if demand, ok := fleet.Profile.Capacity.Fill(samples[i].Movable(fleet.Profile.Capacity)).Get(); ok {
			actual.Set(samples[i].Start, samples[i].End(), demand*unit)
		}
	}
	for _, slot := range append(study.Past, study.Coming...) {
		expected.Set(slot.Start, slot.Start.Add(plan.Slot), slot.Demand*unit)
	}
	return c
}

// ratio is 0 when either is unknown.
func ratio(load, limit poller.Optional[uint64]) float64 {
	if limit.Or(0) == 0 {
		return 0
	}
	return float64(load.Or(0)) / float64(limit.Or(0))
}
