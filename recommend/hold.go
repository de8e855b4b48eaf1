package recommend

import "fmt"

// holdRule is one reason to advise no change.
type holdRule struct {
	reason Reason
	// explain returns the summary, or "" if the reason does not apply.
	explain func(*evaluation) string
}

// holdRules returns the reasons for a hold. The first that applies is given.
func holdRules() []holdRule {
	return []holdRule{
		{ReasonStopped, holdStopped},
		{ReasonNoData, holdNoData},
		{ReasonRollout, func(e *evaluation) string { return holdPaused(e, ReasonRollout) }},
		{ReasonNotReady, func(e *evaluation) string { return holdPaused(e, ReasonNotReady) }},
		{ReasonNodesWillNotHelp, holdFutile},
		{ReasonAtMaximum, holdAtMaximum},
		{ReasonCooldown, holdCooldown},
		{ReasonIncompleteData, holdIncomplete},
		{ReasonLimitsUnknown, holdLimitsUnknown},
		{ReasonNoHeadroom, func(e *evaluation) string { return holdDoubt(e, ReasonNoHeadroom) }},
		{ReasonChurn, func(e *evaluation) string { return holdDoubt(e, ReasonChurn) }},
		{ReasonStabilizing, holdStabilizing},
	}
}

func (e *evaluation) hold() decision {
	e.state.holding = e.identify(e.state.holding, Hold)
	for _, rule := range holdRules() {
		if summary := rule.explain(e); summary != "" {
			return decision{e.state.holding, Hold, rule.reason, e.current, summary}
		}
	}
	return decision{e.state.holding, Hold, ReasonSteady, e.current, e.steady()}
}

func holdStopped(e *evaluation) string {
	if !e.stopped() {
		return ""
	}
	return "the workload is scaled to 0 nodes, so there is no load to size it by"
}

func holdNoData(e *evaluation) string {
	switch {
	case e.load.Answered > 0:
		return ""
	case e.load.Nodes == 0 && e.obs.Stale != "":
		return "there is no node to poll: " + e.obs.Stale
	case e.load.Nodes == 0:
		return "there is no node to poll, so the load is unknown"
	}
	summary := fmt.Sprintf("0 of %s answered, so the load is unknown", nodeCount(e.load.Nodes))
	if first := &e.obs.Snapshot.Nodes[0]; first.Failure != nil {
		summary += fmt.Sprintf(" (%s: %s)", first.Name, first.Failure.Detail)
	}
	return summary
}

func holdPaused(e *evaluation, reason Reason) string {
	if e.pause.reason != reason {
		return ""
	}
	summary := fmt.Sprintf("%s, so the size stays at %d", e.pause.detail, e.current)
	if n, needed := e.largest(nodesNeeded); needed > e.current && e.paused() {
		left := e.state.denial.since.Add(longestDenial).Sub(e.now)
		return fmt.Sprintf("%s for %s at most, though %s, which needs %d", summary, span(left), n.detail, needed)
	}
	return summary
}

func holdFutile(e *evaluation) string {
	for i := range e.needs {
		if n := &e.needs[i]; n.futile != "" && n.nodes > 0 {
			return n.detail + ", but more nodes will not help: " + n.futile
		}
	}
	for i := range e.needs { // A latch comes and goes, and the hold stays between times.
		if n := &e.needs[i]; n.futile != "" {
			return fmt.Sprintf("%s keeps coming back on %s, but more nodes will not help: %s", n.name, nodeCount(e.current), n.futile)
		}
	}
	return ""
}

func holdAtMaximum(e *evaluation) string {
	needed, evidence := e.beyondMaximum()
	if needed == 0 {
		return ""
	}
	return fmt.Sprintf("%s; that needs %s, and the maximum is %d: raise maxReplicas, or give each node more room",
		evidence, nodeCount(needed), e.settings.MaxReplicas)
}

