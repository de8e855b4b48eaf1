// Package approve turns advice into what a person does, in the order that works
// for the fleet's owner. It only ever prints commands.
package approve

import (
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Advise adds to a recommendation the way to follow it. The steps are never nil.
func Advise(spec fleet.Spec, snapshot poller.Snapshot, r recommend.Recommendation) fleet.Advice {
	r.Findings, r.Muted = wordFindings(&spec, r.Findings), wordFindings(&spec, r.Muted)
	advice := fleet.Advice{Recommendation: r, Steps: []fleet.Step{}}
	s := situation{spec, snapshot.Nodes, &advice.Recommendation}
	// Nodes go one at a time, and each removal must be proved afresh, so live advice takes the next one only.
	request := fleet.Request{Namespace: spec.ID.Namespace, Fleet: spec.ID.Name, From: r.Current, To: max(r.Recommended.Or(r.Current), r.Current-1)}
	owner, keda := underGuard(spec.Owner, request)
	change := resize{owner: owner, Request: request, listed: spec.Workload == nil, removes: r.Removes}
	var steps []fleet.Step
	switch r.Action {
	case recommend.ScaleUp:
		steps = slices.Concat(s.openGate(), s.remedyOf("not_scalable"), s.clearObstacle(), keda, change.steps(), s.raiseMaximum())
		advice.Apply = Change(owner, request)
	case recommend.ScaleDown:
		steps = append(keda, change.steps()...)
		advice.Apply = Change(owner, request)
	default:
		steps = s.liftHold()
	}
	advice.Steps = append(advice.Steps, steps...)
	return advice
}

// situation is what steps are made from.
type situation struct {
	spec   fleet.Spec
	nodes  []poller.Node
	advice *recommend.Recommendation
}

// liftHold asks something only where the hold itself is the trouble.
func (s situation) liftHold() []fleet.Step {
	switch {
	case s.advice.Reason == recommend.ReasonNoData:
		return s.remedyOf("node_unreachable")
	case s.advice.Reason == recommend.ReasonNodesWillNotHelp:
		return s.remedyOf("nodes_will_not_help")
	case s.blockedBy(recommend.BlockedAtMaximum): // The steps for new nodes come with the advice to add them.
		return s.raiseMaximum()
	case s.advice.Blocked != nil:
		return slices.Concat(s.openGate(), s.clearObstacle())
	}
	return nil
}

func (s situation) blockedBy(reason recommend.BlockedReason) bool {
	return s.advice.Blocked != nil && s.advice.Blocked.Reason == reason
}

// finding looks among the muted too: muting hides a finding, and does not mend it.
func (s situation) finding(code recommend.Code) (recommend.Finding, bool) {
	for _, f := range slices.Concat(s.advice.Findings, s.advice.Muted) {
		if f.Code == code {
			return f, true
		}
	}
	return recommend.Finding{}, false
}

func (s situation) remedyOf(code recommend.Code) []fleet.Step {
	if f, ok := s.finding(code); ok {
		return step(f.Remedy, f.Command.Or(""))
	}
	return nil
}

// step returns a list of one step. The command may be empty.
func step(text, command string) []fleet.Step {
	if command == "" {
		return []fleet.Step{{Text: text}}
	}
	return []fleet.Step{{Text: text, Command: poller.Known(command)}}
}
