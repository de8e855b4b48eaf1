package approve

import (
	"cmp"
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Advise adds to a recommendation the way to follow it: each finding's remedy, and the steps.
func Advise(spec fleet.Spec, snapshot poller.Snapshot, r recommend.Recommendation) fleet.Advice {
	if spec.Workload != nil {
		spec.Owner.Pods = cmp.Or(spec.Owner.Pods, &fleet.Pods{})
	}
	remedies := remedier{pods: spec.Owner.Pods, workload: spec.Workload, size: r.Current, gateShut: gateShut(snapshot.Nodes, &r)}
	harmed := r.Urgent && r.Reason != recommend.ReasonNodesWillNotHelp
	remedies.overloaded = harmed || r.Action == recommend.ScaleUp && slices.ContainsFunc(snapshot.Nodes, isFull)
	r.Findings, r.Muted = remedies.word(r.Findings), remedies.word(r.Muted)
	advice := fleet.Advice{Recommendation: r}
	advice.Steps, advice.Apply = Steps(needOf(&spec, snapshot.Nodes, &r))
	return advice
}

func needOf(spec *fleet.Spec, nodes []poller.Node, r *recommend.Recommendation) Need {
	n := Need{
		Owner: spec.Owner, Request: fleet.Request{Namespace: spec.ID.Namespace, Fleet: spec.ID.Name, From: r.Current, To: r.Current},
		Findings: r.Findings, Mend: faultsToMend(r), GateShut: gateShut(nodes, r),
		Live: true, Listed: spec.Workload == nil, Declined: r.Urgent && r.Reason == recommend.ReasonDeclined, Removes: r.Removes,
	}
	if r.Action != recommend.Hold {
		// Each removal must be proved afresh, so live advice takes only the next one.
		n.To = max(r.Recommended.Or(r.Current), r.Current-1)
		n.Safe = n.To
	}
	if r.Blocked != nil {
		n.Blocked = r.Blocked.Reason
	}
	if n.Blocked == recommend.BlockedAtMaximum {
		n.Maximum = maximumOf(spec, r.Required.Or(0))
	}
	if r.Reason == recommend.ReasonAboveMaximum {
		n.Maximum.From = spec.Settings.MaxReplicas
	}
	for i := range nodes {
		if isGated(&nodes[i]) {
			n.Gated = append(n.Gated, nodes[i].Name)
		}
	}
	// The policy gives new nodes time to boot, but one that the gate holds back will not join, and users are being harmed.
	if r.Action == recommend.Hold && r.Urgent && r.Blocked == nil && n.GateShut && restartsGatedFirst(spec.Workload, n.Gated) {
		n.Blocked = recommend.BlockedJoinerUnready
	}
	return n
}

// faultsToMend returns the finding that a hold leaves a person to deal with, if there is one.
func faultsToMend(r *recommend.Recommendation) []recommend.Finding {
	// Muting hides a finding, and does not mend what holds the advice.
	all := slices.Concat(r.Findings, r.Muted)
	switch {
	case r.Reason == recommend.ReasonNoData:
		return first(all, hasCode("node_unreachable"))
	case r.Reason == recommend.ReasonNodesWillNotHelp:
		return first(all, hasCode("nodes_will_not_help"))
	case r.Action == recommend.Hold && !r.Urgent && r.Blocked == nil && r.Reason != recommend.ReasonRollout:
		return first(r.Findings, needsEviction)
	}
	return nil
}

// needsEviction reports a finding that idle eviction is, or may be, off on nodes that are full.
func needsEviction(f recommend.Finding) bool {
	return (f.Code == "idle_eviction_off" || f.Code == "idle_eviction_unknown") && f.Severity != recommend.Info
}

func hasCode(code recommend.Code) func(recommend.Finding) bool {
	return func(f recommend.Finding) bool { return f.Code == code }
}

// first returns a list of the first finding that matches, or nil.
func first(findings []recommend.Finding, matches func(recommend.Finding) bool) []recommend.Finding {
	if i := slices.IndexFunc(findings, matches); i >= 0 {
		return findings[i : i+1]
	}
	return nil
}

// gateShut reports whether celld's readiness gate would keep a new node unready.
// A celld that does not report headroom has no lasting gate.
func gateShut(nodes []poller.Node, r *recommend.Recommendation) bool {
	if !slices.ContainsFunc(nodes, func(n poller.Node) bool { return !n.Limits.ReadinessGate.Is(false) }) {
		return false
	}
	// A node sheds for a few seconds at a time, so this poll may have missed it.
	lately := r.Reason == recommend.ReasonShedding || slices.ContainsFunc(slices.Concat(r.Findings, r.Muted), hasCode("join_blocked"))
	return slices.ContainsFunc(nodes, func(n poller.Node) bool {
		return n.State != nil && n.State.Headroom.IsKnown() && (lately || isFull(n))
	})
}

func isFull(n poller.Node) bool {
	return n.State != nil && (n.State.Headroom.Is(false) || n.State.Shedding.Is(true))
}

// isGated reports a pod that answers and is not ready, though it has memory to spare.
func isGated(n *poller.Node) bool {
	waiting := n.Pod != nil && !n.Pod.Ready && !n.Pod.Terminating
	return waiting && n.State != nil && n.State.Headroom.Is(true) && !n.Limits.ReadinessGate.Is(false)
}

// restartsGatedFirst reports whether a new rollout would begin with a pod that does not serve. A StatefulSet begins with its highest ordinal.
func restartsGatedFirst(w *recommend.Workload, gated []string) bool {
	return w != nil && w.Rollout == "" && len(gated) > 0 && (w.NextRemoved == "" || slices.Contains(gated, w.NextRemoved))
}

func maximumOf(spec *fleet.Spec, required int) Maximum {
	m := Maximum{From: spec.Settings.MaxReplicas, To: max(required, spec.Settings.MaxReplicas+1), BesidesCeiling: spec.MaxBesidesCeiling}
	for _, origin := range spec.Origins {
		if origin.Key == "autoscaling.maxReplicas" {
			m.Source = origin.Source
		}
	}
	return m
}
