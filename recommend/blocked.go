package recommend

import "fmt"

// blocked says what stands in the way of needed capacity, if anything does.
func (e *evaluation) blocked(d decision) *Blocked {
	w, c := e.obs.Workload, e.state.change
	needed, _ := e.beyondMaximum()
	switch {
	case e.stopped():
		return nil
	case needed > 0:
		return &Blocked{BlockedAtMaximum, fmt.Sprintf("%d nodes are needed, and the maximum is %d", needed, e.settings.MaxReplicas)}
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

// beyondMaximum returns a need that is above the maximum, with its evidence, or else 0.
func (e *evaluation) beyondMaximum() (int, string) {
	maximum := e.settings.MaxReplicas
	if maximum > 0 && e.state.addition.size > maximum {
		return e.state.addition.size, e.evidence()
	}
	// A cooldown keeps advice from opening, but at the maximum it is not what stands in the way.
	n, needed := e.largest(nodesNeeded)
	ripe := e.urgentNow() || e.lasted(e.state.excess.since, e.settings.ScaleUp.Window)
	if maximum > 0 && e.current >= maximum && needed > e.current && ripe && e.coolingDown() {
		return needed, n.detail
	}
	return 0, ""
}
