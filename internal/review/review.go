// Package review answers, from history, the questions of a weekly look at each
// fleet: is it the right size, was the advice right, and what is there to approve?
//
// It has no rule of its own for load, doubt or size. It sizes the loads that
// history recorded with [recommend.Capacity.Size], and heeds the doubts recorded with them.
package review

import (
	"fmt"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/report/chart"
	"github.com/celld-exporter/celld-exporter/poller"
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
	// Only picks fleets by NAME or NAMESPACE/NAME. A fleet must match each of these lists that is not empty.
	Only, Namespaces, Clusters []string
	// WhatIf, unless nil, asks a question in place of the decisions.
	WhatIf *WhatIf
	// MostDetailed, if known, is how many fleets get their [Details], the most pressing first.
	MostDetailed poller.Optional[int]
	// Charts are drawn only on request, since only HTML shows them.
	Charts bool
	// Plans adds each fleet's [Planning], unless there are too many fleets.
	Plans bool
	// FlagOf, unless nil, returns the flag with which a printed command reads a source, or "" if none can.
	FlagOf func(history.Source) string
}

// Review is a period's account of every fleet. Those that need a decision come first.
type Review struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// WhatIf is the question that was asked. It is null in a review of the fleets as they are.
	WhatIf *WhatIf `json:"whatIf"`
	// CostChanges total the decisions, or the answers to WhatIf, in each currency.
	CostChanges []CostChange `json:"costChanges"`
	Fleets      []Fleet      `json:"fleets"`
	// Warnings say why history may lack something.
	Warnings []string `json:"warnings"`
	// Unmatched names each fleet, namespace or cluster that was asked for and has no history.
	Unmatched []string `json:"-"`

	request Request
}

// Fleet is one fleet's part of a [Review].
type Fleet struct {
	Cluster   poller.Optional[string] `json:"cluster"`
	Namespace string                  `json:"namespace"`
	Name      string                  `json:"fleet"`
	LastSeen  time.Time               `json:"lastSeen"`
	// Current is the size at the last poll. Unless CurrentKnown, it is only the number of nodes that were listed.
	Current      int  `json:"current"`
	CurrentKnown bool `json:"currentKnown"`

	Decision Decision `json:"decision"`
	// Urgent is true when the decision is for a service that is being harmed now.
	Urgent   bool   `json:"urgent"`
	Headline string `json:"headline"`
	// Reason gives the grounds for the decision and the standing size, in whole sentences.
	Reason string       `json:"reason"`
	Steps  []fleet.Step `json:"steps"`
	// StandingSize would have carried the period's peak. With StandingAtMost, fewer nodes may well do.
	StandingSize   poller.Optional[int] `json:"standingSize"`
	StandingAtMost bool                 `json:"standingAtMost"`
	// Approve is the size to go to: the standing size, or more if open advice asks for it.
	Approve poller.Optional[int] `json:"approve"`
	// Apply is the whole change. FirstStep removes one node, when more than one is to go.
	Apply     *fleet.Change `json:"apply"`
	FirstStep *fleet.Change `json:"firstStep"`
	// CostChangePerMonth is what the decision itself would add to the bill; a saving is negative.
	CostChangePerMonth poller.Optional[float64] `json:"costChangePerMonth"`
	Currency           poller.Optional[string]  `json:"currency"`
	// WhatIf answers the review's question, if it has one.
	WhatIf *Answer `json:"whatIf"`
	// Schedule is null in a review of many fleets, unless the fleet follows one.
	Schedule *Schedule `json:"schedule"`

	Load
	// FromPrometheus is the share of the period whose history came from Prometheus, and not from a daemon's polls.
	FromPrometheus float64  `json:"fromPrometheus"`
	NodeHours      Spending `json:"nodeHours"`
	// Cost is NodeHours at the fleet's costPerNodeHour.
	Cost *Spending `json:"cost"`
	Details

	entry history.Entry
	// nodeChange is the nodes that the decision adds or removes.
	nodeChange int
	// floor is the smallest size that a plan may show.
	floor int
	// approveSchedule is the step for a schedule that is offered.
	approveSchedule fleet.Step
}

// Details are the parts of a fleet's review that no decision depends on. They take most of its time and memory.
type Details struct {
	// Previous is the period before, if anything was recorded then.
	Previous *Previous `json:"previous"`
	Growth   *Growth   `json:"growth"`
	// Planning is null in a review of many fleets.
	Planning *Planning `json:"planning"`

	Recommendations []Recommendation  `json:"recommendations"`
	Resizes         []history.Resize  `json:"resizes"`
	Findings        []history.Finding `json:"findings"`

	detailed bool
	charts   []*chart.Chart
}

// ID returns the fleet's identity within its cluster.
func (f *Fleet) ID() fleet.ID { return fleet.ID{Namespace: f.Namespace, Name: f.Name} }

// title tells the fleet from any namesake in another cluster.
func (f *Fleet) title() string {
	return f.ID().String() + when(f.Cluster, func(cluster string) string { return " (" + cluster + ")" })
}

// Empty returns a review of no fleet.
func Empty(request Request) *Review {
	to := request.To.Truncate(time.Millisecond)
	return &Review{
		From: to.Add(-request.Period), To: to, WhatIf: request.WhatIf,
		CostChanges: []CostChange{}, Fleets: []Fleet{}, Warnings: []string{}, request: request,
	}
}
