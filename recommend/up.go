package recommend

import (
	"cmp"
	"time"

	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
	"github.com/celld-exporter/celld-exporter/recommend/internal/window"
)

// addition is open advice up; the zero addition is none. Its size may be above the maximum.
type addition struct {
	identity
	Size   int    `json:"size,omitzero"`
	Reason Reason `json:"reason,omitzero"`
	// ConfirmedAt is the last poll at which its reason asked for this size.
	ConfirmedAt time.Time `json:"at,omitzero"`
	// UrgentAt is the last poll that showed harm, until a scale-down window has been calm.
	UrgentAt time.Time `json:"urgentAt,omitzero"`
	// recent is the most that was needed, with a margin, in the last scale-down window.
	recent window.Peak
}

func (a *addition) urgent() bool { return !a.UrgentAt.IsZero() }

// next opens, grows, lowers or closes advice up.
func (a addition) next(s *situation) addition {
	if s.gap != noGap { // The window for withdrawing it starts again.
		a.recent = window.Peak{}.Next(a.Size, s.Now, 0)
		if a.urgent() {
			a.UrgentAt = s.Now
		}
	}
	if s.rebased {
		a.recent = nil
	}

	// A node that leaves and returns is no answer, unless it meets the advice: the overload is still there.
	wasAnswered := s.resize.kind == answered || s.resize.kind == returned && s.current >= a.Size
	// A floor is no measurement that might come back, so it ends with no window.
	floorHasEnded := a.Reason == ReasonCalendar && !a.urgent() && s.obs.Calendar.floor() < a.Size
	switch {
	case wasAnswered, s.paused() && s.pause.withdrawsAdviceUp():
		a = addition{}
	case floorHasEnded, s.need(a.Reason).futile != 0:
		a = addition{identity: a.identity} // It goes on under its id, if another signal asks at this poll.
	case a.Size > 0:
		a = a.lowered(s)
	}

	due := s.dueNeed()
	if mayOpen := !s.paused() || s.pause == inIncident && due.urgent; due.size > s.current && (a.Size > 0 || mayOpen) {
		a = a.raised(s, due)
	}
	if a.Size == 0 {
		return addition{}
	}
	return a
}

// lowered lowers or closes advice up, once less has been enough, with a margin, for a whole scale-down window.
func (a addition) lowered(s *situation) addition {
	span := s.settings.ScaleDown.Window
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
		return addition{}
	} else if enough < a.Size || calmed || reasonHasPassed {
		a.Size = min(a.Size, enough)
		if needed > s.current && reason != a.Reason {
			a.Reason, a.ConfirmedAt = reason, s.Now
		}
	}
	return a
}

// raised opens advice up, grows it, or confirms it.
func (a addition) raised(s *situation, due dueNeed) addition {
	if a.Size == 0 {
		// Load that hovers at a boundary starts at the size where it would settle.
		due.size = max(due.size, min(s.excess.most, s.need(due.reason).toRetract))
	}
	if due.size > a.Size || due.urgent && !a.urgent() && due.size == a.Size {
		a.Size, a.Reason = due.size, due.reason
		a.recent = a.recent.Next(due.size, s.Now, s.settings.ScaleDown.Window)
	}
	if due.reason == a.Reason && due.size == a.Size {
		a.ConfirmedAt = s.Now
	}
	if due.urgent {
		a.UrgentAt = s.Now
	}
	return a
}

// advisesUp reports whether open advice up can be given at this poll.
func (s *situation) advisesUp(a *addition) bool {
	return a.Size > 0 && s.allowed(a.Size, s.current) > s.current && s.load.Answered > 0 && s.size.IsKnown()
}

// excess times the scale-up window: a need for more nodes than there are.
type excess struct {
	since, last time.Time
	most        int
}

// next lets only a poll that saw the whole fleet end an excess. Load that is out of sight is unknown, not gone.
func (x excess) next(f *measured) excess {
	if f.resize.kind == answered {
		x = excess{}
	}
	if _, needed := f.needed(); needed > f.current {
		return excess{f.Streak(x.since, true), f.Now, max(x.most, needed)}
	}
	hidden := f.partlyHidden() || firstUnreadable(f) != nil || f.roll.Joined+f.roll.Left > 0
	if hidden && f.Within(x.last, max(f.settings.ScaleUp.Window, 4*f.settings.PollInterval)) {
		return x
	}
	return excess{}
}

// dueNeed is a need that may become advice at this poll.
type dueNeed struct {
	reason Reason
	size   int
	urgent bool
}

func (s *situation) dueNeed() (r dueNeed) {
	if s.stopped() || s.load.Answered == 0 || !s.size.IsKnown() {
		return r
	}
	if !s.inUpCooldown() {
		_, harmed := s.harmed()
		r.urgent = harmed > s.current
		all := r.urgent || s.Lasted(s.excess.since, s.settings.ScaleUp.Window)
		n, size := s.largest(func(n *need) int { return when(all || n.immediate(), n.nodes) })
		r.reason, r.size = n.name, size
	}
	// A cooldown lets load spread, which has no bearing on a size that people have chosen.
	if floor := s.need(ReasonCalendar).nodes; floor > r.size {
		r.reason, r.size = ReasonCalendar, floor
	}
	if least := s.minimum(); least > r.size {
		r.reason, r.size = ReasonBelowMinimum, least
	}
	return r
}

// allowed returns as much of a size as a fleet of current nodes may be asked to grow to. The calendar's ceiling gives way to the minimum.
func (p *poll) allowed(size, current int) int {
	return p.settings.Bound(min(size, cmp.Or(p.obs.Calendar.Ceiling.Size, mostNodes)), current)
}

// limit is the most nodes that the fleet may be asked to have.
func (c *census) limit() int { return c.allowed(mostNodes, c.current) }

// declined reports whether the calendar's ceiling sets the limit.
func (c *census) declined() bool {
	ceiling := c.obs.Calendar.Ceiling.Size
	return ceiling > 0 && ceiling <= c.limit()
}

// beyondLimit returns a need that is above the limit, or else 0.
func (d *decision) beyondLimit() int {
	if d.open.Up.Size > d.limit() {
		return d.open.Up.Size
	}
	// A cooldown keeps advice from opening, but at the limit it is not what stands in the way.
	_, needed := d.needed()
	lasted := d.urgentNow() || d.Lasted(d.excess.since, d.settings.ScaleUp.Window)
	return when(d.current >= d.limit() && needed > d.current && lasted && d.inUpCooldown(), needed)
}

// blockedBy says what stands in the way of needed capacity, or returns "".
func (d *decision) blockedBy() BlockedReason {
	switch w := d.obs.Workload; {
	case d.stopped():
		return ""
	case d.beyondLimit() > 0 && d.declined():
		return "" // A person has chosen this.
	case d.beyondLimit() > 0:
		return BlockedAtMaximum
	case d.action == Hold && d.reason == d.pause.reason() && d.heldBack.Due:
		return BlockedReason(d.reason)
	case d.action == ScaleUp && w != nil && w.Obstacle != nil:
		return w.Obstacle.Reason
	case d.change.Awaited > 0 && d.Lasted(d.change.GrewAt, roster.LongestBoot):
		return BlockedJoinerUnready
	}
	return ""
}
