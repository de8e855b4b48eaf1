package voice_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/approve"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

const (
	pollEvery = 15 * time.Second
	mebibyte  = 1 << 20
)

var (
	yes, no = poller.Known(true), poller.Known(false)
	figure  = poller.Known[uint64]
)

// scene is a fleet that a case edits, and polls in virtual time. It starts as
// three healthy nodes outside Kubernetes, each with 600 of 1,024 cells on 8 GiB.
type scene struct {
	fleet.Spec
	limits poller.Limits
	nodes  []poller.Node
	// These go into each observation.
	peak     recommend.Peak
	latency  recommend.Latency
	plan     *recommend.Plan
	calendar recommend.Calendar

	now    time.Time
	state  recommend.State
	advice fleet.Advice
}

func newScene() *scene {
	s := &scene{
		Spec: fleet.Spec{
			ID:       fleet.ID{Namespace: "prod", Name: "chat"},
			Settings: recommend.Settings{Namespace: "prod", Fleet: "chat", PollInterval: pollEvery},
			Owner:    fleet.Owner{Command: "fly scale count {{.To}} --app {{.Fleet}}"},
		},
		limits: poller.Limits{MaxResidentCells: figure(1024), MemoryBytes: figure(8192 * mebibyte), IdleEviction: yes},
		now:    time.Date(2026, 3, 2, 17, 0, 0, 0, time.UTC),
	}
	s.resize(3)
	s.load(600, 2400)
	return s
}

// resize adds empty nodes, or drops the last ones.
func (s *scene) resize(size int) {
	for i := len(s.nodes); i < size; i++ {
		s.nodes = append(s.nodes, poller.Node{Target: poller.Target{Name: fmt.Sprint("chat-", i), Address: fmt.Sprintf("10.0.0.%d:8081", i+1)}, State: &poller.State{
			Ownership: "s3", Shedding: no, Headroom: yes, InUseBytes: figure(64 * mebibyte), CapacityWaiting: figure(0), WebSockets: figure(0),
		}})
	}
	s.nodes = s.nodes[:size]
	if s.Workload != nil {
		s.Workload.Desired, s.Workload.Ready, s.Workload.NextRemoved = size, size, s.nodes[size-1].Name
		for i := range s.nodes {
			s.nodes[i].Pod = &poller.Pod{Ready: true}
		}
	}
}

// under puts the fleet on Kubernetes.
func (s *scene) under(resource string) {
	s.Workload = &recommend.Workload{}
	s.Owner = fleet.Owner{Resource: resource, Namespace: "prod", Path: "spec.replicas", UID: "7d1f"}
	s.Owner.Pods = &fleet.Pods{Source: s.Owner, Container: "celld"}
	s.resize(len(s.nodes))
}

func (s *scene) onKubernetes() {
	if s.Workload == nil {
		s.under(statefulSet)
	}
}

func (s *scene) each(edit func(*poller.State)) {
	for _, node := range s.nodes {
		edit(node.State)
	}
}

// startCells polls for a time, in which each node starts and stops so many cells at each poll.
func (s *scene) startCells(started, stopped uint64, d time.Duration) {
	for range d / pollEvery {
		s.each(func(state *poller.State) {
			state.Publishes, state.Stops = figure(state.Publishes.Or(0)+started), figure(state.Stops.Or(0)+stopped)
		})
		s.pass(pollEvery)
	}
}

// load gives each node so many cells and MiB.
func (s *scene) load(cells, mebibytes uint64) {
	s.each(func(state *poller.State) {
		state.Occupied, state.InUseBytes = cells, figure(mebibytes*mebibyte)
		state.Headroom = poller.Known(mebibytes*mebibyte <= s.limits.Threshold().Or(1<<40)/5*4)
	})
}

func (s *scene) shed(cells uint64) {
	s.load(cells, s.limits.Threshold().Or(0)/mebibyte+20)
	s.each(func(state *poller.State) { state.Shedding, state.SheddingReason = yes, "memory" })
}

func (s *scene) silence(node int, cause poller.Cause, detail string) {
	s.nodes[node].Failure = &poller.Failure{Cause: cause, Detail: detail}
}

// pass polls for a time, and at least once.
func (s *scene) pass(d time.Duration) {
	for range max(d/pollEvery, 1) {
		snapshot := poller.Snapshot{Time: s.now, Nodes: slices.Clone(s.nodes)}
		for i := range snapshot.Nodes {
			node := &snapshot.Nodes[i]
			node.Limits, node.State = s.limits, new(*node.State)
			if node.Failure != nil {
				node.State = nil
			}
			if node.Pod != nil {
				node.Pod = new(*node.Pod)
			}
		}
		obs := recommend.Observation{Snapshot: snapshot, Workload: s.Workload, Stale: s.Stale, Latency: s.latency, Plan: s.plan, Peak: s.peak, Calendar: s.calendar}
		var r recommend.Recommendation
		s.state, r = recommend.Evaluate(s.Settings, s.state, obs, s.now)
		s.advice, s.now = approve.Advise(s.Spec, snapshot, r), s.now.Add(pollEvery)
	}
}

// follow approves the advice four times, minutes apart, and lets the fault spread to the new nodes.
func (s *scene) follow(fault func()) {
	for range 4 {
		fault()
		s.pass(6 * time.Minute)
		s.resize(s.advice.Recommended.Or(len(s.nodes)))
	}
}
