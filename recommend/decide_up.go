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

// ripeNeed is a need that may become advice at this poll.
type ripeNeed struct {
	reason Reason
	size   int
	urgent bool
}

func (s *situation) ripeNeed() (r ripeNeed) {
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

// longestHoldBack is how long a rollout or a phase may keep a need from becoming advice.
const longestHoldBack = 30 * time.Minute

// heldBack follows a need that a pause keeps from becoming advice.
type heldBack struct {
	Since time.Time `json:"since,omitzero"`
	Last  time.Time `json:"last,omitzero"`
	// Due is true once the need would have been advice.
	Due bool `json:"due,omitzero"`
}

func (h heldBack) next(s *situation) heldBack {
	_, needed := s.needed()
	switch {
	case s.pause == 0 && s.load.Answered > 0, s.rollsOutInIncident:
		return heldBack{}
	case max(needed, s.minimum()) > s.current:
		return heldBack{s.Streak(h.Since, true), s.Now, h.Due || s.ripeNeed().size > s.current}
	case !s.Within(h.Last, s.settings.ScaleDown.Window):
		return heldBack{}
	}
	return h
}

// paused reports whether a pause still holds advice up. It gives way at the last poll before its time is up.
func (s *situation) paused() bool {
	return s.pause != 0 && !s.rollsOutInIncident && !s.Lasted(s.heldBack.Since, longestHoldBack-min(s.settings.PollInterval, time.Minute))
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
