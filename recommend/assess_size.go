package recommend

import (
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// sizeOf returns the fleet's size, and the count to show while that is unknown.
func sizeOf(f *facts, lastKnown poller.Optional[int]) (size poller.Optional[int], current int) {
	current = f.obs.Size()
	switch {
	case f.obs.Workload != nil, f.obs.Stale == "" && current > 0:
		return poller.Known(current), current
	case f.obs.Stale != "" && lastKnown.IsKnown():
		// The list may be partial, so it shows only that the fleet has at least these nodes.
		current = max(current, lastKnown.Or(0))
		return poller.Known(current), current
	}
	return size, current
}

// stopped reports whether the workload is scaled to zero.
func (f *facts) stopped() bool { return f.obs.Workload != nil && f.current == 0 }

// request is what was being asked of people before this poll. It tells an answer from a change that we did not cause.
type request struct {
	// size is that of the open advice up, or 0.
	size   int
	urgent bool
	// forLoad is true if load asked for nodes, whether or not that had become advice.
	forLoad bool
}

// resize is the change of size that a poll shows, if any.
type resize struct {
	Resize
	kind resizeKind
}

type resizeKind int

const (
	unchanged resizeKind = iota
	added
	// incidental growth starts no cooldown and no trial of its own. Either the fleet is back at a size that it lately
	// had, as when a node drops out of the list for a while, or it grew unasked while our last addition was settling.
	incidental
	removed
)

// recentChange is how long a removal may be undone by a return, or be blamed for an urgent addition.
const recentChange = time.Hour

func resizeOf(f *facts, lastKnown poller.Optional[int], c change, asked request) resize {
	from, known := lastKnown.Get()
	if !known || !f.Size.IsKnown() || from == f.current {
		return resize{}
	}
	r := resize{Resize{from, f.current}, added}
	// Following advice to undo a removal is an addition, but only once for each size.
	answers := asked.size > 0 && r.To >= f.settings.Bound(asked.size, from) && (r.To > c.AddedTo || !f.Within(c.AddedAt, recentChange))
	switch {
	case r.To < from:
		r.kind = removed
	case r.To <= c.RemovedFrom && f.Within(c.RemovedAt, recentChange) && !answers,
		asked.size == 0 && c.Cooldown == fromReady && f.Now.Before(c.upCooldownEnds(f)):
		r.kind = incidental
	}
	return r
}

// reportedResize returns the change of size to put on record, and the last size on record. Growth
// in a partial list starts a cooldown at once, but is not recorded until the list is whole.
func reportedResize(f *facts, recorded poller.Optional[int]) (*Resize, poller.Optional[int]) {
	if !f.Size.IsKnown() || f.obs.Workload == nil && f.obs.Stale != "" {
		return nil, recorded
	}
	if from, known := recorded.Get(); known && from != f.current {
		return &Resize{from, f.current}, f.Size
	}
	return nil, f.Size
}

// change is what is remembered of the fleet's changes of size. Cooldowns run
// from it and not from advice, because nobody may act on advice.
type change struct {
	// ChangedAt is the last change, and GrewAt the last one upward.
	ChangedAt time.Time `json:"changed,omitzero"`
	GrewAt    time.Time `json:"grew,omitzero"`
	// Awaited is the ready count that will complete the growth, or 0 once it is complete.
	// Joiners is how many nodes it brings, or 0 if that is not known.
	Awaited int `json:"awaited,omitzero"`
	Joiners int `json:"joiners,omitzero"`

	// The last addition was at AddedAt, and its nodes were all serving at ReadyAt.
	// AddedTo is the size that the last one which we asked for came to.
	AddedAt  time.Time  `json:"added,omitzero"`
	ReadyAt  time.Time  `json:"ready,omitzero"`
	AddedTo  int        `json:"addedTo,omitzero"`
	Cooldown upCooldown `json:"cooldown,omitzero"`

	// RemovedFrom is the largest size before the recent removals, of which the last was at RemovedAt.
	RemovedAt   time.Time `json:"removedAt,omitzero"`
	RemovedFrom int       `json:"removedFrom,omitzero"`
}

// upCooldown is when the wait after an addition starts.
type upCooldown int

const (
	// fromReady follows our advice: the new nodes get their chance before we ask for more.
	fromReady upCooldown = iota
	// fromChange follows an addition that we did not ask for.
	fromChange
	// noCooldown follows one that we did not ask for, made while an overload was already showing.
	noCooldown
)

// after takes in this poll's change of size. w is the watch before the poll.
func (c change) after(f *facts, w *watch, asked request) change {
	r := f.resize
	if r.kind == unchanged {
		return c
	}
	c.ChangedAt = f.Now
	if r.kind == removed {
		c.Awaited = max(c.Awaited-(r.From-r.To), 0)
		c.RemovedFrom = max(when(f.Within(c.RemovedAt, recentChange), c.RemovedFrom), r.From)
		c.RemovedAt = f.Now
		return c
	}

	// A node that was already down is not one of those awaited.
	ready := r.From
	if len(w.roster.Members) > 0 {
		ready = min(max(w.ready, c.Awaited), r.From)
	}
	c.GrewAt, c.Joiners, c.Awaited = f.Now, when(c.Awaited == 0, r.To-r.From), ready+r.To-r.From
	if r.kind == incidental {
		return c
	}
	c.AddedAt, c.ReadyAt = f.Now, time.Time{}
	switch {
	case asked.size > 0:
		c.Cooldown, c.AddedTo = fromReady, r.To
	case asked.forLoad:
		c.Cooldown = noCooldown
	default:
		c.Cooldown = fromChange
	}
	return c
}

// withJoiners follows the new nodes into service.
func (c change) withJoiners(f *facts) change {
	if c.Awaited > 0 && c.Joiners > 0 && readyJoiners(f, c.GrewAt) >= c.Joiners {
		c.Awaited = 0 // An older node that fails meanwhile is not theirs to wait for.
	}
	if !c.AddedAt.IsZero() && c.ReadyAt.IsZero() && f.serving() >= c.Awaited {
		c.ReadyAt = f.Now
	}
	if f.load.Ready >= c.Awaited {
		c.Awaited = 0
	}
	return c
}

func readyJoiners(f *facts, grewAt time.Time) (ready int) {
	for node, m := range f.members() {
		isReady := f.obs.Workload == nil && node.State != nil || node.Pod != nil && node.Pod.Ready
		if isReady && m.Added && !m.Joined.Before(grewAt) && m.Joined.After(f.watch.since) {
			ready++
		}
	}
	return ready
}

// upCooldownEnds returns when another addition may be advised.
func (c *change) upCooldownEnds(f *facts) time.Time {
	start := c.AddedAt
	switch {
	case c.AddedAt.IsZero() || c.Cooldown == noCooldown:
		return time.Time{}
	case c.Cooldown == fromReady:
		start = c.AddedAt.Add(roster.LongestBoot)
		if !c.ReadyAt.IsZero() && c.ReadyAt.Before(start) {
			start = c.ReadyAt
		}
	}
	return start.Add(f.settings.ScaleUp.Cooldown)
}

// inUpCooldown reports whether an addition is too recent for another.
func (f *facts) inUpCooldown() bool { return f.Now.Before(f.change.upCooldownEnds(f)) }

// inDownCooldown reports whether a change is too recent for a removal.
func (f *facts) inDownCooldown() bool {
	return f.inUpCooldown() || f.Within(f.change.ChangedAt, f.settings.ScaleDown.Cooldown)
}
