package recommend_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

const (
	pollEvery = 15 * time.Second
	mebibyte  = 1 << 20
)

// timeline is a fleet that a test edits, and polls every 15 s of virtual time.
// Its nodes start healthy, with idle eviction, a cap of 1,000 cells and no known memory limit.
type timeline struct {
	t        testing.TB
	settings recommend.Settings
	limits   poller.Limits
	nodes    []poller.State
	silent   map[int]bool
	workload *recommend.Workload
	stale    string
	latency  recommend.Latency
	plan     *recommend.Plan
	peak     recommend.Peak
	// amend, if set, edits each observation last.
	amend    func(*recommend.Observation)
	calendar recommend.Calendar

	start, now time.Time
	state      recommend.State
	last       recommend.Recommendation
}

func newTimeline(t testing.TB, nodes int, cellsEach uint64) *timeline {
	start := time.Date(2026, 3, 2, 17, 0, 0, 0, time.UTC)
	l := &timeline{
		t: t, start: start, now: start, silent: map[int]bool{},
		settings: recommend.Settings{Fleet: "chat", PollInterval: pollEvery, SkipFindings: true},
		limits:   poller.Limits{MaxResidentCells: poller.Known[uint64](1000), IdleEviction: poller.Known(true)},
	}
	l.resize(nodes)
	l.cells(cellsEach)
	return l
}

// resize adds empty nodes, or drops the last ones.
func (l *timeline) resize(size int) {
	for len(l.nodes) < size {
		l.nodes = append(l.nodes, poller.State{Shedding: poller.Known(false), Headroom: poller.Known(true)})
	}
	l.nodes = l.nodes[:size]
	if l.workload != nil {
		l.workload.Desired, l.workload.Ready = size, size
	}
}

func (l *timeline) onKubernetes() *timeline {
	l.workload = &recommend.Workload{Desired: len(l.nodes), Ready: len(l.nodes)}
	return l
}

func (l *timeline) each(edit func(*poller.State)) {
	for i := range l.nodes {
		edit(&l.nodes[i])
	}
}

func (l *timeline) cells(each uint64) { l.each(func(s *poller.State) { s.Occupied = each }) }

func (l *timeline) memory(mebibytesEach uint64) {
	l.each(func(s *poller.State) { s.InUseBytes = poller.Known(mebibytesEach * mebibyte) })
}

func (l *timeline) shed(node int, on bool) {
	l.nodes[node].Shedding, l.nodes[node].SheddingReason = poller.Known(on), "memory"
}

func (l *timeline) observe() recommend.Observation {
	obs := recommend.Observation{Workload: l.workload, Stale: l.stale, Latency: l.latency, Plan: l.plan, Peak: l.peak, Calendar: l.calendar}
	for i, state := range l.nodes {
		node := poller.Node{Target: poller.Target{Name: fmt.Sprint("node-", i), Limits: l.limits}, State: &state}
		if l.silent[i] {
			node.State, node.Failure = nil, &poller.Failure{Cause: poller.CauseTimeout, Detail: "no answer"}
		}
		obs.Snapshot.Nodes = append(obs.Snapshot.Nodes, node)
	}
	if l.amend != nil {
		l.amend(&obs)
	}
	return obs
}

// poll returns the advice as "action reason size", with "!" after it if urgent.
func (l *timeline) poll() string {
	l.state, l.last = recommend.Evaluate(l.settings, l.state, l.observe(), l.now)
	l.now = l.now.Add(pollEvery)
	return brief(l.last)
}

func brief(r recommend.Recommendation) string {
	text := string(r.Action) + " " + string(r.Reason)
	if size, ok := r.Recommended.Get(); ok {
		text += fmt.Sprint(" ", size)
	}
	if r.Urgent {
		text += "!"
	}
	return text
}

// next polls once, and wants advice that starts with want.
func (l *timeline) next(want string) {
	l.t.Helper()
	if got := l.poll(); got != want && !strings.HasPrefix(got, want+" ") {
		l.t.Fatalf("at %s: got %q, want %q: %s", l.now.Sub(l.start)-pollEvery, got, want, l.last.Summary)
	}
}

// stays wants the same at every poll for a time.
func (l *timeline) stays(want string, d time.Duration) {
	l.t.Helper()
	for range d / pollEvery {
		l.next(want)
	}
}

func (l *timeline) skip(d time.Duration) {
	for range d / pollEvery {
		l.poll()
	}
}

func (l *timeline) says(want string) {
	l.t.Helper()
	if !strings.Contains(l.last.Summary, want) {
		l.t.Fatalf("the summary lacks %q: %s", want, l.last.Summary)
	}
}

func (l *timeline) blockedBy(want recommend.BlockedReason) {
	l.t.Helper()
	var got recommend.BlockedReason
	if l.last.Blocked != nil {
		got = l.last.Blocked.Reason
	}
	if got != want {
		l.t.Fatalf("blocked by %q, want %q", got, want)
	}
}

// needs wants a signal's need at the last poll; 0 is an abstention.
func (l *timeline) needs(name recommend.Reason, want int) {
	l.t.Helper()
	for _, s := range l.last.Signals {
		if s.Name == name && s.Required.Or(0) == want {
			return
		}
	}
	l.t.Fatalf("%s does not need %d: %+v", name, want, l.last.Signals)
}

// restart passes the state through its stored form.
func (l *timeline) restart() {
	l.t.Helper()
	stored, err := json.Marshal(l.state)
	if err != nil {
		l.t.Fatal(err)
	}
	l.state = recommend.State{}
	if err := json.Unmarshal(stored, &l.state); err != nil {
		l.t.Fatal(err)
	}
}
