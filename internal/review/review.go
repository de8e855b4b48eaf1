// Package review answers, from history, the questions of a weekly look at each fleet:
// is it the right size, what changed, and what is there to approve?
//
// It gives data only. Package report puts a review into words, and fills in the fields that hold them.
// Loads become nodes by [recommend.Capacity.Size], as they do in live advice.
package review

import (
	"fmt"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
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
	Labels                     fleet.Selector
	// WhatIf, unless nil, asks a question in place of the decisions.
	WhatIf *WhatIf

	// Plans works out each [Outlook] that no [OutlookSource] has, which can take seconds for each fleet.
	Plans bool
	// Progress, unless nil, is told how many fleets are done.
	Progress func(done, total int)

	// MostDetailed, if known, is the most fleets for which a review holds [Details]. A larger one holds none.
	MostDetailed poller.Optional[int]
	// Inspect, unless nil, is shown the samples of each fleet that gets details, one fleet at a time. The review does not keep them.
	Inspect func(*Fleet, []fleet.Sample)
}

// PicksName reports whether a fleet is among those asked for, whatever its labels.
func (r *Request) PicksName(f *history.Fleet) bool {
	among := func(names []string, name string) bool { return len(names) == 0 || slices.Contains(names, name) }
	named := len(r.Only) == 0 || slices.ContainsFunc(r.Only, f.ID().Matches)
	return named && among(r.Namespaces, f.Namespace) && among(r.Clusters, f.Cluster)
}

// Review is a period's account of every fleet. Those that need a decision come first.
type Review struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// WhatIf is the question that was asked. It is null in a review of the fleets as they are.
	WhatIf *WhatIf `json:"whatIf"`
	// CostChanges total the decisions, or the answers to WhatIf, in each currency.
	CostChanges []CostChange `json:"costChanges"`
	// Warnings say why history may lack something.
	Warnings []string `json:"warnings"`
	// Fleets come last, so that they can be written one at a time.
	Fleets []Fleet `json:"fleets"`

	Request Request `json:"-"`
}

// Decisions returns the fleets that need a decision, the most pressing first.
func (r *Review) Decisions() []Fleet {
	if i := slices.IndexFunc(r.Fleets, func(f Fleet) bool { return !f.NeedsDecision() }); i >= 0 {
		return r.Fleets[:i]
	}
	return r.Fleets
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
	// Urgent is true when the fleet's users are being harmed now.
	Urgent bool `json:"urgent"`
	// Headline and Reason are the decision and its Grounds in words.
	Headline string       `json:"headline"`
	Reason   string       `json:"reason"`
	Grounds  Grounds      `json:"-"`
	Steps    []fleet.Step `json:"steps"`
	// StandingSize would have carried the period's peak, whatever the maximum. With StandingAtMost, fewer nodes may well do.
	StandingSize   poller.Optional[int] `json:"standingSize"`
	StandingAtMost bool                 `json:"standingAtMost"`
	// Approve is the size to go to, when the decision is to grow or to shrink.
	Approve poller.Optional[int] `json:"approve"`
	// Apply is the whole change. FirstStep removes one node, when more than one is to go.
	Apply     *fleet.Change `json:"apply"`
	FirstStep *fleet.Change `json:"firstStep"`
	// CostChangePerMonth is what the decision itself would add to the bill; a saving is negative.
	CostChangePerMonth poller.Optional[float64] `json:"costChangePerMonth"`
	Currency           poller.Optional[string]  `json:"currency"`
	// Declined is the change that an entry of the calendar says no to, if any.
	Declined *Declined `json:"declined"`
	// Offer is a way to run on fewer nodes than one size takes, if there is a sound one.
	Offer *Offer `json:"offer"`
	// Schedule and Planning are null until the fleet's [Outlook] has been worked out.
	Schedule *Schedule `json:"schedule"`
	Planning *Planning `json:"planning"`
	// WhatIf answers the review's question, if it has one.
	WhatIf *Answer `json:"whatIf"`

	Load
	// FromPrometheus is the share of the period whose history came from Prometheus, and not from a daemon's polls.
	FromPrometheus float64  `json:"fromPrometheus"`
	NodeHours      Spending `json:"nodeHours"`
	// Cost is NodeHours at the fleet's costPerNodeHour.
	Cost    *Spending `json:"cost"`
	Resizes []Resize  `json:"resizes"`
	Details

	// Recorded is the fleet as history has it, with the sources of that history.
	Recorded  history.Entry   `json:"-"`
	Attention fleet.Attention `json:"-"`
}

// ID returns the fleet's identity within its cluster.
func (f *Fleet) ID() fleet.ID { return f.Recorded.ID() }

// Details are the parts of a fleet's review that no decision depends on. They take most of its memory.
type Details struct {
	// Previous is the period before, if anything was recorded then.
	Previous        *Previous         `json:"previous"`
	Growth          *Growth           `json:"growth"`
	Recommendations []Recommendation  `json:"recommendations"`
	Findings        []history.Finding `json:"findings"`
}

// Detailed reports whether the details have been worked out.
func (d *Details) Detailed() bool { return d.Findings != nil }
