package recommend

import (
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
)

// dipAfterDrain is how long load is under-reported after a removal: the cells
// that were handed over stay dormant until their next request.
const dipAfterDrain = time.Hour

// change is the last observed change of size. Cooldowns run from it and not
// from advice, because nobody may act on advice.
type change struct {
	at time.Time
	// addedAt is the last addition, and readyAt when its nodes were all serving.
	addedAt, readyAt time.Time
	// awaited is the ready count that will complete the addition, or 0 once it is complete.
	awaited int
	// joiners is how many nodes it brings, or 0 if that is not known.
	joiners int
}

func (e *evaluation) noteSize() {
	if e.obs.Workload == nil && e.load.Nodes == 0 {
		return // The size is unknown, not 0.
	}
	s := &e.state
	if before, known := s.size.Get(); known && before != e.current {
		e.resized = &Resize{before, e.current}
		if e.current > before {
			e.noteAdded(before)
		} else {
			e.noteRemoved(before)
		}
		s.change.at, s.calm.since = e.now, e.now
		s.addition = addition{}
	}
	s.size, s.ready = poller.Known(e.current), e.load.Ready
	s.beforeRemoval = live(s.beforeRemoval, e.now, dipAfterDrain)
}

// noteJoiners follows the nodes of the last addition into service.
func (e *evaluation) noteJoiners() {
	c := &e.state.change
	if c.awaited > 0 && c.joiners > 0 && e.readyJoiners() >= c.joiners {
		c.awaited = 0 // An older node that fails meanwhile is not theirs to wait for.
	}
	if !c.addedAt.IsZero() && c.readyAt.IsZero() && e.serving() >= c.awaited {
		c.readyAt = e.now
	}
	if e.load.Ready >= c.awaited {
		c.awaited = 0
	}
}

func (e *evaluation) readyJoiners() (ready int) {
	for i := range e.obs.Snapshot.Nodes {
		node, m := &e.obs.Snapshot.Nodes[i], &e.state.members[i]
		isReady := e.obs.Workload == nil && node.State != nil || node.Pod != nil && node.Pod.Ready
		if isReady && m.added && !m.joined.Before(e.state.change.addedAt) && m.joined.After(e.state.started) {
			ready++
		}
	}
	return ready
}

func (e *evaluation) noteAdded(before int) {
	s := &e.state
	// A node that was already down is not one of those awaited.
	ready := before
	if len(s.members) > 0 {
		ready = min(max(s.ready, s.change.awaited), before)
	}
	s.change = change{addedAt: e.now, awaited: ready + e.current - before, joiners: when(s.change.awaited == 0, e.current-before)}
	if e.idleEvictionOff() && (s.addition.size > 0 && s.addition.reason != ReasonBelowMinimum || !s.excess.since.IsZero()) {
		s.refilled = true
	}
	e.noteUndone()
	s.excess, s.removal = excess{}, removal{}
	e.tryAddition(before, e.current)
}

func (e *evaluation) noteRemoved(before int) {
	s := &e.state
	s.change.awaited = max(s.change.awaited-(before-e.current), 0)
	s.beforeRemoval = s.beforeRemoval.next(s.lastNeeded, e.now, dipAfterDrain)
	if s.removal.planned && e.current > s.removal.size {
		s.removal.steppedAt = e.now
	} else {
		s.removal = removal{}
	}
}
