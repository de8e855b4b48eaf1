// Package recordings_test gives the policy fleets that were simulated on celld's
// own decision core, where it is known what happened to requests.
package recordings_test

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/approve"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

// recording is a file, and what the exporter is told of its fleet.
type recording struct {
	file            string
	cellCap, memory uint64
	idleEviction    bool
	gateOff         bool
	settings        recommend.Settings
	// A rollout runs from rolloutFrom to rolloutUntil, in seconds.
	rolloutFrom, rolloutUntil int
}

const gibibyte = 1 << 30

// line is one node at one poll.
type line struct {
	T     int             `json:"t"`
	Node  string          `json:"node"`
	Ready bool            `json:"ready"`
	State json.RawMessage `json:"state"`
}

type moment struct {
	t int
	recommend.Recommendation
}

// play serves each recorded body to the real poller, and returns the advice at every poll.
func (r recording) play(t *testing.T) (moments []moment) {
	t.Helper()
	var body atomic.Pointer[json.RawMessage]
	server := fakenode.Start(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(*body.Load()) })
	p := poller.New(poller.Options{Timeout: time.Minute})
	defer p.Close()

	r.settings.PollInterval = 15 * time.Second
	var state recommend.State
	for _, lines := range r.polls(t) {
		at := lines[0].T
		obs := recommend.Observation{Workload: &recommend.Workload{Desired: len(lines), NextRemoved: lines[len(lines)-1].Node}}
		if at >= r.rolloutFrom && at < r.rolloutUntil {
			obs.Workload.Rollout = "pods are being replaced"
		}
		for _, l := range lines {
			target := poller.Target{Name: l.Node, Address: server.Address, Limits: r.limits(), Pod: &poller.Pod{Ready: l.Ready}}
			node := poller.Node{Target: target, Failure: &poller.Failure{Cause: poller.CauseRefused}}
			if string(l.State) != "null" {
				body.Store(&l.State)
				if node = p.Poll(t.Context(), []poller.Target{target}, poller.Snapshot{}).Nodes[0]; node.Failure != nil {
					t.Fatalf("%s at %d: %v", l.Node, at, node.Failure)
				}
			}
			if l.Ready {
				obs.Workload.Ready++
			}
			obs.Snapshot.Nodes = append(obs.Snapshot.Nodes, node)
		}
		m := moment{t: at}
		state, m.Recommendation = recommend.Evaluate(r.settings, state, obs, time.Unix(1e9+int64(at), 0))
		moments = append(moments, m)
	}
	return moments
}

func (r recording) polls(t *testing.T) (polls [][]line) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(testenv.ReadFile(t, testenv.OutsideData(t, "recordings/"+r.file+".jsonl"))))
	for {
		var l line
		if err := decoder.Decode(&l); err == io.EOF {
			return polls
		} else if err != nil {
			t.Fatal(err)
		}
		if len(polls) == 0 || polls[len(polls)-1][0].T != l.T {
			polls = append(polls, nil)
		}
		polls[len(polls)-1] = append(polls[len(polls)-1], l)
	}
}

func (r recording) limits() poller.Limits {
	limits := poller.Limits{MemoryBytes: poller.Known(r.memory), IdleEviction: poller.Known(r.idleEviction), ReadinessGate: poller.Known(!r.gateOff)}
	if r.cellCap > 0 {
		limits.MaxResidentCells = poller.Known(r.cellCap)
	}
	return limits
}

func up(m moment) bool     { return m.Action == recommend.ScaleUp }
func down(m moment) bool   { return m.Action == recommend.ScaleDown }
func urgent(m moment) bool { return m.Urgent }

func (m moment) finding(code recommend.Code) recommend.Finding {
	for _, f := range approve.Advise(fleet.Spec{}, poller.Snapshot{}, m.Recommendation).Findings {
		if f.Code == code {
			return f
		}
	}
	return recommend.Finding{}
}

func finds(code recommend.Code) func(moment) bool {
	return func(m moment) bool { return m.finding(code).Code != "" }
}

func never(t *testing.T, moments []moment, what string, match func(moment) bool) {
	t.Helper()
	if i := slices.IndexFunc(moments, match); i >= 0 {
		t.Errorf("want no %s, got at %d: %s. %s", what, moments[i].t, moments[i].Headline, moments[i].Summary)
	}
}

// first returns the first moment that matches, which must come by a time.
func first(t *testing.T, moments []moment, what string, by int, match func(moment) bool) moment {
	t.Helper()
	i := slices.IndexFunc(moments, match)
	if i < 0 || moments[i].t > by {
		t.Fatalf("want %s by %d, and its index is %d", what, by, i)
	}
	return moments[i]
}

