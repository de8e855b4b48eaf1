package recommend

import (
	"fmt"
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/words"
)

func (e explanation) holdHeadline() string {
	keep := "Keep " + words.Nodes(e.current)
	_, needed := e.needed()
	switch e.reason {
	case ReasonStopped:
		return "Nothing to do: the workload is scaled to 0"
	case ReasonNoData:
		return "Find out why no node answers"
	case ReasonNodesWillNotHelp:
		return "Fix the cause: adding nodes will not help"
	case ReasonAtMaximum:
		if w := e.obs.Workload; w != nil && w.MaxAccepted > 0 && e.settings.MaxReplicas >= w.MaxAccepted {
			return fmt.Sprintf("Make each node larger: the operator allows only %d nodes", w.MaxAccepted)
		}
		return fmt.Sprintf("Raise the maximum from %d: %d nodes are needed", e.settings.MaxReplicas, e.beyondLimit())
	case ReasonDeclined:
		if e.urgent() {
			return fmt.Sprintf("Lift the calendar's ceiling of %d: %d nodes are needed now", e.limit(), e.beyondLimit())
		}
		return keep + ": growth was declined"
	}
	switch {
	case !e.size.IsKnown():
		return "Fix the list of nodes: the fleet's size is unknown"
	case e.blockedBy() == BlockedRollout:
		return "Finish the rollout: more nodes are needed"
	case e.blockedBy() == BlockedNotReady:
		return "Get the fleet ready: more nodes are needed"
	case e.blockedBy() == BlockedJoinerUnready:
		return "Find out why the new nodes are not ready"
	case e.reason == ReasonRollout:
		return keep + " until the rollout ends"
	case e.reason == ReasonNotReady:
		return keep + " until the fleet is ready"
	case e.reason == ReasonCooldown:
		return keep + " while the last change settles"
	case needed > e.current:
		return keep + " for now: more may soon be needed"
	case e.reason == ReasonIncompleteData:
		return keep + ": part of the fleet cannot be seen"
	case e.isOnlyFull():
		return "Turn on idle eviction, and keep " + words.Nodes(e.current)
	case e.reason == ReasonLimitsUnknown:
		return keep + ", and tell the exporter a node's memory"
	case e.reason == ReasonNoHeadroom:
		return keep + ": memory is too full to remove one"
	case e.reason == ReasonChurn:
		return keep + ": the load is too unsettled to judge"
	case e.reason == ReasonRemovalUnsafe:
		return keep + ": removing one is not safe"
	case e.reason == ReasonStanding:
		return keep + " for the week's peak"
	case e.reason == ReasonStabilizing:
		return keep + " for now"
	}
	return keep
}

// isOnlyFull reports a hold on nodes that idle cells may have filled, with nothing more pressing to say.
func (e explanation) isOnlyFull() bool {
	_, lackedHeadroom := e.doubts[DoubtNoHeadroom]
	full := e.onlyFull() || lackedHeadroom && e.keepsIdleCells()
	_, needed := e.needed()
	calm := []Reason{ReasonLimitsUnknown, ReasonNoHeadroom, ReasonChurn, ReasonRemovalUnsafe, ReasonStanding, ReasonStabilizing, ReasonSteady}
	return full && needed <= e.current && !e.urgentNow() && slices.Contains(calm, e.reason)
}

func (e explanation) whyHold() []string {
	if e.isOnlyFull() {
		return append(e.meanwhile(), e.describeIdleCells(), "a new node would fill in the same way, whatever the load")
	}
	switch e.reason {
	case ReasonStopped:
		return []string{"the workload is scaled to 0 nodes, so there is no load to size it by"}
	case ReasonNoData:
		return []string{describeNoData(e.measured)}
	case ReasonRollout, ReasonNotReady:
		return e.whyPaused()
	case ReasonNodesWillNotHelp:
		in := findingsInput(e.measured)
		return []string{in.Futile.Detail, "more nodes will not help, because " + in.WhyFutile()}
	case ReasonAtMaximum, ReasonDeclined:
		return e.whyAtLimit()
	case ReasonCooldown:
		return append(e.whyCooldown(), e.meanwhile()...)
	case ReasonLimitsUnknown:
		return append([]string{describeUnknownLimits(e.measured), "give --memory or --max-resident-cells, or the same under resources in the configuration"}, e.meanwhile()...)
	case ReasonStabilizing:
		return e.whyStabilizing()
	case ReasonRemovalUnsafe:
		return append(e.whyUnsafe(), e.meanwhile()...)
	case ReasonStanding:
		return append(e.meanwhile(), e.describePeak())
	case ReasonSteady:
		return e.whySteady()
	}
	return append(e.whyInDoubt(e.doubtFor(e.reason)), e.meanwhile()...)
}

func (e explanation) whyPaused() []string {
	n, needed := e.needed()
	if needed <= e.current || !e.paused() {
		return []string{describePause(e.measured), "the size is left alone until that ends"}
	}
	left := e.heldBack.Since.Add(longestHoldBack).Sub(e.Now)
	return []string{describePause(e.measured), n.describeNow(e.facts),
		fmt.Sprintf("if that lasts, %s will be advised in %s at the latest", words.Nodes(needed), about(left))}
}

