package recommend

import (
	"cmp"
	"fmt"
	"time"
)

// excess follows a need for more nodes than there are.
type excess struct {
	since time.Time
	most  int
}

// addition is open advice up; the zero addition is none. Its size may be above the maximum.
type addition struct {
	identity
	size   int
	reason Reason
	// evidence is what last confirmed the size, at confirmedAt.
	evidence    string
	confirmedAt time.Time
	// urgentAt is the last poll that showed harm, until a scale-down window has been calm.
	urgentAt time.Time
	// recent is the most that was needed, with a margin, in the last scale-down window.
	recent peak
}

func (a *addition) urgent() bool { return !a.urgentAt.IsZero() }

func (a *addition) restartWindow(now time.Time) {
	a.recent = peak{{now.UnixNano(), a.size}}
	if a.urgent() {
		a.urgentAt = now
	}
}

// updateAddition opens, grows, shrinks or closes advice up.
func (e *evaluation) updateAddition() {
	a := &e.state.addition
	// Advice whose signal has proved futile is closed, but goes on under its id if another asks at once.
	before := a.identity
	if e.stopped() || e.paused() && !e.pause.incident || e.need(a.reason).futile != "" {
		*a = addition{}
	}
	if e.stopped() {
		return
	}
	e.noteExcess()
	if a.size > 0 {
		e.retract()
	}
	if e.load.Answered == 0 {
		return
	}

	n, size, urgent := e.ripeNeed()
	if size <= e.current {
		return
	}
	if e.paused() && (!e.pause.incident || !urgent && a.size == 0) {
		e.state.denial.ripe = true
		return
	}
	if size > a.size || urgent && !a.urgent() && size == a.size {
		a.identity, a.size, a.reason = before, size, n.name
		a.recent = a.recent.next(size, e.now, e.settings.ScaleDown.Window)
	}
	if n.name == a.reason && size == a.size {
		a.evidence, a.confirmedAt = n.detail, e.now
	}
	if urgent {
		a.urgentAt = e.now
	}
}

// noteExcess times the scale-up window. A node's first missed poll does not
// break it: that node's load is unknown, not gone.
func (e *evaluation) noteExcess() {
	x := &e.state.excess
	_, needed := e.largest(nodesNeeded)
	switch {
	case needed > e.current:
		x.since, x.most = e.streak(x.since, true), max(x.most, needed)
	case e.roll.missed > 0 && e.roll.unheard == 0, e.load.Nodes == 0 && e.state.blindPolls < 2:
	default:
		*x = excess{}
	}
}

// ripeNeed returns the largest need that may become advice at this poll.
func (e *evaluation) ripeNeed() (n *need, size int, urgent bool) {
	if !e.coolingDown() {
		_, harmed := e.largest(func(n *need) int { return when(n.urgent, n.nodes) })
		urgent = harmed > e.current
		all := urgent || e.lasted(e.state.excess.since, e.settings.ScaleUp.Window)
		n, size = e.largest(func(n *need) int { return when(all || n.immediate, n.nodes) })
		if size > e.current && e.state.addition.size == 0 {
			// Load that hovers at a boundary starts at the size where it would settle.
			size = max(size, min(e.state.excess.most, n.toRetract))
		}
	}
	if least := e.settings.Bound(0, e.current); least > size {
		detail := fmt.Sprintf("the fleet has %s, below the minimum of %d", nodeCount(e.current), least)
		return &need{signal{name: ReasonBelowMinimum}, exactly(least, detail)}, least, urgent
	}
	return n, size, urgent
}

// retract lowers or closes unanswered advice, once less has been enough, with a
// margin, for a whole scale-down window.
func (e *evaluation) retract() {
	a, window := &e.state.addition, e.settings.ScaleDown.Window
	n, needed := e.largest(func(n *need) int { return n.toRetract })
	reason := n.name
	if least := e.settings.Bound(0, e.current); least > needed {
		needed, reason = least, ReasonBelowMinimum
	}
	if e.load.Answered == 0 || e.roll.unheard > 0 || e.need(a.reason).unreadable() {
		needed, reason = max(needed, a.size), a.reason
	} else if e.roll.missed > 0 && needed < a.size && a.recent != nil {
		return // One miss is no evidence either way, and in a large fleet some node is always missing one.
	}
	a.recent = a.recent.next(needed, e.now, window)

	calmed := a.urgent() && !e.within(a.urgentAt, window) && !e.urgentNow()
	if calmed {
		a.urgentAt = time.Time{}
	}
	if enough := a.recent.value(); enough <= e.current {
		*a = addition{}
	} else if enough < a.size || calmed || !a.urgent() && !e.within(a.confirmedAt, window) && e.need(a.reason).toRetract <= e.current {
		a.size = min(a.size, enough)
		if needed > e.current && reason != a.reason {
			a.reason, a.evidence, a.confirmedAt = reason, cmp.Or(e.need(reason).detail, "the fleet is below its minimum"), e.now
		}
	}
}

func (e *evaluation) adviseUp() (decision, bool) {
	a := &e.state.addition
	size := e.settings.Bound(a.size, e.current)
	if a.size == 0 || size <= e.current || e.load.Answered == 0 {
		return decision{}, false
	}
	a.identity = e.identify(a.identity, ScaleUp)

	outcome := fmt.Sprintf("add %s, to make %d", nodeCount(size-e.current), size)
	if n := e.need(a.reason); n.outcome != nil && a.confirmedAt.Equal(e.now) {
		outcome = cmp.Or(n.outcome(e, size), outcome)
	}
	summary := e.evidence() + "; " + outcome
	if size < a.size {
		summary += fmt.Sprintf(", which is the maximum, though %d are needed", a.size)
	}
	if (a.reason == ReasonCells || a.reason == ReasonMemory) && e.idleEvictionOff() {
		summary = idleEvictionRemedy + "; failing that, " + summary
	}
	return decision{a.identity, ScaleUp, a.reason, size, summary}, true
}

// evidence says why advice up is open.
func (e *evaluation) evidence() string {
	a := &e.state.addition
	if !a.confirmedAt.Equal(e.now) {
		return fmt.Sprintf("as of %s ago, %s, and the fleet has not had room to spare for %s since",
			span(e.now.Sub(a.confirmedAt)), a.evidence, span(e.settings.ScaleDown.Window))
	}
	evidence, n := a.evidence, e.need(a.reason)
	if since := e.state.excess.since; !n.immediate && n.nodes > 0 && e.lasted(since, time.Millisecond) {
		evidence += " for " + span(e.now.Sub(since))
	}
	if harm, nodes := e.largest(func(n *need) int { return when(n.urgent, n.nodes) }); nodes > 0 && !n.urgent {
		evidence = harm.detail + ", and " + evidence
	}
	return evidence
}
