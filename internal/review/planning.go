package review

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan"
	"github.com/celld-exporter/celld-exporter/internal/plan/replay"
	"github.com/celld-exporter/celld-exporter/poller"
)

const (
	// mostPlanned is the largest review that plans: replaying a fleet costs a hundred times what the rest of its review does.
	mostPlanned = 10
	// longestReplay is the most of a period that is replayed.
	longestReplay = 2 * week
)

// Planning is what the planned strategy would do for a fleet, whichever strategy it has.
type Planning struct {
	// Summary is the verdict of the replay, or says why there is none.
	Summary string `json:"summary"`
	// PlannedWins is true when planned would have asked less than reactive, with no more overload.
	PlannedWins poller.Optional[bool] `json:"plannedWins"`
	Planned     *replay.Score         `json:"planned"`
	Reactive    *replay.Score         `json:"reactive"`
	// Changes are those planned for the next week. They are null when there is no forecast.
	Changes []PlannedChange `json:"changes"`
}

// PlannedChange is a change of size to approve at a time.
type PlannedChange struct {
	At   time.Time `json:"at"`
	From int       `json:"from"`
	To   int       `json:"to"`
	// Expected is the peak or the calendar's floor that the new size is for, which is due at PeakAt.
	Expected string    `json:"expected"`
	PeakAt   time.Time `json:"peakAt"`
}

// plan works from samples that reach back as far as the forecast remembers.
func (e *evidence) plan(ctx context.Context, f *Fleet, samples []history.Sample) *Planning {
	if !f.CurrentKnown || e.fleet.Live.Removed {
		return &Planning{Summary: "There is no plan, because the fleet's present size is unknown."}
	}
	study := e.study()
	if study.Doubt != "" {
		return &Planning{Summary: "There is no plan, because " + study.Doubt + "."}
	}
	p := &Planning{Changes: e.changes(study, f)}
	if e.brief() || f.Coverage < leastCoverage {
		p.Summary = "The period has too little history to compare the planned strategy with the reactive one."
	} else if err := e.compare(ctx, p, samples); err != nil {
		p.Summary = fmt.Sprintf("The planned strategy could not be compared with the reactive one: %v.", err)
	}
	return p
}

// changes lay the calendar's floors over the forecast's plan. They start from the size that the review approves, and never undo it.
func (e *evidence) changes(study *plan.Study, f *Fleet) []PlannedChange {
	var times []time.Time
	for _, s := range study.Plan {
		times = append(times, s.From)
	}
	for _, floor := range e.floors {
		times = append(times, later(floor.From, e.to), floor.Until)
	}
	times = slices.DeleteFunc(times, func(t time.Time) bool { return t.IsZero() || t.After(e.to.Add(week)) })
	slices.SortFunc(times, time.Time.Compare)

	changes, size := []PlannedChange{}, max(f.Current, f.floor)
	stretch := plan.Stretch{Size: size}
	for i, at := range times {
		for _, s := range study.Plan {
			if !s.From.After(at) {
				stretch = s
			}
		}
		c := PlannedChange{e.local(at), size, max(stretch.Size, f.floor), study.Unit.Describe(stretch.Peak), e.local(stretch.PeakAt)}
		// The plan's first stretch may have begun before now.
		inForce := e.floors.only(func(f plan.Floor) bool { return f.Overlaps(later(at, e.to), later(at, e.to)) }).highest()
		if floor := e.settings.Bound(inForce.Size, size); inForce.Size > 0 && floor > c.To {
			c.To, c.Expected, c.PeakAt = floor, inForce.Entry.Floor()+" in the calendar"+inForce.Entry.Aside(), c.At
		} else if stretch.PeakAt.Before(at) {
			peak := peakBetween(study.Coming, at, times[i:])
			c.Expected, c.PeakAt = study.Unit.Describe(peak.Demand), e.local(later(peak.Start, at))
		}
		if c.To != size {
			changes, size = append(changes, c), c.To
		}
	}
	return changes
}

// peakBetween returns the highest expectation from one time until the first of the others that is later.
func peakBetween(coming []plan.Expectation, from time.Time, others []time.Time) (peak plan.Expectation) {
	next := slices.IndexFunc(others, from.Before)
	for _, x := range coming {
		if x.Start.Add(plan.Slot).After(from) && (next < 0 || x.Start.Before(others[next])) && x.Demand > peak.Demand {
			peak = x
		}
	}
	return peak
}

func (e *evidence) compare(ctx context.Context, p *Planning, samples []history.Sample) error {
	in := replay.Recorded(samples, e.fleet.Settings(), e.fleet.Profile.Capacity.Cells, e.fleet.Profile.Capacity.MemoryBytes)
	demand, err := replay.NewDemand(in.Points, 1)
	if err != nil {
		return err
	}
	length := min(e.to.Sub(e.from), longestReplay)
	planned, reactive, err := replay.Strategies(ctx, demand, e.to.Add(-length),
		replay.Options{Settings: in.Settings, Calendar: e.fleet.Profile.Calendar(), CellCap: in.CellCap, ApprovalDelay: in.Settings.LeadTime})
	if err != nil {
		return err
	}
	wins := planned.Asks < reactive.Asks && planned.OverloadedMinutes <= reactive.OverloadedMinutes
	verdict := "no better than"
	if wins {
		verdict = "better than"
	}
	p.PlannedWins, p.Planned, p.Reactive = poller.Known(wins), &planned, &reactive
	p.Summary = fmt.Sprintf("In a replay of the last %s, with each approval %s late, the planned strategy did %s the reactive one. "+
		"Planned %s. Reactive %s.", span(length), span(in.Settings.LeadTime), verdict, scored(&planned), scored(&reactive))
	return nil
}

func scored(s *replay.Score) string {
	return fmt.Sprintf("used %.1f nodes on average, with %s and %s a week", s.MeanNodes,
		english.Plural(int(math.Round(s.Asks)), "approval", ""), english.Plural(int(math.Round(s.OverloadedMinutes)), "overloaded minute", ""))
}

// clearlyBetter reports that planned would have saved a third of the approvals, and three a week, for at most a tenth more nodes.
func (p *Planning) clearlyBetter() bool {
	return p.PlannedWins.Is(true) && p.Reactive.Asks-p.Planned.Asks >= max(p.Reactive.Asks/3, 3) && p.Planned.MeanNodes <= 1.1*p.Reactive.MeanNodes
}
