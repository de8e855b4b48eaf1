package voice_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/celld-exporter/celld-exporter/internal/approve"
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// fault is a way to raise a finding. It leaves the owner as it finds it, unless only pods can have the fault.
type fault struct {
	name string
	code recommend.Code
	play func(*scene)
}

func unreachable(cause poller.Cause, detail string) func(*scene) {
	return func(s *scene) { s.pass(minute); s.silence(1, cause, detail); s.pass(4 * minute) }
}

func autoscaled(a recommend.Autoscaler) func(*scene) {
	return func(s *scene) {
		if s.Workload == nil {
			s.under(workerApp)
		}
		s.Workload.Autoscaler = a
		busy(s)
	}
}

func restarting(s *scene) {
	for range 4 {
		for _, publishes := range []uint64{900, 5} {
			s.nodes[1].State.Publishes = figure(publishes)
			s.pass(minute)
		}
		if pod := s.nodes[1].Pod; pod != nil {
			pod.Restarts++
		}
	}
}

func faults() []fault {
	return []fault{
		{"A poll is refused", "node_unreachable", unreachable(poller.CauseRefused, "connection refused")},
		{"A poll on this machine is refused", "node_unreachable", func(s *scene) {
			s.nodes[1].Address = "localhost:8081"
			unreachable(poller.CauseRefused, "connection refused")(s)
		}},
		{"A poll times out", "node_unreachable", unreachable(poller.CauseTimeout, "no answer within 5s")},
		{"A name does not resolve", "node_unreachable", unreachable(poller.CauseDNS, "no such host")},
		{"A poll needs a token", "node_unreachable", unreachable(poller.CauseUnauthorized, "status 401")},
		{"A node is recovering", "node_unreachable", unreachable(poller.CauseRecovering, "status 503")},
		{"The public port is polled", "node_unreachable", unreachable(poller.CauseNotCelld, "the answer is not celld's /state")},
		{"The runtime has stopped", "node_unreachable", unreachable(poller.CauseStopped, "actor_stopped")},
		{"The exporter is at fault", "node_unreachable", unreachable(poller.CauseLocal, "too many open files")},
		{"An answer is cut short", "node_unreachable", unreachable(poller.CauseTruncated, "the body ended early")},
		{"A new node is starting", "node_unreachable", func(s *scene) {
			s.pass(minute)
			s.resize(4)
			if pod := s.nodes[3].Pod; pod != nil {
				pod.Ready = false
			}
			s.silence(3, poller.CauseRefused, "connection refused")
			s.pass(4 * minute)
		}},
		{"A node keeps restarting", "crash_looping", restarting},
		{"A pod keeps fencing itself", "crash_looping", func(s *scene) { s.onKubernetes(); s.nodes[1].Pod.SelfFenced = true; restarting(s) }},
		{"Empty nodes shed", "nodes_will_not_help", shedEmpty},
		{"Additions did not stop the shedding", "nodes_will_not_help", func(s *scene) {
			s.follow(func() {
				s.load(50, 300)
				*s.nodes[0].State = poller.State{Occupied: 50, InUseBytes: figure(6600 * mebibyte), Shedding: yes, SheddingReason: "memory", Headroom: no}
			})
		}},
		{"Additions did not stop the queueing", "nodes_will_not_help", func(s *scene) {
			s.follow(func() {
				s.load(50, 300)
				s.nodes[0].State.Occupied, s.nodes[0].State.CapacityWaiting = 1024, figure(12)
			})
		}},
		{"Additions did not make requests faster", "nodes_will_not_help", func(s *scene) { s.follow(func() { slow(s) }) }},
		{"Latency cannot be read", "signal_unreadable", func(s *scene) {
			s.Settings.Targets.Latency, s.latency.Problem = time.Second, "--prometheus-url is not set"
			s.pass(5 * minute)
		}},
		{"CPU cannot be read", "signal_unreadable", func(s *scene) { s.Settings.Targets.CPU = 60; s.pass(5 * minute) }},
		{"Nodes have no bucket", "not_scalable", func(s *scene) { s.each(func(state *poller.State) { state.Ownership = "memory" }); s.pass(minute) }},
		{"Idle eviction is off", "idle_eviction_off", func(s *scene) { s.limits.IdleEviction = no; s.pass(minute) }},
		{"A new node could not join", "join_blocked", func(s *scene) { s.load(600, 5600); s.pass(5 * minute) }},
		{"One node is much fuller", "hot_node", func(s *scene) { s.load(300, 1200); s.nodes[0].State.Occupied = 1000; s.pass(15 * minute) }},
		{"A full node keeps starting cells", "cache_thrashing", func(s *scene) {
			s.limits.MaxResidentCells, s.limits.IdleEviction = figure(1000), no
			s.load(1000, 3000)
			for i := range uint64(12) {
				s.each(func(state *poller.State) { state.Publishes = figure(400 * i) })
				s.pass(minute)
			}
		}},
		{"No peer could take a node's sockets", "drain_unsafe", func(s *scene) {
			s.each(func(state *poller.State) { state.WebSockets = figure(600) })
			s.pass(5 * minute)
		}},
		{"A node is above its threshold and does not shed", "threshold_not_in_force", func(s *scene) { s.load(600, 7000); s.pass(5 * minute) }},
		{"Memory leaks", "memory_growth", func(s *scene) {
			for i := range uint64(7) {
				s.nodes[0].State.InUseBytes = figure((2400 + 300*i) * mebibyte)
				s.pass(20 * minute)
			}
		}},
		{"Page cache fills memory", "page_cache_pressure", func(s *scene) {
			s.each(func(state *poller.State) {
				state.RSSBytes, state.CgroupCurrentBytes = state.InUseBytes, figure(7200*mebibyte)
			})
			s.pass(5 * minute)
		}},
		{"The cap is out of reach", "cap_exceeds_memory", func(s *scene) { s.load(500, 5400); s.pass(5 * minute) }},
		{"The threshold is near the memory limit", "threshold_too_high", func(s *scene) { s.limits.MaxRSSBytes = figure(7700 * mebibyte); s.pass(minute) }},
		{"The memory target is too high", "threshold_too_high", func(s *scene) { s.Settings.Targets.Memory = 90; s.pass(minute) }},
		{"Shedding is off", "threshold_too_high", func(s *scene) { s.limits.MaxRSSBytes = figure(0); s.pass(minute) }},
		{"Open files are near their limit", "descriptors_low", func(s *scene) {
			s.each(func(state *poller.State) { state.OpenFDs, state.FDLimit = figure(7400), figure(8192) })
			s.pass(5 * minute)
		}},
		{"Pods are killed while they drain", "grace_period_short", func(s *scene) {
			s.onKubernetes()
			s.nodes[0].Pod.GracePeriod = poller.Known(30 * time.Second)
			s.pass(minute)
		}},
		{"Autoscaling has no KEDA", "autoscaler_missing", autoscaled(recommend.Autoscaler{Missing: true})},
		{"KEDA may not scale out", "autoscaler_paused", autoscaled(recommend.Autoscaler{Name: scaledObject, Paused: true, PausedBy: []string{"autoscaling.keda.sh/paused-scale-out"}})},
		{"The operator has paused KEDA", "autoscaler_paused", func(s *scene) {
			autoscaled(recommend.Autoscaler{Name: scaledObject, Paused: true, Generated: true})(s)
			s.Workload.Phase = recommend.PhasePending
			s.pass(minute)
		}},
		{"KEDA reads our metrics", "feeds_autoscaler", autoscaled(recommend.Autoscaler{Name: scaledObject, UnfilteredMetrics: []string{"celld_shedding"}})},
		{"The replicas field does nothing", "replicas_ignored", autoscaled(recommend.Autoscaler{Name: scaledObject, IgnoredReplicas: poller.Known(5)})},
		{"No limit is known", "limits_unknown", func(s *scene) { s.limits = poller.Limits{}; s.pass(minute) }},
		{"Idle eviction is unknown", "idle_eviction_unknown", func(s *scene) { s.limits.IdleEviction = poller.Optional[bool]{}; s.pass(minute) }},
		{"There is one node", "single_node", func(s *scene) { s.resize(1); s.pass(minute) }},
		{"The cap leaves memory unused", "cap_wastes_memory", func(s *scene) { s.load(600, 700); s.pass(5 * minute) }},
	}
}

