package recommend

import (
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// pause is a rollout, or a phase of the fleet's owner, that holds advice both ways. The zero pause is none.
type pause int

const (
	// Outside Kubernetes, a rollout can only be guessed from nodes that drain, or swap their cells.
	draining pause = iota + 1
	swapping
	// rollingOut is one that the workload or its owner reports.
	rollingOut
	// inIncident is a phase that operators report in the very incidents that need nodes.
	inIncident
	notReady
)

func pauseOf(f *poll) pause {
	w := f.obs.Workload
	switch {
	case w == nil && f.count(roster.IsDraining) > 0:
		return draining
	case w == nil && f.count(isSwapping) > 0:
		return swapping
	case w == nil:
		return 0
	case w.Rollout != "" || w.Phase == PhaseRollingOut || w.Phase == PhaseRecreating:
		return rollingOut
	case w.Phase == PhasePending || w.Phase == PhaseDegraded:
		return inIncident
	case w.Phase != "" && w.Phase != PhaseReady:
		return notReady
	}
	return 0
}

func isSwapping(s *poller.State) bool { return s.Swapping.Or(0) > 0 }

// replacingCells reports a rollout, or a drain or a new deployment outside one. Each stops cells that will start again.
func (c *census) replacingCells() bool {
	return c.pause == rollingOut || c.count(roster.IsDraining)+c.count(isSwapping) > 0
}

// reason is that of the hold, or "" with no pause.
func (p pause) reason() Reason {
	switch p {
	case draining, swapping, rollingOut:
		return ReasonRollout
	case inIncident, notReady:
		return ReasonNotReady
	}
	return ""
}

// withdrawsAdviceUp is false for a guess, which a proxy's habits could cause, and in an incident.
func (p pause) withdrawsAdviceUp() bool { return p == rollingOut || p == notReady }

func describePause(f *measured) string {
	switch w := f.obs.Workload; {
	case f.pause < rollingOut && f.count(roster.IsDraining) > 0:
		return f.someNodesAre(f.count(roster.IsDraining), present) + " draining"
	case f.pause < rollingOut:
		return f.someNodesAre(f.count(isSwapping), present) + " moving cells to a new deployment"
	case w.Rollout != "":
		return "a rollout is running (" + w.Rollout + ")"
	default:
		return "the fleet's owner reports the phase " + string(w.Phase)
	}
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
		return heldBack{s.Streak(h.Since, true), s.Now, h.Due || s.dueNeed().size > s.current}
	case !s.Within(h.Last, s.settings.ScaleDown.Window):
		return heldBack{}
	}
	return h
}

// paused reports whether a pause still holds advice up. It gives way at the last poll before its time is up.
func (s *situation) paused() bool {
	return s.pause != 0 && !s.rollsOutInIncident && !s.Lasted(s.heldBack.Since, longestHoldBack-min(s.settings.PollInterval, time.Minute))
}
