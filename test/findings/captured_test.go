package findings_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

// adviceAfterAWindow polls a node that answers with a file, and gives the advice once that has gone on for three minutes.
func adviceAfterAWindow(t *testing.T, file string, limits poller.Limits) recommend.Recommendation {
	t.Helper()
	node := fakenode.Start(t, fakenode.Answer(testenv.ReadFile(t, file)))
	p := poller.New(poller.Options{Timeout: time.Minute})
	defer p.Close()
	target := poller.Target{Name: "node", Address: node.Address, Limits: limits}
	obs := recommend.Observation{Snapshot: p.Poll(t.Context(), []poller.Target{target}, poller.Snapshot{})}

	var state recommend.State
	var advice recommend.Recommendation
	for at := time.Duration(0); at <= 3*time.Minute; at += 15 * time.Second {
		state, advice = recommend.Evaluate(recommend.Settings{}, state, obs, sim.Epoch().Add(at))
	}
	return advice
}

func TestACapturedNodeThatShedsWithNoCellsEndsInAHold(t *testing.T) {
	for _, file := range []string{"v0.5.0-shedding-empty.json", "v0.5.0-shedding-empty-after-join.json", "v0.5.0-shedding-capacity-waiting.json"} {
		for name, limits := range map[string]poller.Limits{"undeclared": {}, "declared": {MaxRSSBytes: poller.Known[uint64](64 << 20)}} {
			t.Run(file+"/"+name, func(t *testing.T) {
				advice := adviceAfterAWindow(t, testenv.OutsideData(t, "state/captured/"+file), limits)
				if advice.Action != recommend.Hold || advice.Reason != recommend.ReasonNodesWillNotHelp {
					t.Errorf("got %s %s: %s", advice.Action, advice.Reason, advice.Summary)
				}
				if f, _ := find(advice, "nodes_will_not_help"); f.Severity != recommend.Critical || !strings.Contains(f.Remedy, "CELLD_MAX_RSS_MB=") {
					t.Errorf("got %+v", advice.Findings)
				}
			})
		}
	}
}

func TestANodeThatShedsWithCellsStillGetsAdviceUp(t *testing.T) {
	advice := adviceAfterAWindow(t, filepath.Join(testenv.Root(t), "poller/testdata/v0.3.0-shedding-memory.json"), poller.Limits{})
	if _, found := find(advice, "nodes_will_not_help"); found || advice.Action != recommend.ScaleUp || advice.Reason != recommend.ReasonShedding {
		t.Errorf("got %+v", advice)
	}
}
