package recommend

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
)

// doubt is a reason not to remove a node. Once seen, it closes advice down and stands for a scale-down window.
type doubt struct {
	code Doubt
	// hold is the reason that it gives a hold.
	hold Reason
	seen func(*measured) bool
	// now describes it while it shows, and then says what it was afterwards.
	now  func(*measured) string
	then string
	// A fleeting doubt only keeps advice down from opening at this poll. In a large fleet some node is always missing one.
	fleeting bool
	// A doubt that comes with any removal does not end a planned one that has more nodes to go.
	comesWithRemoval bool
}

const partlySeen = "part of the fleet could not be seen"

// doubts is every doubt but the findings. The first that stands is the one that a hold explains.
var doubts = [...]doubt{
	{code: DoubtNoData, hold: ReasonNoData, fleeting: true, now: describeNoData,
		seen: func(f *measured) bool { return f.load.Answered == 0 }},
	{code: DoubtIncompleteData, hold: ReasonIncompleteData, fleeting: true, now: describeSilence,
		seen: func(f *measured) bool { return f.load.Answered < f.load.Nodes }},
	{code: DoubtIncompleteData, hold: ReasonIncompleteData, fleeting: true, now: describeBlindness,
		seen: func(f *measured) bool { return f.watch.blindPolls > 0 }},
	{code: DoubtIncompleteData, hold: ReasonIncompleteData, now: describeSilence, then: partlySeen,
		seen: func(f *measured) bool { return f.roll.Gaps > 0 }},
	{code: DoubtIncompleteData, hold: ReasonIncompleteData, now: describeBlindness, then: partlySeen,
		seen: func(f *measured) bool { return f.watch.blindPolls >= 2 }},
	{code: DoubtIncompleteData, hold: ReasonIncompleteData, now: describeUnreadable, then: partlySeen,
		seen: func(f *measured) bool { return firstUnreadable(f) != nil }},
	{code: DoubtIncompleteData, hold: ReasonIncompleteData, now: describeUnready, then: partlySeen,
		seen: func(f *measured) bool {
			return f.obs.Workload != nil && f.load.Nodes > 0 && readyAndListed(f) < f.current
		}},
	{code: DoubtIncompleteData, hold: ReasonIncompleteData, then: partlySeen,
		now:  func(f *measured) string { return "a limit cannot be read: " + f.obs.Workload.HiddenLimit },
		seen: func(f *measured) bool { return f.obs.Workload != nil && f.obs.Workload.HiddenLimit != "" }},
	{code: DoubtLimitsUnknown, hold: ReasonLimitsUnknown, fleeting: true, now: describeUnknownLimits,
		seen: func(f *measured) bool { return f.load.Nodes > 0 && !f.Capacity.Known() }},
	{code: DoubtNoHeadroom, hold: ReasonNoHeadroom, now: describeNoHeadroom, then: "a node was too full to take over cells",
		seen: func(f *measured) bool { return f.count(lacksHeadroom) > 0 }},
	{code: DoubtChurn, hold: ReasonChurn, now: describeChurn, then: "cells came and went too fast for their count to show the load",
		seen: churns},
	{code: DoubtShedding, hold: ReasonStabilizing, then: "a node was refusing new cells",
		now:  func(f *measured) string { return f.someNodesAre(f.load.Shedding, present) + " refusing new cells" },
		seen: func(f *measured) bool { return f.load.Shedding > 0 }},
	{code: DoubtQueueing, hold: ReasonStabilizing, then: "cells were waiting for room",
		now:  func(f *measured) string { return "cells are waiting for room on " + words.Nodes(f.count(hasWaiters)) },
		seen: func(f *measured) bool { return f.count(hasWaiters) > 0 }},
	{code: DoubtQueueing, hold: ReasonStabilizing, fleeting: true, now: describePossibleCap, seen: mayBeNearACap},
	{code: DoubtIncompleteData, hold: ReasonIncompleteData, fleeting: true, now: describeUnused, seen: countsOnUnusedNodes},
	{code: DoubtRollout, hold: ReasonStabilizing, now: describePause, then: "nodes were being drained or replaced", comesWithRemoval: true,
		seen: (*measured).replacingCells},
	{code: DoubtNotReady, hold: ReasonStabilizing, now: describePause, then: "the fleet's owner said that it was not ready", comesWithRemoval: true,
		seen: func(f *measured) bool { return f.pause.reason() == ReasonNotReady }},
	{code: DoubtRestart, hold: ReasonStabilizing, then: "a node restarted",
		now:  func(f *measured) string { return words.Nodes(f.roll.Restarted) + " just restarted" },
		seen: func(f *measured) bool { return f.roll.Restarted > 0 }},
	{code: DoubtMembersChanged, hold: ReasonStabilizing, then: "a node joined or left",
		now:  func(f *measured) string { return words.Nodes(f.roll.Joined) + " just joined the fleet" },
		seen: func(f *measured) bool { return f.roll.Joined > 0 }},
	{code: DoubtMembersChanged, hold: ReasonStabilizing, then: "a node joined or left", comesWithRemoval: true,
		now:  func(f *measured) string { return words.Nodes(f.roll.Left) + " just left the fleet" },
		seen: func(f *measured) bool { return f.roll.Left > 0 }},
	{code: DoubtDrainUnsafe, hold: ReasonRemovalUnsafe, now: describeUnsafeDrain, then: "no peer had room for the WebSockets of the node that would go",
		seen: func(f *measured) bool { return f.drains.next != nil }},
}