func (e explanation) whyAtLimit() []string {
	n, _ := e.needed()
	clauses := []string{n.describeNow(e.facts)}
	if e.open.Up.Size > e.limit() {
		clauses = e.evidenceForUp()
	}
	return append(clauses, e.describeLimit(e.beyondLimit()))
}

func (c *census) describePeak() string {
	if c.obs.Peak.Unreadable {
		return "the last week's history cannot be read, so its peak is unknown"
	}
	return fmt.Sprintf("the last week's peak, on %s, would leave too little room on %s",
		c.obs.Peak.At.Format("Monday at 15:04 MST"), words.Nodes(c.current-1))
}

func (e explanation) whyCooldown() []string {
	changed := fmt.Sprintf("the fleet went to %s %s ago", words.Nodes(e.current), about(e.Now.Sub(e.change.ChangedAt)))
	switch w := e.obs.Workload; {
	case !e.inUpCooldown():
		return []string{changed, "that is too recent for a removal"}
	case !e.awaitsJoiners():
		return []string{changed, "the load gets another " + about(e.upCooldownEnds().Sub(e.Now)) + " to spread"}
	case w != nil && w.Obstacle != nil && e.load.Nodes < e.current:
		return []string{changed, "the new ones have not started: " + w.Obstacle.Detail}
	case e.load.Ready >= e.current && e.unusedNodes() > 0:
		return []string{changed, e.someNodesAre(e.unusedNodes(), present) + " yet to start a cell"}
	}
	return []string{changed, fmt.Sprintf("only %d %s ready so far", e.load.Ready, present.are(e.load.Ready))}
}

// whyInDoubt describes a doubt, and says when it was if it has passed.
func (e explanation) whyInDoubt(d *doubt) []string {
	switch {
	case !e.size.IsKnown():
		return []string{describeBlindness(e.measured), "no size is advised until the whole list can be read"}
	case slices.Contains(e.showing, d):
		return []string{d.now(e.measured), "no removal is advised while that lasts"}
	}
	at := e.doubts[d.code]
	return []string{about(e.Now.Sub(at)) + " ago, " + d.then,
		"no removal is advised for another " + about(at.Add(e.settings.ScaleDown.Window).Sub(e.Now))}
}

func (e explanation) whyUnsafe() []string {
	if d := e.doubtFor(ReasonRemovalUnsafe); d != nil {
		return e.whyInDoubt(d)
	}
	for _, f := range e.found {
		if slices.Contains(e.forbidding, Doubt(f.Code)) {
			return []string{f.Detail, "no removal is advised until that is mended"}
		}
	}
	resource := "file descriptors"
	if e.Capacity.Size(e.Movable, e.targets, ToRemove).CPU >= e.current {
		resource = "CPU"
	}
	return []string{fmt.Sprintf("%s would run short of %s", words.Nodes(e.current-1), resource)}
}

func (e explanation) whyStabilizing() []string {
	if n, needed := e.needed(); needed > e.current {
		left := e.excess.since.Add(e.settings.ScaleUp.Window).Sub(e.Now)
		return []string{n.describeNow(e.facts), fmt.Sprintf("if that lasts another %s, the advice will be %s", about(left), words.Nodes(needed))}
	}
	if d := e.doubtFor(ReasonStabilizing); d != nil {
		return append(e.whyInDoubt(d), e.meanwhile()...)
	}
	why := "a removal is advised only after " + words.Duration(e.settings.ScaleDown.Window) + " with room to spare"
	switch top := e.Floors.highest(); {
	case e.scheduled && e.safeSize() < e.current:
		why = "a removal is safe now, and is left to the schedule"
	case top.Size < e.current:
	case top.Why == raisedSchedule:
		why = "the fleet was raised above its schedule, so this size is kept for another " + about(top.Until.Sub(e.Now))
	case top.Why == undoneRemoval:
		why = "the last removal had to be undone, so this size is kept for another " + about(top.Until.Sub(e.Now))
	default:
		why = "cells return slowly after a restart or a removal, and the load from before the last one may not fit on fewer nodes"
	}
	return append(e.meanwhile(), why)
}

func (e explanation) whySteady() []string {
	clauses := e.meanwhile()
	switch {
	case e.obs.Calendar.floor() >= e.current:
		return append(clauses, e.need(ReasonCalendar).describeNow(e.facts))
	case e.plan.Size > 0:
		return append(clauses, e.plan.Detail)
	case e.current == e.minimum() && e.current > 1:
		return append(clauses, "the fleet is at its minimum size")
	}
	return append(clauses, "no change is needed")
}

// meanwhile describes the load, for a summary that is about something else.
func (e explanation) meanwhile() []string {
	n, needed := e.needed()
	if needed <= e.current {
		if n, needed = e.harmed(); needed == 0 {
			n = e.tightest()
		}
	}
	if n.nodes == 0 && !n.onlyFull {
		return nil
	}
	return []string{n.describeNow(e.facts)}
}

// describeFutile describes a silenced signal, which may be between two of its spells.
func describeFutile(f *facts, n *need) string {
	if n.nodes == 0 && n.kind == symptom {
		return fmt.Sprintf("%s keeps coming back on %s", n.name, words.Nodes(f.current))
	}
	return n.describeNow(f)
}
