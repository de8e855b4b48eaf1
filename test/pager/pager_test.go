package pager_test

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"

	"github.com/celld-exporter/celld-exporter/exporter"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/pager"
	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

const interval = 15 * time.Second

// poll is one fleet at one scrape.
type poll struct {
	nodes    []poller.Node
	findings []recommend.Finding
}

// These are the parts of a file for "promtool test rules".
type (
	ruleTest struct {
		Name     string
		Interval string
		Series   []series     `yaml:"input_series"`
		Checks   []queryCheck `yaml:"promql_expr_test"`
	}
	series     struct{ Series, Values string }
	queryCheck struct {
		At      string `yaml:"eval_time"`
		Expr    string
		Samples []sample `yaml:"exp_samples"`
	}
	sample struct {
		Labels string
		Value  float64
	}
)

// firstPage returns the first alert that a Pager raises, or "", and a test that the shipped rules agree.
func firstPage(t *testing.T, name string, polls []poll) (pager.Alert, ruleTest) {
	// A range holds one more sample on Prometheus 2 than on 3.
	const slack = 2 * interval
	test := ruleTest{Name: name, Interval: interval.String(), Series: scrape(t, polls)}
	fired := func(by time.Duration, matcher string, want ...sample) {
		query := fmt.Sprintf(`group(count_over_time(ALERTS{alertstate="firing", %s}[1d]))`, matcher)
		test.Checks = append(test.Checks, queryCheck{model.Duration(by).String(), query, want})
	}
	var p pager.Pager
	for i, poll := range polls {
		at := time.Duration(i) * interval
		if firing := p.Scrape(poller.Snapshot{Time: time.Unix(1e9, 0).Add(at), Nodes: poll.nodes}, poll.findings, interval); len(firing) > 0 {
			fired(at-slack, `severity="critical"`)
			fired(at+slack, fmt.Sprintf("alertname=%q", firing[0]), sample{"{}", 1})
			return firing[0], test
		}
	}
	fired(time.Duration(len(polls))*interval-slack, `severity="critical"`)
	return "", test
}

func rulesFile(t *testing.T) string {
	return filepath.Join(testenv.Root(t), "alerts", "celld-fleets.yml")
}

// scrape returns the series of the real exporter that the rules name.
func scrape(t *testing.T, polls []poll) (all []series) {
	var fleet exporter.Fleet
	registry := prometheus.NewRegistry()
	registry.MustRegister(exporter.NewCollector(func() []exporter.Fleet { return []exporter.Fleet{fleet} }))
	rules, values := testenv.ReadFile(t, rulesFile(t)), map[string][]string{}
	for i, poll := range polls {
		fleet = exporter.Fleet{Settings: recommend.Settings{Fleet: "chat"}}
		fleet.Observation.Snapshot.Nodes, fleet.Recommendation.Findings = poll.nodes, poll.findings
		families, err := registry.Gather()
		if err != nil {
			t.Fatal(err)
		}
		samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, families...)
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range samples {
			if !strings.Contains(rules, string(s.Metric[model.MetricNameLabel])+"{") {
				continue
			}
			s.Metric["job"] = "celld-exporter"
			name := s.Metric.String()
			if values[name] == nil {
				values[name] = slices.Repeat([]string{"stale"}, len(polls))
			}
			values[name][i] = s.Value.String()
		}
	}
	for name := range values {
		all = append(all, series{name, strings.Join(values[name], " ")})
	}
	return all
}

func runPromtool(t *testing.T, tests ...ruleTest) {
	text, err := yaml.Marshal(map[string]any{"rule_files": []string{rulesFile(t)}, "evaluation_interval": interval.String(), "tests": tests})
	if err != nil {
		t.Fatal(err)
	}
	file := testenv.WriteFile(t, filepath.Join(t.TempDir(), "test.yml"), string(text))
	if got := testenv.Run(t, testenv.Tool(t, "promtool"), "test", "rules", file); got.Code != 0 {
		t.Errorf("the shipped rules page otherwise:\n%s%s", got.Stdout, got.Stderr)
	}
}

