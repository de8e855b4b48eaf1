package recommend

import (
	"fmt"
	"hash/fnv"
	"slices"
	"time"
)

// situation is all that a decision is made from. Nothing writes to it.
type situation struct {
	*measured
	windows
	kept
	heldBack heldBack
	// forbidding are the codes of the open findings that forbid a removal, muted or not.
	forbidding []Doubt
}

// decision is advice before it is put into words.
type decision struct {
	*situation
	open openAdvice

	identity
	action  Action
	reason  Reason
	advised int
}

// decide weighs a poll with the evidence so far, and says up, down or hold.
func decide(m memory, f *measured, found []Finding) (memory, *decision) {
	s := &situation{measured: f, windows: m.watch.windows.next(f, &m.Down), kept: m.kept.next(f, m.Needed)}
	for _, finding := range found {
		if finding.ForbidsRemoval {
			s.forbidding = append(s.forbidding, Doubt(finding.Code))
		}
	}
	s.heldBack = m.HeldBack.next(s)

	d := &decision{situation: s, open: m.openAdvice.next(s)}
	hold := identity{}
	switch {
	case s.advisesUp(&d.open.Up):
		d.open.Up.identity = identify(f, d.open.Up.identity, ScaleUp)
		d.identity, d.action, d.reason = d.open.Up.identity, ScaleUp, d.open.Up.Reason
		d.advised = s.allowed(max(d.open.Up.Size, s.obs.Calendar.floor()), s.current)
	case s.advisesDown(&d.open.Down):
		d.identity, d.action, d.reason, d.advised = d.open.Down.identity, ScaleDown, s.reasonForDown(), d.open.Down.Size
	default:
		hold = identify(f, m.Hold, Hold)
		d.identity, d.action, d.reason, d.advised = hold, Hold, d.holdReason(), s.current
	}

	m.openAdvice, m.Hold, m.HeldBack, m.kept, m.Needed = d.open, hold, s.heldBack, s.kept, s.peak.Value()
	m.watch.windows = s.windows
	m.watch.provedSince = f.Streak(s.provedSince, d.safeSize() < s.current && !s.closeEnoughForHPA())
	return m, d
}

func (w windows) next(f *measured, open *removal) windows {
	w.excess = w.excess.next(f)
	w.doubts = w.doubts.next(f, takingPlannedStep(f, open))
	if w.steadySince.IsZero() || f.rebased || f.resize.kind != unchanged {
		w.steadySince = f.Now
	}
	// Load that was counted in larger nodes may need all that there are.
	w.peak = w.peak.Next(max(f.nodesToRemove(), when(f.tighter, f.current)), f.Now, f.settings.ScaleDown.Window)
	return w
}

// urgent reports whether the fleet's users are being harmed, or were within the scale-down window.
func (d *decision) urgent() bool {
	return d.urgentNow() || d.open.Up.urgent() || slices.ContainsFunc(d.needs, func(n need) bool { return n.urgent && n.recurring })
}

// identity names advice for as long as it points one way.
type identity struct {
	ID    string    `json:"id,omitzero"`
	Since time.Time `json:"since,omitzero"`
}

func identify(f *measured, known identity, action Action) identity {
	if known.ID != "" {
		return known
	}
	hash := fnv.New64a()
	fmt.Fprintf(hash, "%q %q %s %d", f.settings.Namespace, f.settings.Fleet, action, f.realTime.UnixNano())
	return identity{fmt.Sprintf("%016x", hash.Sum64()), f.realTime}
}

// openAdvice is the advice that nobody has answered yet.
type openAdvice struct {
	Up   addition `json:"up,omitzero"`
	Down removal  `json:"down,omitzero"`
}

// next takes in a poll. Advice up needs only evidence, and advice down needs proof.
func (open openAdvice) next(s *situation) openAdvice {
	if s.stopped() {
		return openAdvice{}
	}
	up := open.Up.next(s)
	if up.Size > 0 {
		return openAdvice{Up: up}
	}
	return openAdvice{Down: open.Down.next(s)}
}

// holdReason returns the first reason for a hold that applies.
func (d *decision) holdReason() Reason {
	_, needed := d.needed()
	switch {
	case d.stopped():
		return ReasonStopped
	case d.load.Answered == 0:
		return ReasonNoData
	case d.pause != 0:
		return d.pause.reason()
	case d.futileNeed() != nil:
		return ReasonNodesWillNotHelp
	case d.beyondLimit() > 0 && d.declined():
		return ReasonDeclined
	case d.beyondLimit() > 0:
		return ReasonAtMaximum
	case d.inUpCooldown(), d.inDownCooldown() && needed <= d.current:
		return ReasonCooldown
	}
	for _, hold := range [...]Reason{ReasonIncompleteData, ReasonLimitsUnknown, ReasonNoHeadroom, ReasonChurn} {
		if d.doubtFor(hold) != nil {
			return hold
		}
	}
	_, ahead := d.largest(func(n *need) int { return n.toRemove })
	switch {
	case needed > d.current || d.urgentNow():
		return ReasonStabilizing
	case max(ahead, d.minimum()) >= d.current:
		return ReasonSteady
	case d.doubtFor(ReasonRemovalUnsafe) != nil || len(d.forbidding) > 0 || d.nodesForOtherLimits() >= d.current:
		return ReasonRemovalUnsafe
	case d.standing >= d.current:
		return ReasonStanding
	}
	return ReasonStabilizing
}
