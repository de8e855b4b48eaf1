package voice_test

import (
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/internal/approve"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/poller"
)

const (
	statefulSet  = "statefulsets.apps/chat"
	workerApp    = "workerapps.celld-operator.io/chat"
	tenant       = "tenants.celld-operator.io/chat"
	celldFleet   = "celldfleets.celld.eric.dev/chat"
	scaledObject = "scaledobjects.keda.sh/chat"
)

func shedding(s *scene) { s.shed(800); s.pass(minute) }

func fullTenant(s *scene) {
	s.resize(64)
	s.under(tenant)
	s.Settings.MaxReplicas, s.Workload.MaxAccepted = 64, 64
	busy(s)
}

func underKEDA(s *scene, floor, ceiling int, hold fleet.Hold) {
	s.under(statefulSet)
	s.Settings.MaxReplicas, s.Owner = ceiling, fleet.Owner{
		Resource: scaledObject, UID: "52c0", Floor: fleet.Bound{Path: "spec.minReplicaCount", Value: floor}, Ceiling: fleet.Bound{Path: "spec.maxReplicaCount", Value: ceiling},
		Pause: fleet.Pause{Hold: hold, ScaledObject: scaledObject, Target: statefulSet}, Pods: s.Owner.Pods,
	}
}

func stepMessages(t *testing.T) (messages []message) {
	for _, c := range []struct {
		name string
		// want has a part of each step, in order.
		want []string
		play func(*scene)
	}{
		{"Shedding under systemd or Docker", []string{"GATE_MS=0", "targets"}, func(s *scene) { s.Owner = fleet.Owner{}; shedding(s) }},
		{"Shedding with the gate off", []string{"fly scale count 6"}, func(s *scene) { s.limits.ReadinessGate = no; shedding(s) }},
		{"Shedding on a celld from before the gate", []string{"fly scale count 6"}, func(s *scene) {
			s.shed(800)
			s.each(func(state *poller.State) { state.Headroom = poller.Optional[bool]{} })
			s.pass(minute)
		}},
		{"Shedding in a StatefulSet", []string{"GATE_MS"}, func(s *scene) { s.under(statefulSet); shedding(s) }},
		{"Shedding under a CelldFleet of celld.eric.dev", []string{"GATE_MS"}, func(s *scene) { s.under(celldFleet); shedding(s) }},
		{"Shedding under a WorkerApp", []string{"/spec/replicas", "unready"}, func(s *scene) { s.under(workerApp); shedding(s) }},
		{"A Helm release", []string{"chart's values"}, func(s *scene) {
			s.under(statefulSet)
			s.Owner.ManagedBy, s.Owner.HelmValue = "Helm release prod/chat", "replicaCount"
			busy(s)
		}},
		{"Argo CD", []string{"Argo CD"}, func(s *scene) { s.under(statefulSet); s.Owner.ManagedBy = "Argo CD application chat"; busy(s) }},
		{"An owner that we do not know", []string{"usual way"}, func(s *scene) { s.under(""); s.Owner = fleet.Owner{}; busy(s) }},
		{"Nodes with no bucket", []string{"bucket", "fly scale"}, func(s *scene) { s.each(func(state *poller.State) { state.Ownership = "memory" }); busy(s) }},
		{"Under KEDA", []string{"minReplicaCount"}, func(s *scene) { underKEDA(s, 2, 10, ""); busy(s) }},
		{"KEDA is about to act", []string{"describe"}, func(s *scene) { underKEDA(s, 4, 10, ""); busy(s) }},
		{"KEDA is paused", []string{"patch " + statefulSet}, func(s *scene) { underKEDA(s, 2, 10, fleet.Paused); busy(s) }},
		{"KEDA is paused at a size", []string{"paused-replicas"}, func(s *scene) { underKEDA(s, 2, 10, fleet.PausedReplicas); busy(s) }},
		{"The need is above KEDA's ceiling", []string{"floor from 2 to 4", "ceiling from 4 to 5"}, func(s *scene) {
			underKEDA(s, 2, 4, "")
			s.load(1000, 3000)
			s.pass(5 * minute)
		}},
		{"At KEDA's ceiling", []string{"ceiling from 3 to 4"}, func(s *scene) { underKEDA(s, 2, 3, ""); busy(s) }},
		{"At a ceiling that is the configured maximum too", []string{"maximum from 3 to 4"}, func(s *scene) { underKEDA(s, 2, 3, ""); s.MaxBesidesCeiling = 3; busy(s) }},
		{"A Tenant of 64 nodes", []string{"no more than 64"}, fullTenant},
		{"A removal under systemd or Docker", []string{"SIGTERM"}, func(s *scene) { s.Owner = fleet.Owner{}; idle(s) }},
		{"A removal from a StatefulSet", []string{"chat-2"}, func(s *scene) {
			s.under(statefulSet)
			s.each(func(state *poller.State) { state.WebSockets = figure(40) })
			idle(s)
		}},
		{"A removal at KEDA's floor", []string{"minReplicaCount"}, func(s *scene) { underKEDA(s, 3, 10, ""); idle(s) }},
		{"A removal above KEDA's floor", []string{"raise those targets"}, func(s *scene) { underKEDA(s, 2, 10, ""); idle(s) }},
		{"A removal while KEDA may not scale in", []string{"patch " + statefulSet}, func(s *scene) { underKEDA(s, 2, 10, fleet.PausedScaleIn); idle(s) }},
		{"Three removals", []string{"count 6", "count 5", "count 4"}, func(s *scene) {
			s.advice.Steps, _ = approve.Steps(approve.Need{Owner: s.Owner, Request: fleet.Request{Fleet: "chat", From: 7, To: 4}, Safe: 6})
		}},
	} {
		s := newScene()
		c.play(s)
		got := s.advice.Steps
		if len(got) != len(c.want) {
			t.Errorf("%s: got %d steps, want %q: %+v", c.name, len(got), c.want, got)
			continue
		}
		for i, want := range c.want {
			if text := got[i].Text + " " + got[i].Command.Or(""); !strings.Contains(text, want) {
				t.Errorf("%s: step %d lacks %q: %s", c.name, i+1, want, text)
			}
		}
		messages = append(messages, message{name: c.name, blocks: report.Steps(got)})
	}
	return messages
}
