package recommend

import (
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
)

// longestDenial is how long a rollout or a phase may keep a need from becoming advice.
const longestDenial = 30 * time.Minute

// pause is a rollout, or a phase of the fleet's owner, that holds advice both ways.
type pause struct {
	reason Reason
	detail string
	// incident is true for the phases that operators report in the very incidents that need nodes.
	incident bool
}

// denial follows a need that a pause is holding back.
type denial struct {
	since, last time.Time
	// ripe is true once the need would have been advice.
	ripe bool
}

func (e *evaluation) notePause() {
	e.pause = e.findPause()
	d := &e.state.denial
	_, needed := e.largest(nodesNeeded)
	switch {
	case e.pause.reason == "" && e.load.Answered > 0:
		*d = denial{}
	case e.settings.Bound(needed, e.current) > e.current || needed > e.current:
		d.since, d.last = e.streak(d.since, true), e.now
	case !e.within(d.last, e.settings.ScaleDown.Window):
		*d = denial{}
	}
}

func (e *evaluation) findPause() pause {
	w := e.obs.Workload
	if w == nil {
		if n := e.count(isDraining); n > 0 {
			return pause{reason: ReasonRollout, detail: e.someNodesAre(n) + " draining"}
		}
		if n := e.count(func(s *poller.State) bool { return s.Swapping.Or(0) > 0 }); n > 0 {
			return pause{reason: ReasonRollout, detail: e.someNodesAre(n) + " swapping cells to a new deployment"}
		}
		return pause{}
	}
	phase := "the fleet's owner reports the phase " + string(w.Phase)
	switch {
	case w.Rollout != "":
		return pause{reason: ReasonRollout, detail: "a rollout is running (" + w.Rollout + ")"}
	case w.Phase == PhaseRollingOut || w.Phase == PhaseRecreating:
		return pause{reason: ReasonRollout, detail: phase}
	case w.Phase != "" && w.Phase != PhaseReady:
		return pause{reason: ReasonNotReady, detail: phase, incident: w.Phase == PhasePending || w.Phase == PhaseDegraded}
	}
	return pause{}
}

func isDraining(s *poller.State) bool { return s.Draining.Is(true) }

// paused reports whether a pause still holds advice up. It gives way at the
// last poll before its time is up.
func (e *evaluation) paused() bool {
	return e.pause.reason != "" && !e.lasted(e.state.denial.since, longestDenial-min(e.settings.PollInterval, time.Minute))
}

// stopped reports whether the workload is scaled to zero.
func (e *evaluation) stopped() bool { return e.obs.Workload != nil && e.current == 0 }
