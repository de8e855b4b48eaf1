package recommend

import (
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// sizeOf returns the fleet's size, and the count to show while that is unknown.
func sizeOf(obs *Observation, lastKnown poller.Optional[int]) (size poller.Optional[int], current int) {
	current = obs.Size()
	switch {
	case obs.Workload != nil, obs.Stale == "" && current > 0:
		return poller.Known(current), current
	case obs.Stale != "" && lastKnown.IsKnown():
		// The list may be partial, so it shows only that the fleet has at least these nodes.
		current = max(current, lastKnown.Or(0))
		return poller.Known(current), current
	}
	return size, current
}

// request is what was being asked of people before this poll. It tells an answer from a change that we did not cause.
type request struct {
	// size and reason are those of the open advice up. The size is 0 if there is none.
	size   int
	reason Reason
	urgent bool
	// forLoad is true if load asked for nodes, whether or not that had become advice.
	forLoad bool
}

func (m *memory) request() request {
	byPeople := m.Up.Reason == ReasonBelowMinimum || m.Up.Reason == ReasonCalendar
	return request{m.Up.Size, m.Up.Reason, m.Up.urgent(), m.Up.Size > 0 && !byPeople || !m.watch.excess.since.IsZero()}
}

// resize is the change of size that a poll shows, if any.
type resize struct {
	Resize
	kind resizeKind
}

type resizeKind int

const (
	unchanged resizeKind = iota
	// answered growth follows our advice, and unasked growth does not.
	answered
	unasked
	// returned is growth back to a size that the fleet lately had, as when a node drops out of the list for a while.
	returned
	removed
)

// recentChange is how long a change of size is taken to explain what follows it.
const recentChange = time.Hour

func resizeOf(p *poll, lastKnown, size poller.Optional[int], c *change) resize {
	r := Resize{lastKnown.Or(0), size.Or(0)}
	// To undo a removal on our advice is an answer, but only once for each size.
	meetsAdvice := p.asked.size > 0 && r.To >= p.allowed(p.asked.size, r.From) && r.To > c.AnsweredTo
	switch {
	case !lastKnown.IsKnown() || !size.IsKnown() || r.From == r.To:
		return resize{}
	case r.To < r.From:
		return resize{r, removed}
	case c.undoesRemoval(p, r.To) && !meetsAdvice:
		return resize{r, returned}
	case p.asked.size > 0:
		return resize{r, answered}
	}
	return resize{r, unasked}
}

// reportedResize returns the change of size to put on record, and the last size on record. Growth
// in a partial list starts a cooldown at once, but is not recorded until the list is whole.
func reportedResize(obs *Observation, recorded, size poller.Optional[int]) (*Resize, poller.Optional[int]) {
	if !size.IsKnown() || obs.Workload == nil && obs.Stale != "" {
		return nil, recorded
	}
	if from, known := recorded.Get(); known && !size.Is(from) {
		return &Resize{from, size.Or(0)}, size
	}
	return nil, size
}

// change is what is remembered of the fleet's changes of size. Cooldowns run
// from it and not from advice, because nobody may act on advice.
type change struct {
	// ChangedAt is the last change, and GrewAt the last one upward.
	ChangedAt time.Time `json:"changed,omitzero"`
	GrewAt    time.Time `json:"grew,omitzero"`
	// Awaited is the ready count that will complete the growth, or 0 once it is complete.
	Awaited int `json:"awaited,omitzero"`
	// CooldownFrom is when the wait for another addition starts. It lies ahead while the nodes that we asked for are on their way.
	CooldownFrom time.Time `json:"cooldownFrom,omitzero"`

	// RemovedFrom is the largest size before the recent removals, of which the last was at RemovedAt.
	// AnsweredTo is the size that our advice has brought the fleet back to since they began.
	RemovedAt   time.Time `json:"removedAt,omitzero"`
	RemovedFrom int       `json:"removedFrom,omitzero"`
	AnsweredTo  int       `json:"addedTo,omitzero"`
}

// undoesRemoval reports whether growth to a size would only bring back what the fleet lately had.
func (c change) undoesRemoval(p *poll, size int) bool {
	return size <= c.RemovedFrom && p.Within(c.RemovedAt, recentChange)
}

// after takes in a change of size. w is the watch before the poll.
func (c change) after(p *poll, r resize, w *watch) change {
	switch r.kind {
	case unchanged:
		return c
	case removed:
		if !p.Within(c.RemovedAt, recentChange) {
			c.RemovedFrom, c.AnsweredTo = 0, 0
		}
		c.ChangedAt, c.RemovedAt, c.RemovedFrom = p.Now, p.Now, max(c.RemovedFrom, r.From)
		c.Awaited = max(c.Awaited-(r.From-r.To), 0)
		return c
	case answered:
		c.CooldownFrom, c.AnsweredTo = p.Now.Add(roster.LongestBoot), r.To
	case unasked:
		// Somebody else's addition must not delay the answer to an overload that was already showing.
		if !p.asked.forLoad && !p.Within(c.CooldownFrom, p.settings.ScaleUp.Cooldown) {
			c.CooldownFrom = p.Now
		}
	}
	// A node that was already down is not one of those awaited.
	ready := r.From
	if len(w.roster.Members) > 0 {
		ready = min(max(w.ready, c.Awaited), r.From)
	}
	c.ChangedAt, c.GrewAt, c.Awaited = p.Now, p.Now, ready+r.To-r.From
	return c
}

// withJoiners follows the new nodes into service.
func (c change) withJoiners(now *census) change {
	// An older node that fails meanwhile is not theirs to wait for.
	if c.Awaited > 0 && (now.load.Ready >= c.Awaited || joinersAreReady(now, c.GrewAt)) {
		c.Awaited = 0
	}
	// Outside Kubernetes, a node answers though the readiness gate keeps traffic from it. Only its first cell shows that it serves.
	inService := now.serving() >= c.Awaited && (now.obs.Workload != nil || now.unusedNodes() <= 0)
	if c.CooldownFrom.After(now.Now) && inService {
		c.CooldownFrom = now.Now
	}
	return c
}

func joinersAreReady(c *census, grewAt time.Time) (seen bool) {
	for node, m := range c.members() {
		if !m.Added || !m.Joined.After(c.watch.since) {
			continue
		}
		if ready := c.obs.Workload == nil && node.State != nil || node.Pod != nil && node.Pod.Ready; !ready {
			return false
		}
		seen = seen || !m.Joined.Before(grewAt)
	}
	return seen && c.load.Nodes >= c.current
}

// upCooldownEnds returns when another addition may be advised.
func (c *census) upCooldownEnds() time.Time {
	return c.change.CooldownFrom.Add(c.settings.ScaleUp.Cooldown)
}

// inUpCooldown reports whether an addition is too recent for another.
func (c *census) inUpCooldown() bool { return c.Now.Before(c.upCooldownEnds()) }

// awaitsJoiners reports whether the cooldown has yet to start, because new nodes are not ready.
func (c *census) awaitsJoiners() bool { return c.change.CooldownFrom.After(c.Now) }

// inDownCooldown reports whether a change is too recent for a removal.
func (c *census) inDownCooldown() bool {
	return c.inUpCooldown() || c.Within(c.change.ChangedAt, c.settings.ScaleDown.Cooldown)
}
