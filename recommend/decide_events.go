package recommend

import (
	"time"

	"github.com/celld-exporter/celld-exporter/recommend/internal/window"
)

// openAdvice is the advice that nobody has answered yet. Only events change it.
type openAdvice struct {
	up   addition
	down removal
}

// event is something that a poll can show, and what it does to open advice.
type event struct {
	happened func(*situation, *openAdvice) bool
	effect   func(*situation, openAdvice) openAdvice
}

// events are applied in this order at every poll.
var events = [...]event{
	// The ground has shifted.
	{pollsWereMissed, restartUpWindow},
	{gapWasLong, closeDown},
	{targetsOrLimitsChanged, forgetOldCounts},
	{workloadIsStopped, closeBoth},

	// The size has changed.
	{upWasAnswered, closeUp},
	{plannedNodeWent, noteStep},
	{sizeChangedOtherwise, closeDown},

	// Advice up needs only evidence.
	{ownerPausesTheFleet, closeUp},
	{upHasProvedFutile, suspendUp},
	{floorHasEnded, suspendUp},
	{upIsOpen, retractUp},
	{needIsRipe, raiseUp},
	{nothingAsksUp, closeUp},

	// Advice down needs proof.
	{upIsOpen, closeDown},
	{removalIsInDoubt, closeDown},
	{downIsOpen, cutDownShort},
	{removalIsProved, openDown},
}

func (open openAdvice) next(s *situation) openAdvice {
	for _, e := range events {
		if e.happened(s, &open) {
			open = e.effect(s, open)
		}
	}
	return open
}

func pollsWereMissed(s *situation, _ *openAdvice) bool        { return s.gap != noGap }
func gapWasLong(s *situation, _ *openAdvice) bool             { return s.gap == longGap }
func targetsOrLimitsChanged(s *situation, _ *openAdvice) bool { return s.rebased }
func workloadIsStopped(s *situation, _ *openAdvice) bool      { return s.stopped() }
func upIsOpen(_ *situation, open *openAdvice) bool            { return open.up.size > 0 }
func nothingAsksUp(_ *situation, open *openAdvice) bool       { return open.up.size == 0 }
func downIsOpen(_ *situation, open *openAdvice) bool          { return open.down.size > 0 }

// upWasAnswered is not true of a node that leaves or returns: the overload is still there.
func upWasAnswered(s *situation, open *openAdvice) bool {
	return s.resize.kind == added || s.resize.kind == incidental && s.current >= open.up.size
}

func plannedNodeWent(s *situation, open *openAdvice) bool {
	return s.resize.kind == removed && open.down.planned && s.current > open.down.size
}

func sizeChangedOtherwise(s *situation, open *openAdvice) bool {
	return s.resize.kind != unchanged && !plannedNodeWent(s, open)
}

func ownerPausesTheFleet(s *situation, _ *openAdvice) bool {
	return s.paused() && s.pause.withdrawsAdviceUp()
}

func upHasProvedFutile(s *situation, open *openAdvice) bool {
	return s.need(open.up.reason).futile != 0
}

// floorHasEnded needs no window, since a floor is no measurement that might come back.
func floorHasEnded(s *situation, open *openAdvice) bool {
	return open.up.reason == ReasonCalendar && !open.up.urgent() && s.obs.Calendar.floor() < open.up.size
}

// needIsRipe is false in a pause, unless advice is already open or the pause is part of an urgent incident.
func needIsRipe(s *situation, open *openAdvice) bool {
	r := s.ripeNeed()
	return r.size > s.current && (!s.paused() || open.up.size > 0 || s.pause == inIncident && r.urgent)
}

func removalIsInDoubt(s *situation, open *openAdvice) bool {
	return len(s.doubts)+len(s.forbidding) > 0 || s.load.Answered > 0 && (!s.Capacity.Known() || open.down.planned != s.foreseen)
}

func removalIsProved(s *situation, open *openAdvice) bool {
	return s.mayRemove(&open.up) && s.sizeToAdvise() < s.current && !s.leftToScheduler()
}

