package review

import (
	"slices"
	"sort"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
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
	// DeclinedBy describes the calendar's entry, with its note, if the outcome is declined.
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
	WasDeclined    Outcome = "declined"        // An entry of the calendar put an end to it.
	Lapsed         Outcome = "lapsed"          // The advice ended with no change of size.
)

// grace is how long after advice has closed a change of size still answers it.
// Following advice closes it early: a node drains before it leaves the list,
// and several new nodes are listed one by one.
const grace = 15 * time.Minute

// stands reports whether advice is still open. A fleet that has gone leaves none open.
func (e *evidence) stands(a *history.Advice) bool {
	return a.Open && !e.fleet.Live.Removed && e.to.Sub(e.fleet.Seen) <= day
}

// openAdvice returns a copy of the advice that stands, or nil.
func (e *evidence) openAdvice() *history.Advice {
	for _, a := range slices.Backward(e.recorded.Advice) {
		if e.stands(&a) {
			return &a
		}
	}
	return nil
}

// answered is advice, with what people did about it.
type answered struct {
	*history.Advice
	outcome Outcome
	// at is when the advice stopped waiting, and meanwhile are the changes of size that could answer it.
	at        time.Time
	meanwhile []history.Resize
}

// answers pairs all the recorded advice with the changes of size that answered it.
func (e *evidence) answers() []answered {
	all, resizes := e.recorded.Advice, e.recorded.Resizes
	answers := make([]answered, len(all))
	for i := range all {
		a := &all[i]
		// Since is in whole seconds. A change seen on the poll that opened the advice came before it.
		for len(resizes) > 0 && (resizes[0].At.Before(a.Since) || resizes[0].To == a.From && resizes[0].At.Sub(a.Since) < time.Second) {
			resizes = resizes[1:]
		}
		stood := e.stoodUntil(a, resizes)
		deadline := stood.Add(grace)
		if i+1 < len(all) && all[i+1].Since.Before(deadline) {
			deadline = later(stood, all[i+1].Since)
		}
		meanwhile := resizes[:sort.Search(len(resizes), func(j int) bool { return resizes[j].At.After(deadline) })]
		answers[i] = answered{Advice: a, outcome: Lapsed, at: a.Until, meanwhile: meanwhile}
		e.findOutcome(&answers[i], stood)
	}
	return answers
}

// stoodUntil is when advice ended or, if nobody saw the fleet from then until it had changed size, when that was seen.
func (e *evidence) stoodUntil(a *history.Advice, resizes []history.Resize) time.Time {
	if len(resizes) == 0 {
		return a.Until
	}
	// Only whole samples between the two can show that, and the last poll may reach into the one after its own.
	from, to := a.Until.Add(2*fleet.SampleWidth).Truncate(fleet.SampleWidth), resizes[0].At.Truncate(fleet.SampleWidth)
	if !from.Before(to) || e.observed(from, to) > 0 {
		return a.Until
	}
	return resizes[0].At
}

// findOutcome goes by the first change of size that answered advice, and by how far those after it went.
func (e *evidence) findOutcome(a *answered, stood time.Time) {
	up := a.Action == recommend.ScaleUp
	for _, r := range a.meanwhile {
		switch against := (r.To > r.From) != up; {
		case against && e.isStep(r):
			continue
		case against:
			if a.outcome == Lapsed && !r.At.After(stood) {
				a.outcome, a.at = Overridden, r.At
			}
			return
		case a.outcome == Lapsed:
			a.outcome, a.at = PartlyFollowed, r.At
		}
		if up && r.To >= a.To || !up && r.To <= a.To {
			a.outcome = Followed
			return
		}
	}
}