func holdCooldown(e *evaluation) string {
	_, needed := e.largest(nodesNeeded)
	changed := fmt.Sprintf("the fleet went to %s %s ago", nodeCount(e.current), span(e.now.Sub(e.state.change.at)))
	switch {
	case e.coolingDown() && e.state.change.readyAt.IsZero():
		waiting := fmt.Sprintf("%s, and advice waits for the new ones to be ready (%d in all so far)", changed, e.load.Ready)
		if w := e.obs.Workload; w != nil && w.Obstacle != nil && e.load.Nodes < e.current {
			waiting += ", but " + w.Obstacle.Detail
		}
		return e.meanwhile(waiting)
	case e.coolingDown():
		return e.meanwhile(fmt.Sprintf("%s, and advice waits another %s for the load to spread", changed, span(e.upCooldownEnds().Sub(e.now))))
	case e.settling() && needed <= e.current:
		return e.meanwhile(changed + ", which is too recent for a removal")
	}
	return ""
}

func holdIncomplete(e *evaluation) string {
	switch {
	case e.load.Answered < e.load.Nodes:
		return e.meanwhile(fmt.Sprintf("only %d of %s answered, so no removal is advised", e.load.Answered, nodeCount(e.load.Nodes)))
	case e.state.blindPolls > 0:
		return e.meanwhile(e.blindness() + ", so no removal is advised")
	}
	return holdDoubt(e, ReasonIncompleteData)
}

func holdLimitsUnknown(e *evaluation) string {
	if e.limitsKnown() {
		return ""
	}
	return e.meanwhile(fmt.Sprintf("%s resident on %s, with no known cell cap or memory threshold to size by: set memory or maxResidentCells",
		counted(e.load.Cells.Or(0), "cell"), nodeCount(e.load.Answered)))
}

func holdDoubt(e *evaluation, reason Reason) string {
	s, seen := sighted(e.state.calm.sightings, reason)
	switch {
	case !seen:
		return ""
	case s.at.Equal(e.now):
		return e.meanwhile(s.detail + ", so no removal is advised")
	}
	return e.meanwhile(fmt.Sprintf("as of %s ago, %s, so no removal is advised for another %s",
		span(e.now.Sub(s.at)), s.detail, span(s.at.Add(e.settings.ScaleDown.Window).Sub(e.now))))
}

func holdStabilizing(e *evaluation) string {
	n, needed := e.largest(nodesNeeded)
	if needed > e.current {
		left := e.state.excess.since.Add(e.settings.ScaleUp.Window).Sub(e.now)
		return fmt.Sprintf("%s; if that lasts another %s, the advice will be %s", n.detail, span(left), nodeCount(needed))
	}
	_, floor := e.largest(func(n *need) int { return n.toRemove })
	if e.atLeastMinimum(floor) >= e.current && !e.urgentNow() {
		return ""
	}
	if summary := holdDoubt(e, ReasonStabilizing); summary != "" {
		return summary
	}
	if e.regrettedSize() >= e.current {
		return fmt.Sprintf("%s; but the last removal had to be undone %s ago, so this size is kept for %s",
			e.tightest().detail, span(e.now.Sub(e.state.undone.at)), span(regret))
	}
	if e.state.beforeRemoval.value() >= e.current {
		return e.tightest().detail + "; but cells return slowly after a drain, and the load before the last removal would not fit on fewer nodes"
	}
	return fmt.Sprintf("%s; a removal takes %s with room to spare", e.tightest().detail, span(e.settings.ScaleDown.Window))
}

func (e *evaluation) steady() string {
	n := e.tightest()
	switch {
	case n.discounted:
		return n.detail
	case e.planned():
		return n.detail + "; " + e.obs.Plan.Detail
	case e.current == e.settings.Bound(0, e.current) && e.current > 1:
		return n.detail + "; that is the minimum size"
	}
	return n.detail + "; no change is needed"
}

// meanwhile adds the load to a summary that is about something else.
func (e *evaluation) meanwhile(summary string) string {
	n, needed := e.largest(nodesNeeded)
	if needed <= e.current {
		if n, needed = e.largest(func(n *need) int { return when(n.urgent, n.nodes) }); needed == 0 {
			n = e.tightest()
		}
	}
	if n.nodes == 0 && !n.discounted {
		return summary
	}
	return summary + "; " + n.detail
}
