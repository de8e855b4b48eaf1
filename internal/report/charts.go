package report

import (
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan"
	"github.com/celld-exporter/celld-exporter/internal/report/chart"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Charts draws cells and memory against capacity, and then the advised size against the present one.
func Charts(profile *history.Profile, samples []fleet.Sample, targets recommend.Targets, from, to time.Time) []document.Block {
	// If the period's first half has no samples, as on a fleet's first day, what there is would be a sliver.
	if len(samples) > 0 && samples[0].Start.After(from.Add(to.Sub(from)/2)) {
		from = samples[0].Start.In(from.Location())
	}
	type figure = poller.Optional[uint64]
	load := func(title string, unit float64, target recommend.Percent, of func(*fleet.Sample) (used, limit figure)) document.Figure {
		c := chart.New(title, from, to, fleet.SampleWidth)
		peak := c.Add("peak", chart.Area, chart.Blue)
		aim := c.Add("target", chart.Dashes, chart.Green)
		capacity := c.Add("capacity", chart.Steps, chart.Gray)
		silent := c.Add("a node silent: its last load stands in", chart.Band, chart.Orange)
		shedding := c.Add("shedding", chart.Band, chart.Red)
		for i := range samples {
			s := &samples[i]
			start, end := s.Start, s.End()
			used, limit := of(s)
			if amount, ok := used.Get(); ok {
				peak.Set(start, end, float64(amount)/unit)
			}
			if perNode, ok := limit.Get(); ok && !s.SizeUnknown {
				room := float64(perNode) * float64(profile.Hosts(s.Size-s.Limits.Dead)) / unit
				capacity.Set(start, end, room)
				aim.Set(start, end, room*float64(target)/100)
			}
			// A large fleet misses a poll now and then, which would shade the whole chart.
			if s.Observed-s.Complete > s.Observed/10 {
				silent.Set(start, end, 1)
			}
			if s.Shedding > 0 {
				shedding.Set(start, end, 1)
			}
		}
		return document.Figure{Chart: c}
	}
	sizes := chart.New("Nodes", from, to, fleet.SampleWidth)
	actual, advised := sizes.Add("size", chart.Steps, chart.Blue), sizes.Add("advised", chart.Steps, chart.Orange)
	for i := range samples {
		s := &samples[i]
		if !s.SizeUnknown {
			actual.Set(s.Start, s.End(), float64(s.Size))
		}
		if size, ok := s.Advised.Get(); ok {
			advised.Set(s.Start, s.End(), float64(size))
		}
	}
	return []document.Block{
		load("Resident cells", 1, targets.Cells, func(s *fleet.Sample) (_, _ figure) { return s.PeakCells, s.Limits.Cells }),
		load("Memory, MiB", 1<<20, targets.Memory, func(s *fleet.Sample) (_, _ figure) { return s.PeakMemory, s.Limits.MemoryBytes }),
		document.Figure{Chart: sizes},
	}
}

// ForecastChart draws what was forecast against what happened from one time
// to another, and then any forecast for the next day. It is empty if nothing was forecast.
func ForecastChart(f *history.Fleet, samples []fleet.Sample, from, to time.Time) document.Figure {
	study := plan.NewStudy(f.Sizing(), samples, to)
	if len(study.Past) == 0 {
		return document.Figure{}
	}
	title, unit := "Forecast: resident cells", study.Unit.PerNode
	if study.Unit.Memory {
		title, unit = "Forecast: memory, MiB", unit/(1<<20)
	}
	end := to
	if len(study.Coming) > 0 {
		end = to.Add(24 * time.Hour)
	}
	c := chart.New(title, from, end, fleet.SampleWidth)
	c.SetNow(to)
	actual, expected := c.Add("peak", chart.Area, chart.Blue), c.Add("forecast", chart.Dashes, chart.Purple)
	for i := range samples {
		if demand, ok := f.Profile.Capacity.Fill(samples[i].Movable(f.Profile.Capacity)).Get(); ok {
			actual.Set(samples[i].Start, samples[i].End(), demand*unit)
		}
	}
	for _, slot := range append(study.Past, study.Coming...) {
		expected.Set(slot.Start, slot.Start.Add(plan.Slot), slot.Demand*unit)
	}
	return document.Figure{Chart: c}
}
