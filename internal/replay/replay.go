// Package replay runs policies over recorded demand, a minute at a time, and
// scores them. A policy sees only what /state would have shown by then.
package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/chart"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// mostNodes bounds the work of a replay, which polls every node every minute.
const mostNodes = 2000

// Options say what fleet to replay demand on.
type Options struct {
	// Settings have their defaults filled in. Their Strategy is the one that Timeline follows.
	Settings recommend.Settings
	CellCap  uint64
	// ApprovalDelay is how long advice must point one way before it is approved.
	ApprovalDelay time.Duration
	// WarmUp is the time at the start that is not scored.
	WarmUp time.Duration
	// Timeline, if set, gets a CSV row for each minute.
	Timeline io.Writer
	// Progress, if set, is told every few seconds what share of the work is done.
	Progress func(share float64)
}

func (o *Options) unscored() int { return int((o.WarmUp + time.Minute - 1) / time.Minute) }

// nodesFor returns the size, within the bounds, at which cells fill a percentage of the cap.
func (o *Options) nodesFor(cells int, target recommend.Percent) int {
	perNode := int(o.CellCap) * int(target)
	return o.Settings.Bound((cells*100+perNode-1)/perNode, 2)
}

// Check refuses a replay that has nothing to score, or that would take too long.
func (o *Options) Check(d *Demand) error {
	if o.CellCap == 0 || o.CellCap > math.MaxInt32 {
		return errors.New("a replay needs each node's cell cap; give --max-resident-cells, above 0")
	}
	if o.unscored() >= len(d.cells) {
		return fmt.Errorf("the demand covers %s, and the first %s are warm-up, so nothing would be scored; give a shorter --warm-up",
			span(d.end().Sub(d.start)), span(o.WarmUp))
	}
	if nodes := o.nodesFor(int(slices.Max(d.cells)), o.Settings.Targets.Cells); nodes > mostNodes {
		return fmt.Errorf("the peak needs %d nodes, and a replay takes at most %d; check --scale and --max-resident-cells, or set a maximum with --autoscale", nodes, mostNodes)
	}
	return nil
}

// Policy names a row of a [Comparison].
type Policy string

// The policies.
const (
	Planned   Policy = "planned"
	Reactive  Policy = "reactive"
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
	// Asks a week include those that were withdrawn.
	Asks float64 `json:"asksPerWeek"`

	overloaded int
	chart      *chart.Chart
}

// Comparison is the result of a replay.
type Comparison struct {
	From       time.Time `json:"from"`
	ScoredFrom time.Time `json:"scoredFrom"`
	To         time.Time `json:"to"`
	// ApprovalDelay is in minutes.
	ApprovalDelay float64 `json:"approvalDelayMinutes"`
	CellCap       uint64  `json:"maxResidentCells"`
	PeakDemand    int     `json:"peakDemand"`
	// LongestGap, in minutes, is the most that demand was interpolated across.
	LongestGap float64 `json:"longestGapMinutes"`
	Scores     []Score `json:"policies"`
}

// Compare replays every policy.
func Compare(ctx context.Context, d *Demand, o Options) (*Comparison, error) {
	if err := o.Check(d); err != nil {
		return nil, err
	}
	r := &replayer{ctx: ctx, demand: d, opts: &o}
	if o.Progress != nil {
		defer r.report(6 * len(d.cells))()
	}
	scores := make([]Score, 6)
	start := o.nodesFor(int(d.cells[0]), o.Settings.Targets.Cells)
	var running sync.WaitGroup
	running.Go(func() {
		scores[0] = r.score(Planned, start, newExporterPolicy(o.Settings, recommend.Planned, nil).advise, o.ApprovalDelay)
		size := bestFixed(d, &o, scores[0].overloaded)
		scores[4] = r.score(Fixed, size, func(*cluster, sight, time.Time) int { return size }, 0)
	})
	scores[1] = r.score(Reactive, start, newExporterPolicy(o.Settings, recommend.Reactive, nil).advise, o.ApprovalDelay)
	scores[2] = r.score(KEDA, start, (&keda{settings: o.Settings}).advise, 0)
	scores[3] = r.score(KEDALate, start, (&keda{settings: o.Settings}).advise, o.ApprovalDelay)
	seer := foresight(d, &o)
	scores[5] = r.score(Foresight, seer(nil, sight{}, d.start), seer, 0)
	running.Wait()

	return &Comparison{
		From: d.start, ScoredFrom: d.at(o.unscored()), To: d.end(), ApprovalDelay: o.ApprovalDelay.Minutes(), CellCap: o.CellCap,
		PeakDemand: int(slices.Max(d.cells)), LongestGap: d.longestGap.Minutes(), Scores: scores,
	}, errors.Join(ctx.Err(), r.timelineErr)
}

// Strategies scores the exporter's two strategies over the demand from a time
// on. The planned one starts with the demand before that as its history.
func Strategies(ctx context.Context, d *Demand, from time.Time, o Options) (planned, reactive Score, err error) {
	past, d := d.split(from)
	if err := o.Check(d); err != nil {
		return planned, reactive, err
	}
	r := &replayer{ctx: ctx, demand: d, opts: &o}
	start := o.nodesFor(int(d.cells[0]), o.Settings.Targets.Cells)
	planned = r.score(Planned, start, newExporterPolicy(o.Settings, recommend.Planned, past).advise, o.ApprovalDelay)
	reactive = r.score(Reactive, start, newExporterPolicy(o.Settings, recommend.Reactive, nil).advise, o.ApprovalDelay)
	return planned, reactive, ctx.Err()
}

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
	plot, scoredFrom := newPlot(policy, d), d.at(o.unscored())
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
