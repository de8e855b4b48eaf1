package review

import (
	"context"
	"fmt"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/forecast"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/replay"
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
	// Expected is the peak that the new size is for, which is due at PeakAt.
	Expected string    `json:"expected"`
	PeakAt   time.Time `json:"peakAt"`
}

// plan works from samples that reach back as far as the forecast remembers.
func (e *evidence) plan(ctx context.Context, f *Fleet, samples []history.Sample) *Planning {
	study := forecast.NewStudy(&e.fleet, samples, e.to)
	if study.Doubt != "" {
		return &Planning{Summary: "There is no plan, because " + study.Doubt + "."}
	}
	p := &Planning{Changes: []PlannedChange{}}
	size := e.fleet.Size
	for _, s := range study.Plan {
		if s.Size != size {
			p.Changes = append(p.Changes, PlannedChange{e.local(s.From), size, s.Size, study.Unit.Describe(s.Peak), e.local(s.PeakAt)})
		}
		size = s.Size
	}
	if e.brief() || f.Coverage < leastCoverage {
		p.Summary = "The period has too little history to compare the planned strategy with the reactive one."
	} else if err := e.compare(ctx, p, samples); err != nil {
		p.Summary = fmt.Sprintf("The planned strategy could not be compared with the reactive one: %v.", err)
	}
	return p
}

func (e *evidence) compare(ctx context.Context, p *Planning, samples []history.Sample) error {
	in := replay.Recorded(samples, e.fleet.Settings(), e.fleet.Profile.Capacity.Cells, e.fleet.Profile.Capacity.MemoryBytes)
	demand, err := replay.NewDemand(in.Points, 1)
	if err != nil {
		return err
	}
	length := min(e.to.Sub(e.from), longestReplay)
	planned, reactive, err := replay.Strategies(ctx, demand, e.to.Add(-length),
		replay.Options{Settings: in.Settings, CellCap: in.CellCap, ApprovalDelay: in.Settings.LeadTime})
	if err != nil {
		return err
	}
	wins := planned.Asks < reactive.Asks && planned.OverloadedMinutes <= reactive.OverloadedMinutes
	verdict := "would not have beaten"
	if wins {
		verdict = "would have beaten"
	}
	p.PlannedWins, p.Planned, p.Reactive = poller.Known(wins), &planned, &reactive
	p.Summary = fmt.Sprintf("Replayed over the last %s, with approvals %s late, planned %s reactive: "+
		"%.0f against %.0f asks a week, %.0f against %.0f overloaded minutes a week, and %.1f against %.1f nodes.",
		span(length), span(in.Settings.LeadTime), verdict, planned.Asks, reactive.Asks,
		planned.OverloadedMinutes, reactive.OverloadedMinutes, planned.MeanNodes, reactive.MeanNodes)
	return nil
}