func (e *evidence) recommendations() []Recommendation {
	list := []Recommendation{}
	for _, a := range e.answers() {
		open, outcome := e.stands(a.Advice), a.outcome
		switch {
		case open:
			outcome = Open
		case a.Until.Before(e.from):
			continue
		case outcome == Lapsed && a.DeclinedBy != "":
			outcome = WasDeclined
		}
		judge := e.judgeRemoval
		if a.Action == recommend.ScaleUp {
			judge = e.judgeAddition
		}
		list = append(list, Recommendation{
			ID: a.ID, Action: a.Action, Reason: a.Reason, Urgent: a.Urgent, Current: a.From, Recommended: a.To, Summary: a.Summary,
			Since: e.local(a.Since), Until: knownIf(!open, e.local(a.Until)), WaitedMinutes: figure(a.at.Sub(a.Since).Minutes()),
			Outcome: outcome, DeclinedBy: knownIf(outcome == WasDeclined, a.DeclinedBy),
			Hindsight: Hindsight{Verdict: judge(a), SheddingMinutes: figure(a.Shedding.Minutes()), QueueingMinutes: figure(a.Queueing.Minutes())},
		})
	}
	return list
}

// Hindsight is whether what came next bore advice out, followed or not.
type Hindsight struct {
	Verdict Verdict `json:"verdict"`
	// Detail is the rest in words.
	Detail string `json:"detail"`
	// SheddingMinutes and QueueingMinutes are those spent while the advice waited.
	SheddingMinutes float64 `json:"sheddingMinutes"`
	QueueingMinutes float64 `json:"queueingMinutes"`
}

// Verdict is a [Hindsight] in a word.
type Verdict string

// The verdicts.
const (
	Right     Verdict = "right"
	Cautious  Verdict = "cautious"  // Advice up, when the fleet would have coped, over its target.
	Premature Verdict = "premature" // Advice down that would have had to be undone.
	Untested  Verdict = "untested"  // It is too soon to say, or too little was seen.
)

const (
	// upHorizon is how far past its end advice up is judged. It is for the load at hand.
	upHorizon = 3 * time.Hour
	// downHorizon is how long a removal must last to have been worth it: through the next daily peak.
	downHorizon = day
)

func (e *evidence) judgeAddition(a answered) Verdict {
	from, until := later(a.Since, e.recorded.Samples[0].Start), a.Until.Add(upHorizon)
	samples := fleet.Between(e.recorded.Samples, from, until)
	harmed := a.Shedding > 0 || a.Queueing > 0 && a.Queueing >= e.settings.ScaleUp.Window/2 || e.worstOverload(samples).Size > a.From
	// The fewest nodes that the load fits on when they are full, each at the limits that it had then.
	full, fewest := recommend.Targets{Cells: 100, Memory: 100}, 0
	if e.settings.Targets.CPU > 0 {
		full.CPU = 100
	}
	for i := range samples {
		capacity := samples[i].Limits
		fewest = max(fewest, capacity.Size(samples[i].Movable(capacity), full, recommend.ToAdd).Nodes().Or(0))
	}
	switch {
	case harmed, fewest > a.From, a.Reason == recommend.ReasonBelowMinimum, a.Reason == recommend.ReasonCalendar:
		return Right
	case fewest > 0 && e.sawNearlyAll(from, until):
		return Cautious
	}
	return Untested
}

// judgeRemoval goes from when advice was followed, or else from when it might first have been.
func (e *evidence) judgeRemoval(a answered) Verdict {
	at := later(a.Since, e.recorded.Samples[0].Start)
	if a.outcome == Followed || a.outcome == PartlyFollowed {
		at = a.at
	}
	from, until := at.Add(fleet.SampleWidth), at.Add(downHorizon) // The sample of that moment may hold load from before it.
	samples := fleet.Between(e.recorded.Samples, from, until)
	switch {
	case e.sizer.peak(samples, recommend.ToAdd).Size > a.To, e.worstOverload(samples).Size > a.To:
		return Premature
	case e.sawNearlyAll(from, until):
		return Right
	}
	return Untested
}