// doubtsOf returns the doubts that a poll shows.
func doubtsOf(f *measured) (showing []*doubt) {
	for i := range doubts {
		if doubts[i].seen(f) {
			showing = append(showing, &doubts[i])
		}
	}
	return showing
}

// recentDoubts has when each doubt last showed, until a scale-down window has passed.
type recentDoubts map[Doubt]time.Time

// next takes in a poll. stepping is true while a removal of several nodes is under way.
func (before recentDoubts) next(f *measured, stepping bool) recentDoubts {
	after := maps.Clone(before)
	// However short the window, one clean poll is not enough to clear a doubt.
	maps.DeleteFunc(after, func(_ Doubt, at time.Time) bool {
		return !f.Within(at, f.settings.ScaleDown.Window) && !at.Equal(f.lastPoll)
	})
	for _, d := range f.showing {
		if d.fleeting || stepping && d.comesWithRemoval {
			continue
		}
		if after == nil {
			after = recentDoubts{}
		}
		after[d.code] = f.Now
	}
	return after
}

// standingDoubts returns the doubts that show at this poll, and then those that did within the window.
func (s *situation) standingDoubts() []*doubt {
	standing := slices.Clip(s.showing)
	for i := range doubts {
		if _, recent := s.doubts[doubts[i].code]; recent && !doubts[i].fleeting {
			standing = append(standing, &doubts[i])
		}
	}
	return standing
}

// doubtFor returns the doubt that gives a hold its reason, or nil.
func (s *situation) doubtFor(hold Reason) *doubt {
	for _, d := range s.standingDoubts() {
		if d.hold == hold {
			return d
		}
	}
	return nil
}

func withDoubt(codes []Doubt, code Doubt) []Doubt {
	if slices.Contains(codes, code) {
		return codes
	}
	return append(slices.Clip(codes), code)
}

func describeNoData(f *measured) string {
	switch {
	case f.load.Nodes == 0 && f.obs.Stale != "":
		return "there is no node to poll: " + f.obs.Stale
	case f.load.Nodes == 0:
		return "there is no node to poll, so the load is unknown"
	}
	clause := "no node answered, so the load is unknown"
	if first := &f.obs.Snapshot.Nodes[0]; first.Failure != nil {
		clause += fmt.Sprintf(" (%s: %s)", first.Name, first.Failure.Detail)
	}
	return clause
}

func describeSilence(f *measured) string {
	return fmt.Sprintf("only %d of %s answered", f.load.Answered, words.Nodes(f.load.Nodes))
}

func describeBlindness(f *measured) string {
	if f.obs.Stale != "" {
		return "the list of nodes may be incomplete (" + f.obs.Stale + ")"
	}
	return "no node is listed"
}

