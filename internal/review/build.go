package review

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan"
)

// Build reviews a source's fleets. It holds the samples of only a few at a time.
func Build(ctx context.Context, source history.Source, request Request) (*Review, error) {
	if err := CheckPeriod(request.Period); err != nil {
		return nil, err
	}
	entries, err := history.List(ctx, source)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry history.Entry) bool { return !request.Picks(&entry.Fleet) })

	r := Empty(request)
	if request.WhatIf != nil {
		r.Warnings = append(r.Warnings, request.WhatIf.warnings...)
	}
	// Where only some fleets get details, the decisions must first say which.
	inOnePass := len(entries) <= request.MostDetailed.Or(len(entries))
	plans := request.Plans && request.WhatIf == nil && len(entries) <= mostPlanned
	err = r.readEach(ctx, entries, inOnePass, plans && inOnePass, func(e *evidence) {
		r.Warnings = append(r.Warnings, e.recorded.Warnings...)
		if len(e.samples) == 0 {
			return
		}
		f := e.review(ctx)
		if inOnePass {
			f.Details = e.details(ctx, &f)
		}
		r.Fleets = append(r.Fleets, f)
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(r.Fleets, func(a, b Fleet) int { return cmp.Compare(a.rank(), b.rank()) })
	r.CostChanges, r.Unmatched = r.totalCostChanges(), r.unmatched()
	if !inOnePass {
		first := r.Fleets[:min(request.MostDetailed.Or(0), len(r.Fleets))]
		if err := r.detailEach(ctx, first, func(i int, details Details) { first[i].Details = details }); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// detailEach reads the fleets again, and passes on the details of each in turn.
func (r *Review) detailEach(ctx context.Context, fleets []Fleet, use func(i int, details Details)) error {
	entries := make([]history.Entry, len(fleets))
	for i := range fleets {
		entries[i] = fleets[i].entry
	}
	i := 0
	return r.readEach(ctx, entries, true, false, func(e *evidence) {
		use(i, e.details(ctx, &fleets[i]))
		i++
	})
}

// readEach calls use with each fleet's evidence in turn, while it reads the next.
func (r *Review) readEach(ctx context.Context, entries []history.Entry, forDetails, forPlans bool, use func(*evidence)) (err error) {
	read := make(chan *evidence)
	var working sync.WaitGroup
	working.Go(func() {
		for e := range read {
			e.examine()
			use(e)
		}
	})
	for _, entry := range entries {
		e := &evidence{fleet: entry.Fleet, sources: entry.Sources, request: &r.request, from: r.From, to: r.To, plans: forPlans}
		// Whether a schedule in force still serves is a decision, so it is weighed however many fleets there are.
		e.schedules = forPlans || r.request.Plans && r.WhatIf == nil && onSchedule(&entry.Fleet)
		from := e.from
		if forDetails {
			from = e.recordedFrom()
		}
		if e.recorded, err = e.sources.Period(ctx, entry.ID(), from, e.to); err == nil && (e.schedules || plan.HasFloorByLoad(e.fleet.Profile.Calendar(), e.to, e.to.Add(week))) {
			e.remembered, err = e.sources.Period(ctx, entry.ID(), e.to.Add(-plan.Memory), e.to)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			break
		}
		read <- e
	}
	close(read)
	working.Wait()
	return cmp.Or(err, ctx.Err())
}
