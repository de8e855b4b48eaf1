package review

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/approve"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// carryOut sets the way to carry out a decision that takes the fleet to a size.
func (e *evidence) carryOut(f *Fleet, size int) {
	f.Steps = append([]fleet.Step{}, e.steps(f, size)...)
	if size == f.Current {
		return
	}
	owner := e.fleet.Profile.Owner
	f.Approve, f.Apply = poller.Known(size), approve.Change(owner, e.resize(size))
	if size < f.Current-1 {
		f.FirstStep = approve.Change(owner, e.resize(f.Current-1))
	}
}

// NextChange is the change that can be made at once: the whole of an addition, or the first of several removals.
func (f *Fleet) NextChange() *fleet.Change { return cmp.Or(f.FirstStep, f.Apply) }

func (e *evidence) resize(to int) fleet.Request {
	return fleet.Request{Namespace: e.fleet.Namespace, Fleet: e.fleet.Name, From: e.fleet.Size, To: to}
}

// steps are live advice's own where it asks for the same thing, because those
// were made with more in view: the nodes, and what stands in their way.
func (e *evidence) steps(f *Fleet, size int) (list []fleet.Step) {
	live, maximum := &e.fleet.Live, f.Grounds.Maximum.Size
	// Live advice has a step for the maximum when its own need is beyond it.
	sameMaximum := maximum == 0 || live.Required.Is(maximum)
	switch f.Decision {
	case Grow:
		if live.Action == recommend.ScaleUp && live.Recommended.Is(size) && sameMaximum && len(live.Steps) > 0 {
			return live.Steps
		}
		return append(e.stepsTo(size), e.stepsToMaximum(maximum)...)
	case Shrink:
		return e.stepsTo(size)
	case RaiseMaximum:
		if live.Reason == recommend.ReasonAtMaximum && sameMaximum && len(live.Steps) > 0 {
			return live.Steps
		}
		return e.stepsToMaximum(maximum)
	case Fix:
		for _, fault := range f.Grounds.Faults {
			list = append(list, fleet.Step{Text: fault.Remedy, Command: fault.Command})
		}
		if len(list) == 0 && live.Action == recommend.Hold {
			return live.Steps
		}
	}
	return list
}

func (e *evidence) stepsToMaximum(maximum int) []fleet.Step {
	if maximum == 0 {
		return nil
	}
	return []fleet.Step{{Text: fmt.Sprintf("If you accept the cost, raise the fleet's maximum from %d to %d. "+
		"It is autoscaling.maxReplicas or, under an autoscaler, that one's ceiling. Then run the review again.",
		e.settings.MaxReplicas, maximum)}}
}

func (e *evidence) stepsTo(size int) []fleet.Step {
	planned := approve.Planned{Owner: e.fleet.Profile.Owner, Request: e.resize(size), Cooldown: e.settings.ScaleDown.Cooldown, GateShut: e.gateShut()}
	for _, f := range e.findings {
		if f.Open && !f.Muted {
			planned.Findings = append(planned.Findings, recommend.Finding{Code: f.Code, Remedy: f.Remedy, Command: f.Command})
		}
	}
	return planned.Steps()
}

// gateShut reports whether the readiness gate may be on, and a node shed or lacked headroom in the last sample.
func (e *evidence) gateShut() bool {
	if e.fleet.Profile.GateOff {
		return false
	}
	last := &e.samples[len(e.samples)-1]
	return last.Shedding > 0 || slices.ContainsFunc(last.Doubts, func(d fleet.DoubtTime) bool { return d.Code == recommend.DoubtNoHeadroom })
}
