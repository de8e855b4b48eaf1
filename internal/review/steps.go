package review

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/remedy"
	"github.com/celld-exporter/celld-exporter/internal/steps"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// steps carry out a verdict. Where live advice asks for the same thing, its own steps are
// given, because they were made with more in view: the nodes, and what stands in their way.
func (e *evidence) steps(v verdict) (list []fleet.Step) {
	live := &e.fleet.Live
	switch v.decision {
	case Grow:
		if live.Action == recommend.ScaleUp && live.Recommended.Is(v.size) && len(live.Steps) > 0 {
			return live.Steps
		}
		return e.stepsTo(v.size)
	case Shrink:
		return e.stepsTo(v.size)
	case ApproveSchedule:
		return []fleet.Step{approveSchedule(e.fleet.ID(), e.fleet.Profile.Owner.Resource != "")}
	case RaiseMaximum:
		if live.Reason == recommend.ReasonAtMaximum && live.Required.Is(v.size) && len(live.Steps) > 0 {
			return live.Steps
		}
		return []fleet.Step{{Text: fmt.Sprintf("If you accept the cost, raise the fleet's maximum from %d to %d. "+
			"It is autoscaling.maxReplicas or, under an autoscaler, that one's ceiling. Then run the review again for the command.",
			e.settings.MaxReplicas, v.size)}}
	case Fix:
		for _, fault := range e.faults() {
			list = append(list, remedyOf(&fault))
		}
		if len(list) == 0 {
			return live.Steps
		}
	}
	return list
}

func (e *evidence) stepsTo(size int) []fleet.Step {
	planned := steps.Planned{Owner: e.fleet.Profile.Owner, Request: e.resize(size), Cooldown: e.settings.ScaleDown.Cooldown}
	for _, f := range e.findings {
		if f.Open && !f.Muted() {
			planned.Findings = append(planned.Findings, recommend.Finding{Code: f.Code, Remedy: f.Remedy})
		}
	}
	return planned.Steps()
}

func remedyOf(finding *history.Finding) fleet.Step {
	text, command := remedy.Split(finding.Remedy)
	return fleet.Step{Text: text, Command: unlessEmpty(command)}
}
