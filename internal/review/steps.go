package review

import (
	"cmp"
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/approve"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// carryOut sets the way to carry out a decision that takes the fleet to a size.
func (e *evidence) carryOut(f *Fleet, size int) {
	need := approve.Need{
		Owner: e.fleet.Profile.Owner, Request: fleet.Request{Namespace: e.fleet.Namespace, Fleet: e.fleet.Name, From: f.Current, To: size},
		Safe: e.fleet.Live.SafeSize, GateShut: e.gateShut(), Maximum: approve.Maximum{From: e.settings.MaxReplicas, To: f.Grounds.Maximum.Size},
	}
	for _, found := range e.findings {
		if found.Open && !found.Muted {
			need.Findings = append(need.Findings, recommend.Finding{Code: found.Code, Severity: found.Severity, Remedy: found.Remedy})
		}
	}
	if f.Decision == Fix {
		for _, fault := range f.Grounds.Faults {
			need.Mend = append(need.Mend, recommend.Finding{Remedy: fault.Remedy, Command: fault.Command})
		}
	}
	if f.Steps, f.Apply = approve.Steps(need); e.liveAsksTheSame(f, size) {
		f.Steps = e.fleet.Live.Steps // Those were made with more in view: the nodes, and what stands in their way.
	}
	if size != f.Current {
		f.Approve = poller.Known(size)
	}
	if size < f.Current-1 {
		need.To = f.Current - 1
		_, f.FirstStep = approve.Steps(need)
	}
}

// liveAsksTheSame reports whether live advice has steps for this very decision.
func (e *evidence) liveAsksTheSame(f *Fleet, size int) bool {
	live, maximum := &e.fleet.Live, f.Grounds.Maximum.Size
	if len(live.Steps) == 0 || maximum > 0 && !live.Required.Is(maximum) {
		return false
	}
	switch f.Decision {
	case Grow:
		return live.Action == recommend.ScaleUp && live.Recommended.Is(size)
	case RaiseMaximum:
		return live.Reason == recommend.ReasonAtMaximum
	}
	return f.Decision == Fix && len(f.Grounds.Faults) == 0 && live.Action == recommend.Hold
}

// gateShut reports whether the readiness gate may be on, and a node sheds or lacked headroom in the last sample.
func (e *evidence) gateShut() bool {
	last := &e.samples[len(e.samples)-1]
	full := e.fleet.Live.Reason == recommend.ReasonShedding || last.Shedding > 0 ||
		slices.ContainsFunc(last.Doubts, func(d fleet.DoubtTime) bool { return d.Code == recommend.DoubtNoHeadroom })
	return full && !e.fleet.Profile.GateOff
}

// NextChange is the change that can be made at once: the whole of an addition, or the first of several removals.
func (f *Fleet) NextChange() *fleet.Change { return cmp.Or(f.FirstStep, f.Apply) }
