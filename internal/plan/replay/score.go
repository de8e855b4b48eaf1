package replay

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/report/chart"
)

// Policy names a row of a [Comparison].
type Policy string

// The policies.
const (
	Planned   Policy = "planned"
	Reactive  Policy = "reactive"
	Scheduled Policy = "scheduled"
	KEDA      Policy = "keda"
	KEDALate  Policy = "keda_late"
	Fixed     Policy = "fixed"
	Foresight Policy = "foresight"
)

// Score is how one policy did after the warm-up.
type Score struct {
	Policy Policy `json:"policy"`
	// OverloadedMinutes a week had demand above the capacity in service.
	OverloadedMinutes float64 `json:"overloadedMinutesPerWeek"`
	MeanNodes         float64 `json:"meanNodes"`
	// Asks a week include those that were withdrawn, and each week's schedule.
	Asks float64 `json:"asksPerWeek"`

	overloaded int
	chart      *chart.Chart
}

// replayer scores policies on one demand. Several may be scored at once.
type replayer struct {
	ctx         context.Context
	demand      *Demand
	opts        *Options
	done        atomic.Int64
	timelineErr error
}

func (r *replayer) score(policy Policy, start int, advise adviser, delay time.Duration) Score {
	o, d := r.opts, r.demand
	var timeline *timeline
	if o.Timeline != nil && string(policy) == string(o.Settings.Strategy) {
		timeline = newTimeline(o.Timeline)
		defer func() { r.timelineErr = timeline.flush() }()
	}
	plot, scoredFrom := newPlot(policy, d, o.Calendar.Location()), d.at(o.unscored())
	var minutes, overloaded, nodes, asks int
	for m := range run(d, newCluster(int(o.CellCap), start), advise, delay) {
		if r.done.Add(1)%1024 == 0 && r.ctx.Err() != nil {
			break
		}
		capacity := m.InService * int(o.CellCap)
		plot.add(m, capacity)
		if timeline != nil {
			timeline.add(m)
		}
		if m.Time.Before(scoredFrom) {
			continue
		}
		minutes, nodes = minutes+1, nodes+m.Replicas
		if m.Demand > capacity {
			overloaded++
		}
		if m.Asked {
			asks++
		}
		if m.Reviewed {
			asks++
		}
	}
	weeks := float64(minutes) / float64(week/time.Minute)
	return Score{policy, float64(overloaded) / weeks, float64(nodes) / float64(minutes), float64(asks) / weeks, overloaded, plot.chart}
}

// report tells of progress until the returned function is called.
func (r *replayer) report(total int) (stop func()) {
	ctx, cancel := context.WithCancel(r.ctx)
	var reporting sync.WaitGroup
	reporting.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(2 * time.Second):
				r.opts.Progress(float64(r.done.Load()) / float64(total))
			}
		}
	})
	return func() {
		cancel()
		reporting.Wait()
	}
}
