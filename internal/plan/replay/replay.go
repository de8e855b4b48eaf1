// Package replay runs policies over recorded demand, a minute at a time, and
// scores them. A policy sees only what /state would have shown by then.
package replay

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// mostNodes bounds the work of a replay, which polls every node every minute.
const mostNodes = 2000

// Options say what fleet to replay demand on.
type Options struct {
	// Settings have their defaults filled in. Their Strategy is ignored.
	Settings recommend.Settings
	// Calendar gives the zone of the fleet's days and weeks, and its floors.
	Calendar calendar.Calendar
	CellCap  uint64
	// ApprovalDelay is how long advice must point one way before it is approved.
	ApprovalDelay time.Duration
	// WarmUp is the time at the start that is not scored.
	WarmUp time.Duration
	// TolerantHPA is true where a schedule's autoscaler ignores a change of a tenth or less.
	TolerantHPA bool
	// Observe, if set, is given each minute of each policy. It is called from one goroutine for each policy.
	Observe func(Policy, Minute)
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
		return fmt.Errorf("the demand covers %s, and the warm-up is %s, so nothing would be scored; give a shorter --warm-up",
			words.Duration(d.End().Sub(d.start)), words.Duration(o.WarmUp))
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
}

// Compare replays every policy.
func Compare(ctx context.Context, d *Demand, o Options) (*Comparison, error) {
	if err := o.Check(d); err != nil {
		return nil, err
	}
	var standing, reactive, planned, scheduled, fixed Score
	var running sync.WaitGroup
	running.Go(func() { standing = o.score(ctx, d, Standing, newExporterPolicy(&o, recommend.Standing, nil).advise) })
	running.Go(func() { reactive = o.score(ctx, d, Reactive, newExporterPolicy(&o, recommend.Reactive, nil).advise) })
	running.Go(func() { scheduled = o.score(ctx, d, Scheduled, newScheduler(&o, nil, d.start.Add(week)).advise) })
	running.Go(func() {
		planned = o.score(ctx, d, Planned, newExporterPolicy(&o, recommend.Planned, nil).advise)
		size := bestFixed(d, &o, planned.overloaded)
		fixed = o.score(ctx, d, Fixed, func(*cluster) int { return size })
	})
	kedaAtOnce := o.score(ctx, d, KEDA, (&keda{settings: o.Settings}).advise)
	kedaLate := o.score(ctx, d, KEDALate, (&keda{settings: o.Settings}).advise)
	foreseen := o.score(ctx, d, Foresight, foresight(d, &o))
	running.Wait()

	return &Comparison{
		From: d.start, ScoredFrom: d.at(o.unscored()), To: d.End(), ApprovalDelay: o.ApprovalDelay.Minutes(), CellCap: o.CellCap,
		PeakDemand: int(slices.Max(d.cells)), LongestGap: d.longestGap.Minutes(),
		Scores: []Score{planned, reactive, kedaAtOnce, kedaLate, fixed, foreseen, scheduled, standing},
	}, ctx.Err()
}

// Strategies scores the planned and reactive strategies over the demand from a time
// on. The planned one starts with the demand before that as its history.
func Strategies(ctx context.Context, d *Demand, from time.Time, o Options) (planned, reactive Score, err error) {
	past, d := d.split(from)
	if err := o.Check(d); err != nil {
		return planned, reactive, err
	}
	planned = o.score(ctx, d, Planned, newExporterPolicy(&o, recommend.Planned, past).advise)
	reactive = o.score(ctx, d, Reactive, newExporterPolicy(&o, recommend.Reactive, nil).advise)
	return planned, reactive, ctx.Err()
}

// mostTestedWeeks is the most weeks that [BackTest] replays.
const mostTestedWeeks = 4

// BackTest scores the scheduled strategy over the last whole weeks of the demand, and returns how many they were.
// Each week's schedule is planned from the weeks before it alone, so the first week is never scored.
func BackTest(ctx context.Context, d *Demand, o Options) (score Score, weeks int, err error) {
	weeks = min(int(d.End().Sub(d.start)/week)-1, mostTestedWeeks)
	if weeks < 1 {
		return score, weeks, errors.New("it takes two weeks of history: one to plan from, and one to test on")
	}
	from := d.End().Add(-time.Duration(weeks) * week)
	past, d := d.split(from)
	if err := o.Check(d); err != nil {
		return score, weeks, err
	}
	s := newScheduler(&o, past, from)
	score = o.score(ctx, d, Scheduled, s.advise)
	if s.unscheduled != "" {
		return score, weeks, errors.New(s.unscheduled)
	}
	return score, weeks, ctx.Err()
}

// Policy names a row of a [Comparison].
type Policy string

// The policies.
const (
	Standing  Policy = "standing"
	Planned   Policy = "planned"
	Reactive  Policy = "reactive"
	Scheduled Policy = "scheduled"
	KEDA      Policy = "keda"
	KEDALate  Policy = "keda_late"
	Fixed     Policy = "fixed"
	Foresight Policy = "foresight"
)

// Policies returns every policy, in the order that people see them.
func Policies() []Policy {
	return []Policy{Standing, Reactive, Planned, Scheduled, KEDA, KEDALate, Fixed, Foresight}
}

// Score is how one policy did after the warm-up.
type Score struct {
	Policy Policy `json:"policy"`
	// OverloadedMinutes a week had demand above the capacity in service.
	OverloadedMinutes float64 `json:"overloadedMinutesPerWeek"`
	MeanNodes         float64 `json:"meanNodes"`
	// Asks a week include those that were withdrawn, and each week's schedule.
	Asks float64 `json:"asksPerWeek"`

	overloaded int
}

// score runs one policy over the demand, from the size that its first minute needs.
func (o *Options) score(ctx context.Context, d *Demand, policy Policy, advise adviser) Score {
	start, delay := o.nodesFor(int(d.cells[0]), o.Settings.Targets.Cells), o.ApprovalDelay
	switch policy {
	case Fixed, Foresight: // These know the demand, and need no approval.
		start, delay = advise(&cluster{now: d.start}), 0
	case KEDA:
		delay = 0
	}
	scoredFrom := d.at(o.unscored())
	var minutes, overloaded, nodes, asks int
	for m := range run(d, newCluster(int(o.CellCap), start), advise, delay) {
		if ctx.Err() != nil {
			break
		}
		if o.Observe != nil {
			o.Observe(policy, m)
		}
		if m.Time.Before(scoredFrom) {
			continue
		}
		minutes, nodes = minutes+1, nodes+m.Replicas
		if m.Demand > m.Capacity {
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
	return Score{policy, float64(overloaded) / weeks, float64(nodes) / float64(minutes), float64(asks) / weeks, overloaded}
}