// firstUnreadable overlooks latency at the first poll, which does not wait for a reading.
func firstUnreadable(f *measured) *need {
	starting := !f.once && f.Now.Equal(f.watch.since)
	for i := range f.needs {
		if n := &f.needs[i]; n.unreadable && (!starting || n.name != ReasonLatency) {
			return n
		}
	}
	return nil
}

func describeUnreadable(f *measured) string { return firstUnreadable(f).describeNow(f.facts) }

func readyAndListed(f *measured) int { return min(f.load.Ready, f.load.Nodes) }

func describeUnready(f *measured) string {
	ready := readyAndListed(f)
	return fmt.Sprintf("only %d of %s %s ready", ready, words.Nodes(f.current), present.are(ready))
}

func describeUnknownLimits(f *measured) string {
	return fmt.Sprintf("the fleet holds %s, but neither a node's memory nor its cell cap is known, so the right size cannot be worked out",
		words.Counted(f.load.Cells.Or(0), "cell"))
}

func lacksHeadroom(s *poller.State) bool { return s.Headroom.Is(false) }

func describeNoHeadroom(f *measured) string {
	return f.someNodesAre(f.count(lacksHeadroom), present) + " too full to take over cells, because celld hands them only to a node with memory headroom"
}

// hasWaiters includes turnover: it is no reason to add a node, but the node is at its cap.
func hasWaiters(s *poller.State) bool { return s.CapacityWaiting.Or(0) > 0 }

// mayBeNearACap reports cells that would not fit on fewer nodes, if the one wait that was seen was at a cap.
func mayBeNearACap(f *measured) bool {
	return !f.learned.CellCap.IsKnown() && nodesFor(f.Movable.Cells, f.possibleCap, f.targets.Cells, ToRemove) >= max(f.current, 1)
}

func describePossibleCap(f *measured) string {
	return fmt.Sprintf("a cell had to wait on a node that held %s, which may be its cap", words.Counted(f.possibleCap.Or(0), "cell"))
}

// isUnused reports a process that has never started a cell. Beside busy peers, it gets no traffic, or restarts between polls.
func isUnused(s *poller.State) bool { return s.Publishes.Is(0) && s.Occupied == 0 }

// unusedNodes leaves out routers, which are meant to hold no cell.
func (c *census) unusedNodes() int { return c.count(isUnused) - c.roll.Routers }

// countsOnUnusedNodes reports a load that would fit on fewer nodes only if the unused ones took their share.
func countsOnUnusedNodes(f *measured) bool {
	const busy = 20 // With this many cells for each node, an even spread leaves none empty.
	unused := f.unusedNodes()
	if unused <= 0 || f.load.Cells.Or(0) < busy*uint64(f.load.Answered) {
		return false
	}
	needed := f.nodesToRemove()
	return needed < f.current && plus(needed, unused) > f.current
}

func describeUnused(f *measured) string {
	return f.someNodesAre(f.count(isUnused), present) + " yet to start a cell, and the load would not fit on the others"
}

// churns reports cells that come and go so fast that the resident count understates the load.
func churns(f *measured) bool {
	moving := cellsInMotion(f)
	return moving > uint64(f.load.Answered) && moving > f.load.Cells.Or(0)/20
}

func cellsInMotion(f *measured) (moving uint64) {
	for node := range f.hosts() {
		moving = sum(moving, sum(node.State.Restoring.Or(0), node.State.Evicting.Or(0)))
	}
	return moving
}

func describeChurn(f *measured) string {
	return fmt.Sprintf("%s cells are being restored or evicted, so the %s that are resident understate the load",
		words.Number(cellsInMotion(f)), words.Number(f.load.Cells.Or(0)))
}

func describeUnsafeDrain(f *measured) string {
	d := f.drains.next
	return fmt.Sprintf("if %s were removed, its %s with a WebSocket would all go to %s, and fill it to %s",
		d.Node, words.Counted(d.Pinned, "cell"), d.Peer, words.Percent(d.Fill))
}