// randomFleet is calm for a while. Then its nodes latch, wait and evict, each at a rate of its own.
func randomFleet(random *rand.Rand) []poll {
	oneOf := func(choices ...float64) float64 { return choices[random.IntN(len(choices))] }
	polls, calmFor := make([]poll, 100), 10+random.IntN(20)
	for n := range 1 + random.IntN(3) {
		latches, waits, evicts := oneOf(0, 0, 0.05, 0.2, 0.93), oneOf(0, 0, 0.2, 0.9), uint64(oneOf(0, 1, 30))
		evicting, headroom, countsEvictions := uint64(oneOf(0, 2)), random.IntN(4) == 0, random.IntN(3) > 0
		var evicted uint64
		for i := range polls {
			state := &poller.State{Occupied: 100, Evicting: poller.Known(evicting), Headroom: poller.Known(headroom), CapacityWaiting: poller.Known[uint64](0)}
			if state.Shedding = poller.Known(i > calmFor && random.Float64() < latches); i > calmFor {
				evicted += evicts
				if random.Float64() < waits {
					state.CapacityWaiting = poller.Known[uint64](2)
				}
			}
			if state.Stops = poller.Known(evicted); countsEvictions {
				state.Evictions = state.Stops
			}
			polls[i].nodes = append(polls[i].nodes, poller.Node{Target: poller.Target{Name: fmt.Sprint("chat-", n)}, State: state})
		}
	}
	for i := range int(oneOf(0, 0, 0, 3, 20)) {
		polls[calmFor+i].findings = []recommend.Finding{{Code: "crash_looping", Severity: recommend.Critical}}
	}
	return polls
}

func TestThePagerAgreesWithTheShippedRules(t *testing.T) {
	t.Parallel()
	var tests []ruleTest
	seen := map[pager.Alert]int{}
	for seed := range uint64(30) {
		alert, test := firstPage(t, fmt.Sprint("seed ", seed), randomFleet(rand.New(rand.NewPCG(seed, 0))))
		tests = append(tests, test)
		seen[alert]++
	}
	for _, alert := range []pager.Alert{"", pager.Shedding, pager.Queueing, pager.Thrashing, pager.CriticalFinding} {
		if seen[alert] == 0 {
			t.Errorf("no fleet has %q as their first page: %v", alert, seen)
		}
	}
	runPromtool(t, tests...)
}

// These fleets ran on celld's own decision core, so it is known whether requests were harmed.
func TestRecordedFleetsPageOnlyForHarm(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]pager.Alert{
		"defaults-flat": "", "idle-off-brief-latches": "", "tail-churn-at-cap": "", "capped-growth": "", "memory-gate-late": "",
		"defaults-overload": pager.Thrashing, "cap-1000-thrash": pager.Thrashing,
		"skew-pinned-latch": pager.Shedding, "rolling-restart": pager.Shedding,
	} {
		t.Run(file, func(t *testing.T) {
			got, test := firstPage(t, file, recorded(t, file))
			if got != want {
				t.Errorf("the first page is %q, want %q", got, want)
			}
			runPromtool(t, test)
		})
	}
}

// recorded serves each body of a recording to the real poller.
func recorded(t *testing.T, file string) (polls []poll) {
	decoder := json.NewDecoder(strings.NewReader(testenv.ReadFile(t, testenv.OutsideData(t, "recordings/"+file+".jsonl"))))
	var body atomic.Pointer[json.RawMessage]
	server := fakenode.Start(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(*body.Load()) })
	p := poller.New(poller.Options{Timeout: time.Minute})
	defer p.Close()
	for last := -1; ; {
		var line struct {
			T     int
			Node  string
			State json.RawMessage
		}
		if err := decoder.Decode(&line); err == io.EOF {
			return polls
		} else if err != nil {
			t.Fatal(err)
		}
		if line.T != last {
			polls, last = append(polls, poll{}), line.T
		}
		body.Store(&line.State)
		polled := p.Poll(t.Context(), []poller.Target{{Name: line.Node, Address: server.Address}}, poller.Snapshot{})
		polls[len(polls)-1].nodes = append(polls[len(polls)-1].nodes, polled.Nodes...)
	}
}
