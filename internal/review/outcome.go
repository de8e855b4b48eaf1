package review

import (
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Recommendation is one piece of advice up or down, and what came of it.
type Recommendation struct {
	ID     string           `json:"id"`
	Action recommend.Action `json:"action"`
	Reason recommend.Reason `json:"reason"`
	Urgent bool             `json:"urgent"`
	// Current is the fleet's size when the advice opened, and Recommended the size that it last asked for.
	Current     int                        `json:"current"`
	Recommended int                        `json:"recommended"`
	Summary     string                     `json:"summary"`
	Since       time.Time                  `json:"since"`
	Until       poller.Optional[time.Time] `json:"until"`
	Outcome     Outcome                    `json:"outcome"`
	// DeclinedBy describes the floor, with its note, if the outcome is declined.
	DeclinedBy poller.Optional[string] `json:"declinedBy"`
	// WaitedMinutes run until the first change of size or, with none, for as long as the advice stood.
	WaitedMinutes float64   `json:"waitedMinutes"`
	Hindsight     Hindsight `json:"hindsight"`
}

// Outcome is what people did with advice.
type Outcome string

// The outcomes.
const (
	Open           Outcome = "open"
	Followed       Outcome = "followed"        // The fleet reached the size asked for, or passed it.
	PartlyFollowed Outcome = "partly_followed" // It went that way, but not as far.
	Overridden     Outcome = "overridden"      // It went the other way.
	Declined       Outcome = "declined"        // A floor in the calendar put an end to it.
	Lapsed         Outcome = "lapsed"          // The advice ended with no change of size.
)

// grace is how long after advice has closed a change of size still answers it.
// Following advice closes it early: a node drains before it leaves the list,
// and several new nodes are listed one by one.
const grace = 15 * time.Minute

func (e *evidence) recommendations() []Recommendation {
	list := []Recommendation{}
	all, resizes := e.recorded.Advice, e.recorded.Resizes
	for i := range all {
		a := &all[i]
		open := e.stands(a)
		if a.Until.Before(e.from) && !open {
			continue
		}
		// Since is in whole seconds. A change seen on the poll that opened the advice came before it.
		for len(resizes) > 0 && (resizes[0].At.Before(a.Since) || resizes[0].To == a.From && resizes[0].At.Sub(a.Since) < time.Second) {
			resizes = resizes[1:]
		}
		stood := e.stoodUntil(a, resizes)
		deadline := stood.Add(grace)
		if i+1 < len(all) && all[i+1].Since.Before(deadline) {
			deadline = later(stood, all[i+1].Since)
		}
		outcome, answered := e.outcomeOf(a, resizes, stood, deadline)
		if outcome == Lapsed && a.DeclinedBy != "" {
			outcome = Declined
		}
		r := Recommendation{
			ID: a.ID, Action: a.Action, Reason: a.Reason, Urgent: a.Urgent, Current: a.From, Recommended: a.To, Summary: a.Summary,
			Since: e.local(a.Since), Until: poller.Known(e.local(a.Until)), Outcome: outcome,
			WaitedMinutes: figure(answered.Sub(a.Since).Minutes()),
		}
		if outcome == Declined {
			r.DeclinedBy = poller.Known(a.DeclinedBy)
		}
		if open {
			r.Outcome, r.Until = Open, poller.Optional[time.Time]{}
		}
		r.Hindsight = e.hindsight(a, r.Outcome, answered)
		list = append(list, r)
	}
	return list
}

// stoodUntil is when advice ended or, if nobody saw the fleet from then until it had changed size, when that was seen.
func (e *evidence) stoodUntil(a *history.Advice, resizes []history.Resize) time.Time {
	if len(resizes) == 0 {
		return a.Until
	}
	// Only whole samples between the two can show that, and the last poll may reach into the one after its own.
	from, to := a.Until.Add(2*history.SampleWidth).Truncate(history.SampleWidth), resizes[0].At.Truncate(history.SampleWidth)
	seen := func(s history.Sample) bool { return s.Observed > 0 }
	if !from.Before(to) || slices.ContainsFunc(history.Between(e.recorded.Samples, from, to), seen) {
		return a.Until
	}
	return resizes[0].At
}

// outcomeOf judges advice by the changes of size since it opened, and returns when it stopped waiting.
func (e *evidence) outcomeOf(a *history.Advice, resizes []history.Resize, stood, deadline time.Time) (Outcome, time.Time) {
	way := 1
	if a.Action == recommend.ScaleDown {
		way = -1
	}
	outcome, answered := Lapsed, a.Until
	for _, resize := range resizes {
		if resize.At.After(deadline) {
			break
		}
		if (resize.To-resize.From)*way < 0 {
			if e.isStep(resize) {
				continue
			}
			if outcome == Lapsed && !resize.At.After(stood) {
				return Overridden, resize.At
			}
			break
		}
		if outcome == Lapsed {
			outcome, answered = PartlyFollowed, resize.At
		}
		if (resize.To-a.To)*way >= 0 {
			return Followed, answered
		}
	}
	return outcome, answered
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func (f *Fleet) countOf(outcome Outcome) (n int) {
	for i := range f.Recommendations {
		if f.Recommendations[i].Outcome == outcome {
			n++
		}
	}
	return n
}