func TestSteadyGrowthAsksForCellsInGoodTime(t *testing.T) {
	moments := recording{file: "capped-growth", cellCap: 200, memory: 2 * gibibyte, idleEviction: true}.play(t)
	if m := first(t, moments, "advice up", 495, up); m.t != 495 || m.Reason != recommend.ReasonCells {
		t.Errorf("got %s at %d", m.Reason, m.t)
	}
	never(t, moments, "advice down", down)
	never(t, moments, "urgency", urgent)
	never(t, moments, "cache_thrashing", finds("cache_thrashing"))
}

func TestMemoryIsAskedForWhileTheGateIsStillOpen(t *testing.T) {
	moments := recording{file: "memory-gate-late", memory: 8 * gibibyte, idleEviction: true}.play(t)
	// The need is there from the first poll, so only the scale-up window is waited for.
	first(t, moments, "advice up", 120, up)
	gated := moments[slices.IndexFunc(moments, func(m moment) bool { return m.t == 2400 }):]
	never(t, gated, "poll without join_blocked", func(m moment) bool { return m.finding("join_blocked").Severity != recommend.Warning })
	never(t, moments, "cache_thrashing before any node sheds", func(m moment) bool { return m.t < 2700 && finds("cache_thrashing")(m) })
}

func TestARemovalThatOnePeerCouldNotTakeIsNotAdvised(t *testing.T) {
	moments := recording{file: "removal-one-successor", cellCap: 1000, memory: 8 * gibibyte, idleEviction: true}.play(t)
	never(t, moments, "advice down", down)
	m := first(t, moments, "the poll before the removal", 1830, func(m moment) bool { return m.t == 1830 })
	if m.Reason != recommend.ReasonRemovalUnsafe || !m.Recommended.Is(8) || !slices.Contains(m.Doubts, recommend.DoubtDrainUnsafe) {
		t.Errorf("got %s with the doubts %v: %s", m.Reason, m.Doubts, m.Summary)
	}
	first(t, moments, "urgent advice once requests are refused", 1965, urgent)
}

func TestBriefLatchesWithIdleEvictionOffAreNotUrgent(t *testing.T) {
	moments := recording{file: "idle-off-brief-latches", memory: gibibyte}.play(t)
	first(t, moments, "a latch", 225, func(m moment) bool { return m.Load.Shedding > 0 })
	never(t, moments, "urgency", urgent)
	first(t, moments, "idle_eviction_off", 0, finds("idle_eviction_off"))
}

func TestACapThatThrashesIsNamed(t *testing.T) {
	moments := recording{file: "cap-1000-thrash", cellCap: 1000, memory: 8 * gibibyte}.play(t)
	f := first(t, moments, "cache_thrashing", 600, finds("cache_thrashing")).finding("cache_thrashing")
	if !strings.Contains(f.Remedy, "992") {
		t.Errorf("the remedy names no multiple of 32: %s", f.Remedy)
	}
	never(t, moments, "urgency", urgent)
}

func TestALatchThatSocketsPinIsBlamedOnThem(t *testing.T) {
	moments := recording{
		file: "skew-pinned-latch", memory: gibibyte, idleEviction: true, gateOff: true, settings: recommend.Settings{MinReplicas: 6},
	}.play(t)
	first(t, moments, "urgent advice up", 345, func(m moment) bool { return up(m) && urgent(m) })
	m := moments[len(moments)-1]
	if remedy := m.finding("nodes_will_not_help").Remedy; m.Reason != recommend.ReasonNodesWillNotHelp || !strings.Contains(remedy, "WebSocket") {
		t.Errorf("got %s, with the remedy %q", m.Reason, remedy)
	}
}

func TestTurnoverAtTheCapIsNeverUrgent(t *testing.T) {
	moments := recording{file: "tail-churn-at-cap", cellCap: 200, memory: 2 * gibibyte, idleEviction: true}.play(t)
	first(t, moments, "advice up", 435, up)
	never(t, moments, "urgency", urgent)
}

func TestADrainThatWouldFillAPeerIsWarnedOfBeforehand(t *testing.T) {
	// The fleet was sized for a memory target of 70. At 60 it would have been told to grow first.
	moments := recording{
		file: "rolling-restart", memory: gibibyte, idleEviction: true, rolloutFrom: 300, rolloutUntil: 2250,
		settings: recommend.Settings{MinReplicas: 5, Targets: recommend.Targets{Memory: 70}},
	}.play(t)
	if m := first(t, moments, "drain_unsafe", 285, finds("drain_unsafe")); m.finding("drain_unsafe").Severity != recommend.Info {
		t.Errorf("before the rollout: %+v", m.finding("drain_unsafe"))
	}
	first(t, moments, "drain_unsafe as a warning", 330, func(m moment) bool { return m.finding("drain_unsafe").Severity == recommend.Warning })
	never(t, moments, "advice", func(m moment) bool { return m.Action != recommend.Hold })
}
