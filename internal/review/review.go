// Package review answers, from history, the questions of a weekly look at each
// fleet: is it the right size, was the advice right, and what is there to approve?
package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/apply"
	"github.com/celld-exporter/celld-exporter/internal/chart"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/forecast"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

const (
	day  = 24 * time.Hour
	week = 7 * day

	// longestPeriod bounds the time and memory that a review can take.
	longestPeriod = 366 * day
)

// CheckPeriod refuses a period that cannot be reviewed.
func CheckPeriod(period time.Duration) error {
	if period <= 0 || period > longestPeriod {
		return fmt.Errorf("a period must be above 0 and at most %dd, as in 7d", longestPeriod/day)
	}
	return nil
}

// Request says what to review.
type Request struct {
	// To is the end of the period, and its zone is that of every time in the review.
	To     time.Time
	Period time.Duration
	// Only, unless empty, picks fleets by NAME or NAMESPACE/NAME.
	Only []string
	// Charts are drawn only on request, since only HTML shows them.
	Charts bool
	// Plans adds each fleet's [Planning], unless there are too many fleets.
	Plans bool
}

// Names reports whether name, which is NAME or NAMESPACE/NAME, picks a fleet.
func Names(name string, id fleet.ID) bool { return name == id.Name || name == id.String() }

// Review is a period's account of every fleet. Those that need a decision come first.
type Review struct {
	From   time.Time `json:"from"`
	To     time.Time `json:"to"`
	Fleets []Fleet   `json:"fleets"`
	// Warnings say why history may lack something.
	Warnings []string `json:"warnings"`

	// unplanned is true when plans were asked for, and there were too many fleets.
	unplanned bool
}

// Fleet is one fleet's part of a [Review].
type Fleet struct {
	Namespace string    `json:"namespace"`
	Name      string    `json:"fleet"`
	LastSeen  time.Time `json:"lastSeen"`
	Current   int       `json:"current"`
	// StandingSize would have carried the period's peak at target. Reason says why, or why it is unknown.
	StandingSize poller.Optional[int] `json:"standingSize"`
	Reason       string               `json:"reason"`
	Decision     Decision             `json:"decision"`
	// Approve is the size to go to: the standing size, or more if open advice asks for it.
	Approve poller.Optional[int] `json:"approve"`
	// Apply goes all the way. FirstStep removes one node, when more than one is to go.
	Apply     *apply.Change `json:"apply"`
	FirstStep *apply.Change `json:"firstStep"`

	Load
	// Previous is the period before, if anything was recorded then.
	Previous  *Previous `json:"previous"`
	NodeHours Spending  `json:"nodeHours"`
	// Cost is NodeHours at the fleet's costPerNodeHour.
	Cost   *Spending `json:"cost"`
	Growth *Growth   `json:"growth"`
	// Planning is null in a review of many fleets.
	Planning *Planning `json:"planning"`

	Recommendations []Recommendation  `json:"recommendations"`
	Resizes         []history.Resize  `json:"resizes"`
	Findings        []history.Finding `json:"findings"`

	settings recommend.Settings
	charts   []*chart.Chart
}

// ID returns the fleet's identity.
func (f *Fleet) ID() fleet.ID { return fleet.ID{Namespace: f.Namespace, Name: f.Name} }

// Empty returns a review of no fleet.
func Empty(request Request) *Review {
	to := request.To.Truncate(time.Millisecond)
	return &Review{From: to.Add(-request.Period), To: to, Fleets: []Fleet{}, Warnings: []string{}}
}

// Build reviews a source's fleets. It works on one while it reads the next, and holds the samples of only a few.
func Build(ctx context.Context, source history.Source, request Request) (*Review, error) {
	if err := CheckPeriod(request.Period); err != nil {
		return nil, err
	}
	fleets, err := source.Fleets(ctx)
	if err != nil {
		return nil, err
	}
	fleets = slices.DeleteFunc(fleets, func(f history.Fleet) bool {
		return len(request.Only) > 0 && !slices.ContainsFunc(request.Only, func(name string) bool { return Names(name, f.ID()) })
	})
	review := Empty(request)
	plans := request.Plans && len(fleets) <= mostPlanned
	review.unplanned = request.Plans && !plans
	read := make(chan *evidence, 2)
	var working sync.WaitGroup
	working.Go(func() {
		for e := range read {
			if e.examine(); len(e.samples) > 0 {
				f := e.review(request.Charts)
				if plans {
					f.Planning = e.plan(ctx, &f, e.remembered.Samples)
				}
				review.Fleets = append(review.Fleets, f)
			}
		}
	})
	for _, recorded := range fleets {
		e := &evidence{fleet: recorded, settings: recorded.Settings(), from: review.From, to: review.To}
		if e.recorded, err = source.Period(ctx, recorded.ID(), e.recordedFrom(), e.to); err == nil && plans {
			e.remembered, err = source.Period(ctx, recorded.ID(), e.to.Add(-forecast.Memory), e.to)
		}
		if err != nil {
			break
		}
		read <- e
	}
	close(read)
	working.Wait()
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	slices.SortStableFunc(review.Fleets, func(a, b Fleet) int { return cmp.Compare(a.rank(), b.rank()) })
	return review, nil
}
