// Package recordings_test gives the policy fleets that were simulated on celld's
// own decision core, where it is known what happened to requests.
package recordings_test

import (
	"encoding/json"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/approve"
	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/pager"
	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

// recording is a file, and what is true of its fleet.
type recording struct {
	file            string
	cellCap, memory uint64
	idleEviction    bool
	gateOff         bool
	// A listed fleet is outside Kubernetes.
	listed   bool
	told     sim.Told
	settings recommend.Settings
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
	t     int
	pages []pager.Alert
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
	var alerts pager.Pager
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
		if r.listed {
			obs.Workload = nil
			for i := range obs.Snapshot.Nodes {
				obs.Snapshot.Nodes[i].Pod = nil
			}
		}
		m := moment{t: at}
		obs.Snapshot.Time = time.Unix(1e9+int64(at), 0)
		state, m.Recommendation = recommend.Evaluate(r.settings, state, obs, obs.Snapshot.Time)
		m.pages = alerts.Scrape(obs.Snapshot, m.Findings, r.settings.PollInterval)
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
	switch r.told {
	case sim.ToldNothing:
		return poller.Limits{}
	case sim.ToldMemory:
		return poller.Limits{MemoryBytes: poller.Known(r.memory)}
	}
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

// whateverWeAreTold plays a recording three times.
func (r recording) whateverWeAreTold(t *testing.T, test func(*testing.T, sim.Told, []moment)) {
	t.Helper()
	for _, r.told = range []sim.Told{sim.ToldEverything, sim.ToldMemory, sim.ToldNothing} {
		t.Run(r.told.String(), func(t *testing.T) {
			moments := r.play(t)
			never(t, moments, "wrong belief in idle eviction", func(m moment) bool { return m.Assessment.IdleEviction.Is(true) && !r.idleEviction })
			never(t, moments, "wrong cap", func(m moment) bool { return m.Learned.CellCap.Or(r.cellCap) != r.cellCap })
			threshold := r.memory * 4 / 5
			never(t, moments, "threshold that is 1.5% off", func(m moment) bool {
				return math.Abs(float64(m.Learned.Threshold.Or(threshold))/float64(threshold)-1) > 0.015
			})
			test(t, r.told, moments)
		})
	}
}

func advisesEviction(m moment) bool {
	return m.finding("idle_eviction_off").Severity == recommend.Warning || m.finding("idle_eviction_unknown").Severity == recommend.Warning
}

func TestSteadyGrowthAsksForCellsOnceTheCapIsKnown(t *testing.T) {
	r := recording{file: "capped-growth", cellCap: 200, memory: 2 * gibibyte, idleEviction: true}
	r.whateverWeAreTold(t, func(t *testing.T, told sim.Told, moments []moment) {
		at := 495
		if told != sim.ToldEverything {
			first(t, moments, "the cap, from the first cells that wait", 2220, func(m moment) bool { return m.Learned.CellCap.IsKnown() })
			at = 2940
		}
		if m := first(t, moments, "advice up", at, up); m.t != at || m.Reason != recommend.ReasonCells {
			t.Errorf("got %s at %d", m.Reason, m.t)
		}
		never(t, moments, "advice down", down)
		never(t, moments, "urgency", urgent)
		never(t, moments, "cache_thrashing", finds("cache_thrashing"))
	})
}

func TestMemoryIsAskedForWhileTheGateIsStillOpen(t *testing.T) {
	r := recording{file: "memory-gate-late", memory: 8 * gibibyte, idleEviction: true}
	r.whateverWeAreTold(t, func(t *testing.T, told sim.Told, moments []moment) {
		// The need is there from the first poll, but an untold threshold shows only when headroom ends.
		first(t, moments, "advice up", map[sim.Told]int{sim.ToldEverything: 120, sim.ToldMemory: 120, sim.ToldNothing: 1275}[told], up)
		gated := moments[slices.IndexFunc(moments, func(m moment) bool { return m.t == 2400 }):]
		never(t, gated, "poll without join_blocked", func(m moment) bool { return m.finding("join_blocked").Severity != recommend.Warning })
		never(t, moments, "cache_thrashing before any node sheds", func(m moment) bool { return m.t < 2700 && finds("cache_thrashing")(m) })
	})
}

func TestARemovalThatOnePeerCouldNotTakeIsNotAdvised(t *testing.T) {
	r := recording{file: "removal-one-successor", cellCap: 1000, memory: 8 * gibibyte, idleEviction: true}
	r.whateverWeAreTold(t, func(t *testing.T, told sim.Told, moments []moment) {
		first(t, moments, "urgent advice once requests are refused", 1965, urgent)
		if told == sim.ToldMemory {
			// No poll before the removal shows the cap, so the fleet is sized by the memory that we were given.
			never(t, moments, "advice down once the cap has shown", func(m moment) bool { return down(m) && m.Learned.CellCap.IsKnown() })
			return
		}
		never(t, moments, "advice down", down)
		m := first(t, moments, "the poll before the removal", 1830, func(m moment) bool { return m.t == 1830 })
		if told == sim.ToldEverything && (m.Reason != recommend.ReasonRemovalUnsafe || !slices.Contains(m.Doubts, recommend.DoubtDrainUnsafe)) {
			t.Errorf("got %s with the doubts %v: %s", m.Reason, m.Doubts, m.Summary)
		}
	})
}

func TestBriefLatchesWithIdleEvictionOffAreNotUrgent(t *testing.T) {
	r := recording{file: "idle-off-brief-latches", memory: gibibyte}
	r.whateverWeAreTold(t, func(t *testing.T, _ sim.Told, moments []moment) {
		first(t, moments, "a latch", 225, func(m moment) bool { return m.Load.Shedding > 0 })
		first(t, moments, "the advice to evict idle cells", 225, advisesEviction)
		never(t, moments, "urgency", urgent)
		never(t, moments, "advice up for nodes that are only full", func(m moment) bool { return up(m) && advisesEviction(m) })
	})
}

func TestACapThatThrashesIsNamed(t *testing.T) {
	r := recording{file: "cap-1000-thrash", cellCap: 1000, memory: 8 * gibibyte}
	r.whateverWeAreTold(t, func(t *testing.T, _ sim.Told, moments []moment) {
		f := first(t, moments, "cache_thrashing", 600, finds("cache_thrashing")).finding("cache_thrashing")
		if !strings.Contains(f.Remedy, "992") {
			t.Errorf("the remedy names no multiple of 32: %s", f.Remedy)
		}
		never(t, moments, "urgency", urgent)
	})
}

func TestALatchThatSocketsPinIsBlamedOnThem(t *testing.T) {
	r := recording{file: "skew-pinned-latch", memory: gibibyte, idleEviction: true, gateOff: true, settings: recommend.Settings{MinReplicas: 6}}
	r.whateverWeAreTold(t, func(t *testing.T, _ sim.Told, moments []moment) {
		first(t, moments, "urgent advice up", 345, func(m moment) bool { return up(m) && urgent(m) })
		m := moments[len(moments)-1]
		if remedy := m.finding("nodes_will_not_help").Remedy; m.Reason != recommend.ReasonNodesWillNotHelp || !strings.Contains(remedy, "WebSocket") {
			t.Errorf("got %s, with the remedy %q", m.Reason, remedy)
		}
	})
}

func TestTurnoverAtTheCapIsNeverUrgent(t *testing.T) {
	r := recording{file: "tail-churn-at-cap", cellCap: 200, memory: 2 * gibibyte, idleEviction: true}
	r.whateverWeAreTold(t, func(t *testing.T, _ sim.Told, moments []moment) {
		first(t, moments, "advice up", 510, up)
		never(t, moments, "urgency", urgent)
	})
}

func TestADrainThatWouldFillAPeerIsWarnedOfBeforehand(t *testing.T) {
	// The fleet was sized for a memory target of 70. At 60 it would have been told to grow first.
	r := recording{
		file: "rolling-restart", memory: gibibyte, idleEviction: true, rolloutFrom: 300, rolloutUntil: 2250,
		settings: recommend.Settings{MinReplicas: 5, Targets: recommend.Targets{Memory: 70}},
	}
	r.whateverWeAreTold(t, func(t *testing.T, told sim.Told, moments []moment) {
		never(t, moments, "advice", func(m moment) bool { return m.Action != recommend.Hold })
		if told == sim.ToldNothing {
			return // No limit has shown before the first drain.
		}
		if m := first(t, moments, "drain_unsafe", 285, finds("drain_unsafe")); m.finding("drain_unsafe").Severity != recommend.Info {
			t.Errorf("before the rollout: %+v", m.finding("drain_unsafe"))
		}
		first(t, moments, "drain_unsafe as a warning", 330, func(m moment) bool { return m.finding("drain_unsafe").Severity == recommend.Warning })
	})
}

func TestAFlatLoadOnDefaultNodesIsToldToEvictAndNeverPages(t *testing.T) {
	r := recording{file: "defaults-flat", memory: gibibyte, listed: true}
	r.whateverWeAreTold(t, func(t *testing.T, _ sim.Told, moments []moment) {
		first(t, moments, "the advice to evict idle cells", 2700, advisesEviction)
		never(t, moments, "advice up", up)
		never(t, moments, "urgency", urgent)
		never(t, moments, "page", func(m moment) bool { return len(m.pages) > 0 })
	})
}

func TestAnOverloadOnDefaultNodesGetsEvictionAndNodes(t *testing.T) {
	r := recording{file: "defaults-overload", memory: gibibyte, listed: true}
	r.whateverWeAreTold(t, func(t *testing.T, _ sim.Told, moments []moment) {
		if m := first(t, moments, "advice up", 900, up); m.Reason != recommend.ReasonThrashing || !advisesEviction(m) {
			t.Errorf("got %s, with the findings %+v", m.Reason, m.Findings)
		}
		first(t, moments, "a page", 1200, func(m moment) bool { return slices.Contains(m.pages, pager.Thrashing) })
	})
}

func TestAFleetThatEvictsAndLosesHeadroomIsAdvisedAsIfWeWereTold(t *testing.T) {
	r := recording{file: "evicting-growth", memory: gibibyte, idleEviction: true, listed: true}
	r.whateverWeAreTold(t, func(t *testing.T, _ sim.Told, moments []moment) {
		first(t, moments, "idle eviction", 480, func(m moment) bool { return m.Assessment.IdleEviction.Is(true) })
		never(t, moments, "advice to evict idle cells", advisesEviction)
		if m := moments[len(moments)-1]; !up(m) || m.Reason != recommend.ReasonMemory || !m.Load.Threshold.IsKnown() || finds("limits_unknown")(m) {
			t.Errorf("at the end: %s. %s", m.Headline, m.Summary)
		}
	})
}
