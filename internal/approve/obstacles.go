package approve

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

const turnGateOff = "Set CELLD_READY_FLEET_GATE_MS=0 for the new nodes, or they will stay unready."

// gateShut reports whether celld's readiness gate would keep a new node unready.
// A release that does not report headroom has no lasting gate.
func (s situation) gateShut() bool {
	if !slices.ContainsFunc(s.nodes, func(n poller.Node) bool { return !n.Limits.ReadinessGate.Is(false) }) {
		return false
	}
	_, lately := s.finding("join_blocked")
	// A latch comes and goes, and advice outlasts it.
	lately = lately || s.advice.Reason == recommend.ReasonShedding
	return slices.ContainsFunc(s.nodes, func(n poller.Node) bool {
		return n.State != nil && n.State.Headroom.IsKnown() && (lately || n.State.Headroom.Is(false) || n.State.Shedding.Is(true))
	})
}

func (s situation) openGate() []fleet.Step {
	if !s.gateShut() {
		return nil
	}
	if s.spec.Workload == nil {
		return step(turnGateOff, "")
	}
	way, ok := How(podsOf(&s.spec), recommend.Change{Setting: recommend.ReadinessGate})
	if !ok {
		return step("Expect the new nodes to stay unready until every node has memory headroom. "+way.Obstacle+
			" Full nodes can still pass cells to unready ones. If that is not enough, send the fleet less traffic.", "")
	}
	return step(strings.TrimSpace(turnGateOff+" The present pods get it too, and restart one at a time. "+way.Lasting), way.Command)
}

// clearObstacle is the step for whatever blocks new nodes, but for the maximum.
func (s situation) clearObstacle() []fleet.Step {
	if s.advice.Blocked == nil {
		return nil
	}
	look := func(args ...string) string {
		if s.spec.Workload == nil {
			return ""
		}
		return Kubectl(s.spec.ID.Namespace, args...)
	}
	switch s.advice.Blocked.Reason {
	case recommend.BlockedQuota:
		return step("Raise the namespace's ResourceQuota, or the new pods will be refused.", look("describe", "resourcequotas"))
	case recommend.BlockedNoRoom:
		return step("Add a machine that can take the new pods, unless a cluster autoscaler will.", "")
	case recommend.BlockedDiskPressure:
		return step("Free disk space on the machines, or add one, so that the new pods have somewhere to run.", "")
	case recommend.BlockedScaleFailed:
		return step("Mend what made the last resize fail, or this one will fail too.", look("get", "events", "--field-selector=type=Warning"))
	case recommend.BlockedRollout:
		return step("Finish the rollout, or roll it back. Advice to add nodes follows once it ends.", look("get", "pods"))
	case recommend.BlockedNotReady:
		return step("Mend what keeps the fleet's operator from reporting Ready. Advice to add nodes follows.",
			look("describe", cmp.Or(s.spec.Owner.Resource, "pods")))
	case recommend.BlockedJoinerUnready:
		if !s.gateShut() {
			return step("Find out why the nodes that were last added are not ready. Start with their logs.", look("get", "pods"))
		}
	}
	return nil
}

// atHardMaximum reports whether the maximum is one that nobody can raise.
func (s situation) atHardMaximum() bool {
	return s.maxAccepted() > 0 && s.spec.Settings.MaxReplicas >= s.maxAccepted()
}

func (s situation) maxAccepted() int {
	if s.spec.Workload == nil {
		return 0
	}
	return s.spec.Workload.MaxAccepted
}

// raiseMaximum is a step of its own, since somebody chose the maximum for a reason.
func (s situation) raiseMaximum() []fleet.Step {
	if !s.blockedBy(recommend.BlockedAtMaximum) {
		return nil
	}
	const follows = " Advice to add the rest follows."
	maximum, ceiling := s.spec.Settings.MaxReplicas, s.spec.Owner.Ceiling
	needed := max(s.advice.Required.Or(0), maximum+1)
	switch allowed := cmp.Or(s.spec.MaxBesidesCeiling, needed); {
	case s.atHardMaximum():
		return step(fmt.Sprintf("Give each node more memory, or move some load to another fleet. The operator accepts no more than %d nodes.", maximum), "")
	case ceiling.Path != "" && ceiling.Value == maximum && allowed > maximum:
		to := min(needed, allowed)
		return setField(only(s.spec.Owner, ceiling), fleet.Request{Namespace: s.spec.ID.Namespace, From: maximum, To: to},
			fmt.Sprintf("If you accept the cost, raise the autoscaler's ceiling from %d to %d.%s", maximum, to, follows))
	}
	text := fmt.Sprintf("If you accept the cost, raise the fleet's maximum from %d to %d.", maximum, min(needed, cmp.Or(s.maxAccepted(), needed)))
	for _, origin := range s.spec.Origins {
		if origin.Key == "autoscaling.maxReplicas" {
			text += " It is autoscaling.maxReplicas, from " + origin.Source + "."
		}
	}
	return step(text+follows, "")
}