func closeBoth(*situation, openAdvice) openAdvice        { return openAdvice{} }
func closeUp(_ *situation, open openAdvice) openAdvice   { return openAdvice{down: open.down} }
func closeDown(_ *situation, open openAdvice) openAdvice { return openAdvice{up: open.up} }

// suspendUp keeps the id, so that the advice goes on under it if another signal asks at this same poll.
func suspendUp(_ *situation, open openAdvice) openAdvice {
	open.up = addition{identity: open.up.identity}
	return open
}

func restartUpWindow(s *situation, open openAdvice) openAdvice {
	open.up.recent = window.Peak{}.Next(open.up.size, s.Now, 0)
	if open.up.urgent() {
		open.up.urgentAt = s.Now
	}
	return open
}

func forgetOldCounts(_ *situation, open openAdvice) openAdvice {
	open.up.recent = nil
	return open
}

func noteStep(s *situation, open openAdvice) openAdvice {
	open.down.steppedAt = s.Now
	return open
}

// retractUp lowers or closes advice up, once less has been enough, with a margin, for a whole scale-down window.
func retractUp(s *situation, open openAdvice) openAdvice {
	a, span := &open.up, s.settings.ScaleDown.Window
	n, needed := s.largest(func(n *need) int { return n.toRetract })
	reason := n.name
	if least := s.minimum(); least > needed {
		needed, reason = least, ReasonBelowMinimum
	}
	if s.load.Answered == 0 || s.roll.Unheard+s.absent > 0 || s.need(a.reason).unreadable {
		needed, reason = max(needed, a.size), a.reason // What is out of sight may still need it.
	}
	a.recent = a.recent.Next(needed, s.Now, span)

	calmed := a.urgent() && !s.Within(a.urgentAt, span) && !s.urgentNow()
	if calmed {
		a.urgentAt = time.Time{}
	}
	reasonHasPassed := !a.urgent() && !s.Within(a.confirmedAt, span) && s.need(a.reason).toRetract <= s.current
	if enough := a.recent.Value(); enough <= s.current {
		*a = addition{}
	} else if enough < a.size || calmed || reasonHasPassed {
		a.size = min(a.size, enough)
		if needed > s.current && reason != a.reason {
			a.reason, a.confirmedAt = reason, s.Now
		}
	}
	return open
}

// raiseUp opens advice up, grows it, or confirms it.
func raiseUp(s *situation, open openAdvice) openAdvice {
	a, r := &open.up, s.ripeNeed()
	if a.size == 0 {
		// Load that hovers at a boundary starts at the size where it would settle.
		r.size = max(r.size, min(s.excess.most, s.need(r.reason).toRetract))
	}
	if r.size > a.size || r.urgent && !a.urgent() && r.size == a.size {
		a.size, a.reason = r.size, r.reason
		a.recent = a.recent.Next(r.size, s.Now, s.settings.ScaleDown.Window)
		a.confirmedAt = s.Now
	}
	if r.reason == a.reason && r.size == a.size {
		a.confirmedAt = s.Now
	}
	if r.urgent {
		a.urgentAt = s.Now
	}
	return open
}

// cutDownShort applies this poll's needs without their margin. A planned removal
// that has become too deep is made shallower, and any other is closed.
func cutDownShort(s *situation, open openAdvice) openAdvice {
	if s.load.Answered == 0 {
		return open // It outlasts one miss, and a second is a doubt.
	}
	open.down.size = max(open.down.size, s.minimum(), s.nodesForOtherLimits())
	for i := range s.needs {
		open.down.size = max(open.down.size, s.needs[i].toKeep)
	}
	if open.down.size >= s.current {
		return closeDown(s, open)
	}
	return open
}

// openDown opens advice down, or deepens a planned removal that has not begun.
func openDown(s *situation, open openAdvice) openAdvice {
	switch size := s.sizeToAdvise(); {
	case open.down.size == 0:
		open.down = removal{identity: identify(s.facts, identity{}, ScaleDown), size: size, planned: s.foreseen}
	case open.down.steppedAt.IsZero():
		open.down.size = min(open.down.size, size)
	}
	return open
}
