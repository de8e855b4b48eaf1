package review

import (
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/celld-exporter/celld-exporter/internal/approve"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// steps carry out a verdict. Where live advice asks for the same thing, its own steps are
// given, because they were made with more in view: the nodes, and what stands in their way.
func (e *evidence) steps(v verdict) (list []fleet.Step) {
	live := &e.fleet.Live
	// Live advice has a step for the maximum when its own need is beyond it.
	sameMaximum := v.maximum == 0 || live.Required.Is(v.maximum)
	switch v.decision {
	case Grow:
		if live.Action == recommend.ScaleUp && live.Recommended.Is(v.size) && sameMaximum && len(live.Steps) > 0 {
			return live.Steps
		}
		return append(e.stepsTo(v.size), e.stepsToMaximum(v.maximum)...)
	case Shrink:
		return e.stepsTo(v.size)
	case ApproveSchedule:
		return []fleet.Step{e.approveSchedule()}
	case RaiseMaximum:
		if live.Reason == recommend.ReasonAtMaximum && sameMaximum && len(live.Steps) > 0 {
			return live.Steps
		}
		return e.stepsToMaximum(v.maximum)
	case Fix:
		for _, fault := range e.faults() {
			list = append(list, remedyOf(&fault))
		}
		if len(list) == 0 {
			list = live.Steps
		}
		if len(list) == 0 {
			return []fleet.Step{e.lookCloser()}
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

// lookCloser is the step for a fault that has no remedy on record.
func (e *evidence) lookCloser() fleet.Step {
	const where = "The fleet's page and celld-exporter status"
	switch live := &e.fleet.Live; {
	case live.SizeUnknown:
		return fleet.Step{Text: "Fix the list of the fleet's nodes, such as its target file or DNS name. " + where + " say what is wrong with it."}
	case live.Reason == recommend.ReasonNoData:
		return fleet.Step{Text: "Check that the nodes are listed and running. " + where + " say why each poll fails."}
	case e.nodesWillNotHelp():
		return fleet.Step{Text: "Find what overloads the fleet. " + where + " say what live advice has seen."}
	}
	return fleet.Step{Text: "Look at live advice again in a few minutes. If the overload lasts, it will say what to do."}
}

func (e *evidence) stepsTo(size int) []fleet.Step {
	planned := approve.Planned{Owner: e.fleet.Profile.Owner, Request: e.resize(size), Cooldown: e.settings.ScaleDown.Cooldown, GateShut: e.gateShut()}
	for _, f := range e.findings {
		if f.Open && !f.Muted() {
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
	return last.Shedding > 0 || slices.ContainsFunc(last.Doubts, func(d history.DoubtTime) bool { return d.Code == recommend.DoubtNoHeadroom })
}

// approveSchedule is the step that prints the schedule on offer, from the same history as this review.
func (e *evidence) approveSchedule() fleet.Step {
	words := []string{"celld-exporter", "manifest", "schedule", "--fleet=" + e.fleet.Name}
	text := "Print the schedule, and add it to the configuration."
	if e.fleet.Profile.Owner.Resource != "" {
		words = append(words, "--namespace="+e.fleet.Namespace)
		text = "Print the schedule, and apply it. Add the --prometheus-url that KEDA reads."
	}
	if e.request.FlagOf == nil {
		return fleet.Step{Text: text + " Add this daemon's URL as --server.", Command: poller.Known(shellescape.QuoteCommand(words))}
	}
	for _, source := range e.sources {
		flag := e.request.FlagOf(source)
		if flag == "" {
			return fleet.Step{Text: "Printing a schedule needs a daemon's history, and this review read only Prometheus. " +
				"Start the daemon with --prometheus-url and --history.backfill=28d. Then review it with --server for the command."}
		}
		words = append(words, flag)
	}
	return fleet.Step{Text: text, Command: poller.Known(shellescape.QuoteCommand(words))}
}

func remedyOf(finding *history.Finding) fleet.Step {
	text, command := finding.Remedy, finding.Command.Or("")
	return fleet.Step{Text: text, Command: unlessEmpty(command)}
}
