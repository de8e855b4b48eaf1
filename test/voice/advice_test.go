package voice_test

import (
	"slices"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

const (
	minute = time.Minute
	hour   = time.Hour
)

func busy(s *scene) { s.load(950, 3000); s.pass(5 * minute) }
func idle(s *scene) { s.load(100, 500); s.pass(hour) }

func blockedBy(reason recommend.BlockedReason, detail string) func(*scene) {
	return func(s *scene) {
		s.onKubernetes()
		s.Workload.Obstacle = &recommend.Blocked{Reason: reason, Detail: detail}
		busy(s)
	}
}

// fullOnDefaults is nodes of which only the memory is known.
func fullOnDefaults(s *scene) {
	s.limits = poller.Limits{MemoryBytes: s.limits.MemoryBytes}
	s.load(1500, 6000)
}

func budgetCeiling() recommend.Bound {
	return recommend.Bound{Size: 3, Detail: "The calendar allows at most 3 nodes until Wed 1 Apr 00:00 UTC (budget)."}
}

func slow(s *scene) {
	s.Settings.Targets.Latency, s.latency.P95 = 200*time.Millisecond, poller.Known(450*time.Millisecond)
}

func adviceMessages(t *testing.T) (messages []message) {
	for _, c := range []struct {
		name    string
		reason  recommend.Reason
		blocked recommend.BlockedReason
		play    func(*scene)
	}{
		{"Every node sheds", "shedding", "", func(s *scene) { s.shed(800); s.pass(10 * minute) }},
		{"Nodes shed a moment ago", "shedding", "", func(s *scene) {
			s.shed(800)
			s.pass(3 * minute)
			s.each(func(state *poller.State) { state.Shedding = no })
			s.pass(minute)
		}},
		{"Cells wait for room", "queueing", "", func(s *scene) {
			s.load(300, 1200)
			s.nodes[0].State.Occupied, s.nodes[0].State.CapacityWaiting = 1024, figure(12)
			s.pass(5 * minute)
		}},
		{"Cells are above target", "cells", "", busy},
		{"Memory is above target", "memory", "", func(s *scene) { s.load(600, 5000); s.pass(5 * minute) }},
		{"Full nodes thrash", "thrashing", "", func(s *scene) { fullOnDefaults(s); s.limits.IdleEviction = no; s.startCells(200, 200, 10*minute) }},
		{"Requests are slow", "latency", "", func(s *scene) { slow(s); s.pass(5 * minute) }},
		{"CPU is above target", "cpu", "", func(s *scene) {
			s.Settings.Targets.CPU, s.limits.MilliCPUs = 60, figure(2000)
			s.each(func(state *poller.State) { state.CPUPercentX100 = figure(17000) })
			s.pass(5 * minute)
		}},
		{"A peak is forecast", "forecast", "", func(s *scene) {
			s.Settings.Strategy, s.plan = recommend.Planned, &recommend.Plan{Size: 5, Detail: "the forecast peaks at 4,100 cells on Monday at 18:00"}
			s.pass(5 * minute)
		}},
		{"The calendar asks for nodes", "calendar", "", func(s *scene) {
			s.calendar.Due = recommend.Bound{Size: 7, Detail: "The calendar calls for 7 nodes from 17:20, for the launch."}
			s.pass(minute)
		}},
		{"A scheduled removal did not happen", "calendar", "", func(s *scene) {
			floor := recommend.Bound{Size: 2, Detail: "The calendar calls for 2 nodes until 08:30."}
			s.Settings.Strategy, s.calendar = recommend.Scheduled, recommend.Calendar{Due: floor, Kept: floor, Scheduled: true}
			idle(s)
		}},
		{"Below the minimum", "below_minimum", "", func(s *scene) { s.Settings.MinReplicas = 4; s.pass(5 * minute) }},
		{"Underused", "underused", "", idle},
		{"Above the maximum", "above_maximum", "", func(s *scene) { s.Settings.MaxReplicas = 2; idle(s) }},

		{"Steady", "steady", "", func(s *scene) { s.pass(hour) }},
		{"Quiet, but the week's peak was not", "standing", "", func(s *scene) {
			s.peak = recommend.Peak{Size: 3, At: s.now.Add(-71 * hour)}
			idle(s)
		}},
		{"Full of idle cells", "no_headroom", "", func(s *scene) { fullOnDefaults(s); s.startCells(2, 0, 10*minute) }},
		{"Growth was declined", "declined", "", func(s *scene) { s.calendar.Ceiling = budgetCeiling(); busy(s) }},
		{"Growth was declined, and nodes shed", "declined", "", func(s *scene) { s.calendar.Ceiling = budgetCeiling(); s.shed(800); s.pass(5 * minute) }},
		{"Quiet, but not for long", "stabilizing", "", func(s *scene) { s.load(100, 500); s.pass(3 * minute) }},
		{"Busy, but not for long", "stabilizing", "", func(s *scene) { s.pass(hour); s.load(950, 3000); s.pass(minute) }},
		{"Just resized", "cooldown", "", func(s *scene) { busy(s); s.resize(4); s.pass(minute) }},
		{"Scaled to zero", "stopped", "", func(s *scene) {
			s.onKubernetes()
			s.nodes, s.Workload.Desired, s.Workload.Ready = nil, 0, 0
			s.pass(minute)
		}},
		{"No node answers", "no_data", "", func(s *scene) {
			for i := range s.nodes {
				s.silence(i, poller.CauseRefused, "connection refused")
			}
			s.pass(5 * minute)
		}},
		{"One node is silent", "incomplete_data", "", func(s *scene) {
			s.load(100, 500)
			s.pass(5 * minute)
			s.silence(1, poller.CauseTimeout, "no answer within 5s")
			s.pass(minute)
		}},
		{"The list of nodes is stale", "incomplete_data", "", func(s *scene) { s.pass(minute); s.Stale = "looking up chat.internal: timeout"; idle(s) }},
		{"No limit is known", "limits_unknown", "", func(s *scene) { s.limits = poller.Limits{}; idle(s) }},
		{"One node is too full for a removal", "no_headroom", "", func(s *scene) {
			s.load(100, 500)
			s.nodes[0].State.Headroom = no
			s.pass(minute)
		}},
		{"Cells come and go", "churn", "", func(s *scene) {
			s.load(100, 500)
			s.each(func(state *poller.State) { state.Restoring = figure(60) })
			s.pass(hour)
		}},
		{"A finding forbids a removal", "removal_unsafe", "", func(s *scene) {
			s.each(func(state *poller.State) { state.OpenFDs, state.FDLimit = figure(7400), figure(8192) })
			idle(s)
		}},
		{"A rollout", "rollout", "", func(s *scene) {
			s.onKubernetes()
			s.Workload.Rollout = "1 of 3 pods have the new revision"
			s.pass(minute)
		}},
		{"The operator is not ready", "not_ready", "", func(s *scene) { s.under(workerApp); s.Workload.Phase = recommend.PhaseDegraded; s.pass(minute) }},
		{"Empty nodes shed", "nodes_will_not_help", "", shedEmpty},
		{"Additions changed nothing", "nodes_will_not_help", "", func(s *scene) { s.follow(func() { slow(s) }) }},

		{"At the maximum", "at_maximum", "at_maximum", func(s *scene) {
			s.Settings.MaxReplicas, s.Origins = 3, []fleet.Origin{{Key: "autoscaling.maxReplicas", Source: "fleets[0] (config.yaml:4)"}}
			busy(s)
		}},
		{"At the most that an operator accepts", "at_maximum", "at_maximum", fullTenant},
		{"Busy in a rollout", "rollout", "rollout", func(s *scene) { s.onKubernetes(); s.Workload.Rollout = "1 of 3 pods have the new revision"; busy(s) }},
		{"Busy while the operator is not ready", "not_ready", "not_ready", func(s *scene) { s.under(workerApp); s.Workload.Phase = recommend.PhaseDegraded; busy(s) }},
		{"An added node stays unready", "", "joiner_unready", func(s *scene) {
			s.onKubernetes()
			busy(s)
			s.resize(4)
			s.nodes[3].Pod.Ready, s.Workload.Ready = false, 3
			s.pass(20 * minute)
		}},
		{"No machine has room", "cells", "no_room", blockedBy(recommend.BlockedNoRoom, "no machine has 8 GiB free; the most is 5.2 GiB, on worker-2")},
		{"Disks are full", "cells", "disk_pressure", blockedBy(recommend.BlockedDiskPressure, "every machine with room for a pod is under disk pressure: 2 of them, such as worker-1")},
		{"The quota is used up", "cells", "quota", blockedBy(recommend.BlockedQuota, "ResourceQuota team has used 24Gi of its 24Gi limits.memory, and one more pod takes 8Gi")},
		{"A pod was refused", "cells", "scale_failed", blockedBy(recommend.BlockedScaleFailed, `pods "chat-3" is forbidden: violates PodSecurity`)},
	} {
		s := newScene()
		c.play(s)
		a := &s.advice
		var blocked recommend.BlockedReason
		if a.Blocked != nil {
			blocked = a.Blocked.Reason
		}
		if c.reason != "" && a.Reason != c.reason || blocked != c.blocked {
			t.Errorf("%s: the reason is %q, blocked by %q; want %q and %q", c.name, a.Reason, blocked, c.reason, c.blocked)
		}
		if length := utf8.RuneCountInString(a.Headline); length == 0 || length > 80 {
			t.Errorf("%s: the headline has %d characters", c.name, length)
		}
		if a.Steps == nil || a.Action != recommend.Hold && len(a.Steps) == 0 {
			t.Errorf("%s: the steps are %#v", c.name, a.Steps)
		}
		blocks := slices.Concat([]document.Block{document.Heading(a.Headline)}, report.Steps(a.Steps), report.Why(a, poller.Optional[string]{}))
		messages = append(messages, message{c.name, blocks, []string{"reason " + string(a.Reason), "blocked " + string(blocked)}})
	}
	return messages
}

func shedEmpty(s *scene) {
	s.limits.MaxRSSBytes = figure(100 * mebibyte)
	s.shed(0)
	s.pass(5 * minute)
}
