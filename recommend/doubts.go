package recommend

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/poller"
)

// doubt is a reason not to remove a node. Once seen, it stands for a scale-down window.
type doubt struct {
	hold Reason
	// check says what is wrong at this poll, or returns "".
	check func(*evaluation) string
}

// doubts returns every doubt, in the order of their holds.
func doubts() []doubt {
	return []doubt{
		{ReasonIncompleteData, hasGap},
		{ReasonIncompleteData, hasUnreadableSignal},
		{ReasonIncompleteData, lacksNodes},
		{ReasonIncompleteData, hasHiddenLimit},
		{ReasonNoHeadroom, lacksHeadroom},
		{ReasonChurn, churns},
		{ReasonStabilizing, isUnderPressure},
		{ReasonStabilizing, isRollingOut},
	}
}

func hasGap(e *evaluation) string {
	switch {
	case e.roll.gaps > 0:
		return e.someNodesAre(e.roll.gaps) + " not answering"
	case e.state.blindPolls >= 2:
		return e.blindness()
	}
	return ""
}

func (e *evaluation) blindness() string {
	if e.obs.Stale != "" {
		return "the list of nodes may be out of date (" + e.obs.Stale + ")"
	}
	return "no node is listed"
}

func hasUnreadableSignal(e *evaluation) string {
	// The first poll does not wait for a latency reading, and it opens no removal.
	starting := !e.once && e.now.Equal(e.state.started) && e.state.removal.size == 0
	for i := range e.needs {
		if e.needs[i].unreadable() && (!starting || e.needs[i].name != ReasonLatency) {
			return e.needs[i].detail
		}
	}
	return ""
}

func lacksNodes(e *evaluation) string {
	if w := e.obs.Workload; w != nil && e.load.Nodes > 0 && min(w.Ready, e.load.Nodes) < w.Desired {
		return fmt.Sprintf("only %d of %s %s ready", min(w.Ready, e.load.Nodes), nodeCount(w.Desired), agreeing(w.Ready, "is", "are"))
	}
	return ""
}

func hasHiddenLimit(e *evaluation) string {
	if w := e.obs.Workload; w != nil {
		return w.HiddenLimit
	}
	return ""
}

// lacksHeadroom matters because celld hands cells only to a node that has headroom.
func lacksHeadroom(e *evaluation) string {
	if n := e.count(func(s *poller.State) bool { return s.Headroom.Is(false) }); n > 0 {
		return e.someNodesAre(n) + " out of memory headroom"
	}
	return ""
}

// churns reports cells that come and go so fast that the resident count understates the load.
func churns(e *evaluation) string {
	var moving uint64
	for i := range e.obs.Snapshot.Nodes {
		if state := e.obs.Snapshot.Nodes[i].State; state != nil {
			moving = sum(moving, sum(state.Restoring.Or(0), state.Evicting.Or(0)))
		}
	}
	if resident := e.load.Cells.Or(0); moving > uint64(e.load.Answered) && moving > resident/20 {
		return fmt.Sprintf("%s cells are being restored or evicted, against %s resident", number(moving), number(resident))
	}
	return ""
}

func isUnderPressure(e *evaluation) string {
	switch {
	case e.load.Shedding > 0:
		return e.someNodesAre(e.load.Shedding) + " shedding"
	case e.load.Queueing > 0:
		return "cells are waiting for room on " + nodeCount(e.load.Queueing)
	}
	return ""
}

func isRollingOut(e *evaluation) string {
	if e.takingPlannedStep() {
		return ""
	}
	if n := e.count(isDraining); n > 0 {
		return e.someNodesAre(n) + " draining"
	}
	return e.pause.detail
}
