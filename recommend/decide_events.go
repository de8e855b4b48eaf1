package recommend

import (
	"time"

	"github.com/celld-exporter/celld-exporter/recommend/internal/window"
)

// openAdvice is the advice that nobody has answered yet. Only events change it.
type openAdvice struct {
	Up   addition `json:"up,omitzero"`
	Down removal  `json:"down,omitzero"`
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
func upIsOpen(_ *situation, open *openAdvice) bool            { return open.Up.Size > 0 }
func nothingAsksUp(_ *situation, open *openAdvice) bool       { return open.Up.Size == 0 }
func downIsOpen(_ *situation, open *openAdvice) bool          { return open.Down.Size > 0 }

// upWasAnswered is not true of a node that leaves or returns: the overload is still there.
func upWasAnswered(s *situation, open *openAdvice) bool {
	return s.resize.kind == answered || s.resize.kind == returned && s.current >= open.Up.Size
}

func plannedNodeWent(s *situation, open *openAdvice) bool {
	return s.resize.kind == removed && open.Down.Planned && s.current > open.Down.Size
}

func sizeChangedOtherwise(s *situation, open *openAdvice) bool {
	return s.resize.kind != unchanged && !plannedNodeWent(s, open)
}

func ownerPausesTheFleet(s *situation, _ *openAdvice) bool {
	return s.paused() && s.pause.withdrawsAdviceUp()
}

func upHasProvedFutile(s *situation, open *openAdvice) bool {
	return s.need(open.Up.Reason).futile != 0
}

// floorHasEnded needs no window, since a floor is no measurement that might come back.
func floorHasEnded(s *situation, open *openAdvice) bool {
	return open.Up.Reason == ReasonCalendar && !open.Up.urgent() && s.obs.Calendar.floor() < open.Up.Size
}

// needIsRipe is false in a pause, unless advice is already open or the pause is part of an urgent incident.
func needIsRipe(s *situation, open *openAdvice) bool {
	r := s.ripeNeed()
	return r.size > s.current && (!s.paused() || open.Up.Size > 0 || s.pause == inIncident && r.urgent)
}

func removalIsInDoubt(s *situation, open *openAdvice) bool {
	return len(s.doubts)+len(s.forbidding) > 0 || s.load.Answered > 0 && (!s.Capacity.Known() || open.Down.Planned != s.foreseen)
}

func removalIsProved(s *situation, open *openAdvice) bool {
	return s.mayRemove(&open.Up) && s.sizeToAdvise() < s.current && !s.leftToScheduler()
}

func closeBoth(*situation, openAdvice) openAdvice        { return openAdvice{} }
func closeUp(_ *situation, open openAdvice) openAdvice   { return openAdvice{Down: open.Down} }
func closeDown(_ *situation, open openAdvice) openAdvice { return openAdvice{Up: open.Up} }

// suspendUp keeps the id, so that the advice goes on under it if another signal asks at this same poll.
func suspendUp(_ *situation, open openAdvice) openAdvice {
	open.Up = addition{identity: open.Up.identity}
	return open
}

func restartUpWindow(s *situation, open openAdvice) openAdvice {
	open.Up.recent = window.Peak{}.Next(open.Up.Size, s.Now, 0)
	if open.Up.urgent() {
		open.Up.UrgentAt = s.Now
	}
	return open
}

func forgetOldCounts(_ *situation, open openAdvice) openAdvice {
	open.Up.recent = nil
	return open
}

func noteStep(s *situation, open openAdvice) openAdvice {
	open.Down.SteppedAt = s.Now
	return open
}

// retractUp lowers or closes advice up, once less has been enough, with a margin, for a whole scale-down window.
func retractUp(s *situation, open openAdvice) openAdvice {
	a, span := &open.Up, s.settings.ScaleDown.Window
	n, needed := s.largest(func(n *need) int { return n.toRetract })
	reason := n.name
	if least := s.minimum(); least > needed {
		needed, reason = least, ReasonBelowMinimum
	}
	if s.load.Answered == 0 || s.roll.Unheard+s.absent > 0 || s.need(a.Reason).unreadable {
		needed, reason = max(needed, a.Size), a.Reason // What is out of sight may still need it.
	}
	a.recent = a.recent.Next(needed, s.Now, span)

	calmed := a.urgent() && !s.Within(a.UrgentAt, span) && !s.urgentNow()
	if calmed {
		a.UrgentAt = time.Time{}
	}
	reasonHasPassed := !a.urgent() && !s.Within(a.ConfirmedAt, span) && s.need(a.Reason).toRetract <= s.current
	if enough := a.recent.Value(); enough <= s.current {
		*a = addition{}
	} else if enough < a.Size || calmed || reasonHasPassed {
		a.Size = min(a.Size, enough)
		if needed > s.current && reason != a.Reason {
			a.Reason, a.ConfirmedAt = reason, s.Now
		}
	}
	return open
}

// raiseUp opens advice up, grows it, or confirms it.
func raiseUp(s *situation, open openAdvice) openAdvice {
	a, r := &open.Up, s.ripeNeed()
	if a.Size == 0 {
		// Load that hovers at a boundary starts at the size where it would settle.
		r.size = max(r.size, min(s.excess.most, s.need(r.reason).toRetract))
	}
	if r.size > a.Size || r.urgent && !a.urgent() && r.size == a.Size {
		a.Size, a.Reason = r.size, r.reason
		a.recent = a.recent.Next(r.size, s.Now, s.settings.ScaleDown.Window)
		a.ConfirmedAt = s.Now
	}
	if r.reason == a.Reason && r.size == a.Size {
		a.ConfirmedAt = s.Now
	}
	if r.urgent {
		a.UrgentAt = s.Now
	}
	return open
}

// cutDownShort applies this poll's needs without their margin. A planned removal
// that has become too deep is made shallower, and any other is closed.
func cutDownShort(s *situation, open openAdvice) openAdvice {
	if s.load.Answered == 0 {
		return open // It outlasts one miss, and a second is a doubt.
	}
	open.Down.Size = max(open.Down.Size, s.minimum(), s.standing, s.nodesForOtherLimits())
	for i := range s.needs {
		open.Down.Size = max(open.Down.Size, s.needs[i].toKeep)
	}
	if open.Down.Size >= s.current {
		return closeDown(s, open)
	}
	return open
}

// openDown opens advice down, or deepens a planned removal that has not begun.
func openDown(s *situation, open openAdvice) openAdvice {
	switch size := s.sizeToAdvise(); {
	case open.Down.Size == 0:
		open.Down = removal{identity: identify(s.measured, identity{}, ScaleDown), Size: size, Planned: s.foreseen}
	case open.Down.SteppedAt.IsZero():
		open.Down.Size = min(open.Down.Size, size)
	}
	return open
}