// raise plays the fault in a scene, and returns its finding.
func (f fault) raise(t *testing.T, s *scene) recommend.Finding {
	t.Helper()
	f.play(s)
	i := slices.IndexFunc(s.advice.Findings, func(found recommend.Finding) bool { return found.Code == f.code })
	if i < 0 {
		t.Errorf("%s: there is no %s in %+v", f.name, f.code, s.advice.Findings)
		return recommend.Finding{}
	}
	return s.advice.Findings[i]
}

func findingMessages(t *testing.T) (messages []message) {
	for _, f := range faults() {
		found := f.raise(t, newScene())
		messages = append(messages, message{f.name, report.Findings([]recommend.Finding{found}), []string{"finding " + string(found.Code)}})
	}
	// One fault under every kind of owner shows how a remedy is fitted to it.
	for _, resource := range []string{statefulSet, workerApp, celldFleet} {
		s := newScene()
		s.under(resource)
		s.limits.IdleEviction = no
		s.load(600, 5600)
		s.pass(5 * minute)
		messages = append(messages, message{name: "Remedies under " + resource, blocks: report.Findings(s.advice.Findings)})
	}
	return messages
}

// TestEveryFindingHasARemedyForEveryOwner counts on TestVoice to see that every finding has a fault.
func TestEveryFindingHasARemedyForEveryOwner(t *testing.T) {
	owners := map[string]func(*scene){
		"systemd or Docker":   func(*scene) {},
		"an unknown operator": func(s *scene) { s.under("") },
		"a StatefulSet":       func(s *scene) { s.under(statefulSet) },
	}
	for _, o := range approve.Operators() {
		owners[o.Resource()] = func(s *scene) { s.under(o.Resource() + "/chat") }
	}
	// An obstacle alone is no remedy: some sentence must tell a person to do something.
	action := regexp.MustCompile(`(?i)(^|[.,] )(add|check|close|correct|drop|give|have|install|judge|keep|let|look|make|mend|open|point|poll|put|raise|` +
		`read|remove|restart|run|see|send|set|spread|tell|wait|change)\b`)
	for name, owner := range owners {
		for _, f := range faults() {
			s := newScene()
			owner(s)
			found := f.raise(t, s)
			words, command := found.Remedy, found.Command.Or("")
			switch {
			case !action.MatchString(words) || strings.Contains(words, "recreat"):
				t.Errorf("%s, under %s: the remedy is %q", f.name, name, found.Remedy)
			case !isSentences(words) || !isSentences(found.Detail):
				t.Errorf("%s, under %s: these are not whole sentences: %+v", f.name, name, found)
			case s.Workload == nil && command != "":
				t.Errorf("%s: kubectl is no use outside Kubernetes: %s", f.name, found.Remedy)
			case s.Workload != nil && strings.Contains(command, "template") && !strings.Contains(s.Owner.Pods.Source.Resource, ".apps/"):
				t.Errorf("%s, under %s: the operator would undo %s", f.name, name, command)
			}
		}
	}
}

func isSentences(text string) bool {
	return strings.HasSuffix(text, ".") && !unicode.IsLower(rune(text[0])) && !strings.Contains(text, "Celld ")
}