// sawNearlyAll reports whether a stretch of time is over, and samples vouch for nearly all of it.
func (e *evidence) sawNearlyAll(from, until time.Time) bool {
	seen := inSight(fleet.Between(e.recorded.Samples, from, until))
	return !until.After(e.to) && float64(seen) >= (1-mostInGaps)*float64(until.Sub(from))
}

// Resize is a change of size, and what it followed.
type Resize struct {
	history.Resize
	Followed Guide `json:"followed"`
}

// Guide is what a change of size followed.
type Guide string

// The guides. A change that fits several is put down to the first.
const (
	BySchedule Guide = "schedule"
	ByAdvice   Guide = "advice"
	ByReview   Guide = "review"
	ByNothing  Guide = "none"
)

// resizes returns the period's changes of size. No review is stored, so what an earlier one asked for is worked out again.
func (e *evidence) resizes() []Resize {
	advised := map[time.Time]bool{}
	for _, a := range e.answers() {
		for _, r := range a.meanwhile {
			advised[r.At] = advised[r.At] || goesToward(r, a.To) && (r.To > r.From) == (a.Action == recommend.ScaleUp)
		}
	}
	list, unexplained := []Resize{}, []int{}
	for _, r := range e.recorded.Resizes {
		guide := ByNothing
		switch {
		case r.At.Before(e.from):
			continue
		case e.isStep(r):
			guide = BySchedule
		case advised[r.At]:
			guide = ByAdvice
		default:
			unexplained = append(unexplained, len(list))
		}
		r.At = e.local(r.At)
		list = append(list, Resize{r, guide})
	}
	// A fleet that changes size unasked every day has an autoscaler of its own, which meets the review's size only by chance.
	if len(unexplained) <= int(max(e.period(), week)/day) {
		for _, i := range unexplained {
			if e.reviewAskedFor(list[i].Resize, list[i+1:]) {
				list[i].Followed = ByReview
			}
		}
	}
	return list
}

// goesToward reports whether a change goes toward a size, and not past it.
func goesToward(r history.Resize, size int) bool {
	return r.From < r.To && r.To <= size || size <= r.To && r.To < r.From
}

// reviewAskedFor reports whether a change is one that a review asked for: on the eve of it, or at the
// start of the period, when the last one was held. Removals go one by one, and an addition is made whole.
func (e *evidence) reviewAskedFor(r history.Resize, next []Resize) bool {
	whole := r
	for ; len(next) > 0 && next[0].To > whole.To && next[0].At.Sub(whole.At) <= grace; next = next[1:] {
		whole = next[0].Resize // New nodes may be listed one by one.
	}
	return slices.ContainsFunc([]time.Time{e.from, r.At}, func(held time.Time) bool {
		size := e.earlierSize(held.Truncate(fleet.SampleWidth), r.From)
		return goesToward(r, size) && (r.To < r.From || whole.To == size)
	})
}

// earlierSize returns the size that a week's review would have approved at an earlier time, by history alone.
func (e *evidence) earlierSize(held time.Time, current int) int {
	entry := *e.fleet
	entry.Size, entry.Live = current, history.Live{Action: entry.Live.Action}
	past := &evidence{fleet: &entry, from: held.Add(-week), to: held, recorded: e.recorded}
	past.recorded.Advice = nil
	if past.samples = fleet.Between(e.recorded.Samples, past.from, held); len(past.samples) == 0 {
		return current
	}
	f := Fleet{Current: current}
	past.examine()
	past.decide(&f)
	return f.Approve.Or(current)
}

// isStep reports whether a change of size went toward what the fleet's schedule then called for.
func (e *evidence) isStep(r history.Resize) bool {
	return slices.ContainsFunc(e.fleet.Profile.Calendar().Spans(r.At, r.At), func(span calendar.Span) bool {
		return e.ofSchedule(span.Entry) && goesToward(r, e.settings.Bound(span.Entry.Nodes, r.From))
	})
}
