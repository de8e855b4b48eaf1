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
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// mostNodes bounds the work of a replay, which polls every node every minute.
const mostNodes = 2000

// Options say what fleet to replay demand on.
type Options struct {
	// Settings have their defaults filled in. Their Strategy is the one that Timeline follows.
	Settings recommend.Settings
	// Calendar gives the zone of the fleet's days and weeks, and its floors.
	Calendar calendar.Calendar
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

	chosen Policy
	zone   *time.Location
}

// Compare replays every policy.
func Compare(ctx context.Context, d *Demand, o Options) (*Comparison, error) {
	if err := o.Check(d); err != nil {
		return nil, err
	}
	r := &replayer{ctx: ctx, demand: d, opts: &o}
	var planned, reactive, scheduled, kedaAtOnce, kedaLate, fixed, foreseen Score
	if o.Progress != nil {
		const policies = 7
		defer r.report(policies * len(d.cells))()
	}
	start := o.nodesFor(int(d.cells[0]), o.Settings.Targets.Cells)
	var running sync.WaitGroup
	running.Go(func() {
		planned = r.score(Planned, start, newExporterPolicy(&o, recommend.Planned, nil).advise, o.ApprovalDelay)
		size := bestFixed(d, &o, planned.overloaded)
		fixed = r.score(Fixed, size, func(*cluster, sight, time.Time) int { return size }, 0)
	})
	running.Go(func() {
		scheduled = r.score(Scheduled, start, newScheduler(&o, nil, d.start.Add(week)).advise, o.ApprovalDelay)
	})
	reactive = r.score(Reactive, start, newExporterPolicy(&o, recommend.Reactive, nil).advise, o.ApprovalDelay)
	kedaAtOnce = r.score(KEDA, start, (&keda{settings: o.Settings}).advise, 0)
	kedaLate = r.score(KEDALate, start, (&keda{settings: o.Settings}).advise, o.ApprovalDelay)
	seer := foresight(d, &o)
	foreseen = r.score(Foresight, seer(nil, sight{}, d.start), seer, 0)
	running.Wait()

	return &Comparison{
		From: d.start, ScoredFrom: d.at(o.unscored()), To: d.end(), ApprovalDelay: o.ApprovalDelay.Minutes(), CellCap: o.CellCap,
		PeakDemand: int(slices.Max(d.cells)), LongestGap: d.longestGap.Minutes(),
		Scores: []Score{planned, reactive, kedaAtOnce, kedaLate, fixed, foreseen, scheduled},
		chosen: Policy(o.Settings.WithDefaults().Strategy), zone: o.Calendar.Location(),
	}, errors.Join(ctx.Err(), r.timelineErr)
}

// Strategies scores the planned and reactive strategies over the demand from a time
// on. The planned one starts with the demand before that as its history.
func Strategies(ctx context.Context, d *Demand, from time.Time, o Options) (planned, reactive Score, err error) {
	past, d := d.split(from)
	if err := o.Check(d); err != nil {
		return planned, reactive, err
	}
	r := &replayer{ctx: ctx, demand: d, opts: &o}
	start := o.nodesFor(int(d.cells[0]), o.Settings.Targets.Cells)
	planned = r.score(Planned, start, newExporterPolicy(&o, recommend.Planned, past).advise, o.ApprovalDelay)
	reactive = r.score(Reactive, start, newExporterPolicy(&o, recommend.Reactive, nil).advise, o.ApprovalDelay)
	return planned, reactive, ctx.Err()
}

// mostTestedWeeks is the most weeks that [BackTest] replays.
const mostTestedWeeks = 4

// BackTest scores the scheduled strategy over the last whole weeks of the demand, and returns how many they were.
// Each week's schedule is planned from the weeks before it alone, so the first week is never scored.
func BackTest(ctx context.Context, d *Demand, o Options) (score Score, weeks int, err error) {
	weeks = min(int(d.end().Sub(d.start)/week)-1, mostTestedWeeks)
	if weeks < 1 {
		return score, weeks, errors.New("it takes two weeks of history: one to plan from, and one to test on")
	}
	from := d.end().Add(-time.Duration(weeks) * week)
	past, d := d.split(from)
	if err := o.Check(d); err != nil {
		return score, weeks, err
	}
	r, s := &replayer{ctx: ctx, demand: d, opts: &o}, newScheduler(&o, past, from)
	score = r.score(Scheduled, o.nodesFor(int(d.cells[0]), o.Settings.Targets.Cells), s.advise, o.ApprovalDelay)
	if s.unscheduled != "" {
		return score, weeks, errors.New(s.unscheduled)
	}
	return score, weeks, ctx.Err()
}
