package fleet

import (
	"slices"

	"github.com/celld-exporter/celld-exporter/recommend"
)

// Attention is what a fleet needs of a person. The greater comes first in a list.
type Attention int

// The levels of attention.
const (
	NeedsNothing Attention = iota
	NeedsRemoval           // Nodes can go.
	NeedsFix               // A fault will not mend itself, or a step waits for somebody.
	NeedsGrowth            // Nodes should be added.
	NeedsLook              // We cannot see the fleet, or it has a critical finding.
	NeedsRescue            // Its users are being harmed.
)

// NeedsPerson reports whether there is anything for a person to do.
func (a Attention) NeedsPerson() bool { return a > NeedsNothing }

// Condition is what [Condition.Attention] reads. It can be filled from live advice, or from history.
type Condition struct {
	Action recommend.Action
	Reason recommend.Reason
	Urgent bool
	// Waiting is true when the advice has a step, or something blocks the nodes that it needs.
	Waiting bool
	// Findings has the severity of each open finding that is not muted.
	Findings []recommend.Severity
	// StaleList is true when the list of nodes may be out of date.
	StaleList bool
	// Overdue is true when the fleet should have been polled again by now.
	Overdue bool
}

// Attention is the one rule for who needs a person, on the pages, in status and in the review.
// Growth that the calendar declines needs nobody, but harm and faults do, whatever was declined.
func (c Condition) Attention() Attention {
	switch {
	case c.Overdue:
		return NeedsLook // All else is from a poll that is too old to trust.
	case c.Urgent:
		return NeedsRescue
	case c.Reason == recommend.ReasonNoData, slices.Contains(c.Findings, recommend.Critical):
		return NeedsLook
	case c.Action == recommend.ScaleUp:
		return NeedsGrowth
	case c.StaleList, slices.Contains(c.Findings, recommend.Warning):
		return NeedsFix
	case c.Action == recommend.ScaleDown:
		return NeedsRemoval
	case c.Waiting && c.Reason != recommend.ReasonDeclined:
		return NeedsFix
	}
	return NeedsNothing
}

// Condition returns what the advice itself says of the fleet.
func (a *Advice) Condition() Condition {
	c := Condition{Action: a.Action, Reason: a.Reason, Urgent: a.Urgent, Waiting: len(a.Steps) > 0 || a.Blocked != nil}
	for _, finding := range a.Findings {
		c.Findings = append(c.Findings, finding.Severity)
	}
	return c
}
