package recommend

import "fmt"

// blocked says what stands in the way of needed capacity, if anything does.
func (e *evaluation) blocked(d decision) *Blocked {
	w, maximum, c := e.obs.Workload, e.settings.MaxReplicas, e.state.change
	switch {
	case e.stopped():
		return nil
	case maximum > 0 && e.state.addition.size > maximum:
		return &Blocked{BlockedAtMaximum, fmt.Sprintf("%d nodes are needed, and the maximum is %d", e.state.addition.size, maximum)}
	case maximum > 0 && e.current >= maximum && e.coolingDown() && e.outgrown():
		return &Blocked{BlockedAtMaximum, fmt.Sprintf("more nodes are needed, and the maximum is %d", maximum)}
	case d.action == Hold && d.reason == e.pause.reason && e.state.denial.ripe:
		return &Blocked{BlockedReason(e.pause.reason), "more nodes are needed, but " + e.pause.detail}
	case d.action == ScaleUp && w != nil && w.Obstacle != nil:
		return w.Obstacle
	case c.awaited > 0 && e.lasted(c.addedAt, longestBoot):
		detail := fmt.Sprintf("only %d of %s are ready, %s after the addition; ", e.load.Ready, nodeCount(e.current), span(e.now.Sub(c.addedAt)))
		if w != nil && w.Obstacle != nil {
			return &Blocked{BlockedJoinerUnready, detail + w.Obstacle.Detail}
		}
		return &Blocked{BlockedJoinerUnready, detail + "celld keeps a new node unready while any other lacks memory headroom"}
	}
	return nil
}

// outgrown reports a need for more nodes that only a cooldown keeps from being advice.
func (e *evaluation) outgrown() bool {
	_, needed := e.largest(nodesNeeded)
	return needed > e.current && (e.urgentNow() || e.lasted(e.state.excess.since, e.settings.ScaleUp.Window))
}
