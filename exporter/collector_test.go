package exporter

import (
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/prometheus/common/expfmt"

	"github.com/celld-exporter/celld-exporter/internal/input"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// everything is a fleet with every metric, and no two fields alike.
func everything() Fleet {
	n, yes, no, at := poller.Known[uint64], poller.Known(true), poller.Known(false), time.Unix(1_800_000_000, 0)
	limits := poller.Limits{MaxResidentCells: n(1000), MemoryBytes: n(10_000), MilliCPUs: n(2500)}
	return Fleet{
		Settings:     recommend.Settings{MinReplicas: 3, MaxReplicas: 9},
		StandingSize: poller.Known(7),
		PageURL:      "https://celld.example/fleet?namespace=prod&fleet=chat",
		Observation: recommend.Observation{
			Latency: recommend.Latency{P95: poller.Known(120 * time.Millisecond)},
			Plan:    &recommend.Plan{Expected: poller.Known(1.25), Ceiling: poller.Known(1.5)},
			Snapshot: poller.Snapshot{Nodes: []poller.Node{{
				Target:   poller.Target{Name: "chat-0", Limits: limits, Pod: &poller.Pod{Restarts: 21, SelfFenced: true}},
				Duration: 3 * time.Millisecond, LastSuccess: at,
				State: &poller.State{
					Occupied: 900, Shedding: yes, SheddingReason: "memory", Headroom: no, Draining: yes, RebalancePaused: no,
					Restoring: n(4), Activating: n(3), CapacityWaiting: n(2), Evicting: n(5), Quiescing: n(6), Swapping: n(7),
					OwnedCells: n(950), Phases: []poller.Phase{{Name: "dormant", Cells: 50}}, WebSockets: n(8),
					RSSBytes: n(5000), InUseBytes: n(4000), CgroupWorkingSetBytes: n(7000), CgroupCurrentBytes: n(9000),
					CPUPercentX100: n(15_000), OpenFDs: n(9), FDLimit: n(1024), Publishes: n(10), Stops: n(11), HandedOff: n(12),
					HandoffFailed: n(13), Rebalanced: n(14), RebalanceFailed: n(15), RemoteRouteRefreshes: n(16), Evictions: n(17),
				},
			}, {
				Target:  poller.Target{Name: "chat-1", Limits: limits},
				Failure: &poller.Failure{Cause: poller.CauseTimeout}, Duration: 5 * time.Second,
			}}},
		},
		Recommendation: recommend.Recommendation{
			Namespace: "prod", Fleet: "chat", Since: at.Add(-time.Minute), Action: recommend.ScaleUp, Reason: recommend.ReasonShedding,
			Urgent: true, Current: 2, SafeSize: 2, Recommended: poller.Known(4),
			Headline: "Add 2 nodes now: 2 → 4", Assessment: recommend.Assessment{
				Size: poller.Known(2), Doubts: []recommend.Doubt{recommend.DoubtShedding, recommend.DoubtIncompleteData},
				Movable: recommend.Movable{Cells: n(1700), PinnedCells: 40, MemoryBytes: n(11000), BaselineBytes: 500, MilliCPUs: n(2400)},
			},
			Signals:  []recommend.Signal{{Name: recommend.ReasonCells, Required: poller.Known(5)}, {Name: recommend.ReasonLatency}},
			Blocked:  &recommend.Blocked{Reason: recommend.BlockedQuota},
			Findings: []recommend.Finding{{Code: "hot_node", Severity: recommend.Warning, Nodes: []string{"chat-0"}}},
			Targets:  recommend.Targets{Cells: 70, Memory: 60, CPU: 50, Latency: 250 * time.Millisecond},
			Load: recommend.Load{
				Nodes: 2, Answered: 1, Ready: 1, Shedding: 1, Queueing: 1, Cells: n(900), CellCap: n(1000), MemoryBytes: n(6000), Threshold: n(8000), CPU: poller.Known(0.6),
			},
		},
	}
}

func collectorOf(fleets ...Fleet) *Collector { return NewCollector(func() []Fleet { return fleets }) }

func evaluated(name string, nodes ...poller.Node) Fleet {
	f := Fleet{Settings: recommend.Settings{Fleet: name}, Observation: recommend.Observation{Snapshot: poller.Snapshot{Nodes: nodes}}}
	f.Recommendation = recommend.EvaluateOnce(f.Settings, f.Observation, time.Unix(1_800_000_000, 0))
	return f
}

func exposition(t *testing.T, c *Collector) string {
	t.Helper()
	gatherer := prometheus.NewPedanticRegistry()
	gatherer.MustRegister(c)
	families, err := gatherer.Gather()
	var text strings.Builder
	for _, family := range families {
		if err == nil {
			_, err = expfmt.MetricFamilyToText(&text, family)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestEveryMetric(t *testing.T) {
	c := collectorOf(everything())
	text := exposition(t, c)
	testenv.Golden(t, filepath.Join("testdata", "everything.prom"), text)
	families := testenv.Families(t, text)
	for name, labels := range Metrics() {
		var got []string
		for _, series := range families[name].GetMetric() {
			got = nil
			for _, label := range series.GetLabel() {
				got = append(got, label.GetName())
			}
		}
		if slices.Sort(labels); !slices.Equal(got, labels) {
			t.Errorf("%s has the labels %q in the fixture, and %q in the table", name, got, labels)
		}
	}
	if problems, err := promlint.New(strings.NewReader(text)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("promlint: %v, %v", problems, err)
	}
}

func TestOddNamesLoseNoSeries(t *testing.T) {
	odd := evaluated("a \"quoted\"\\\n名\xff", poller.Node{Target: poller.Target{Name: "\xfe"}, State: &poller.State{}})
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(collectorOf(everything(), odd, evaluated("empty")))
	if got, err := testutil.GatherAndCount(registry, "celld_state_up"); got != 3 || err != nil {
		t.Errorf("got %d nodes, want 3 (error: %v)", got, err)
	}
}

func TestEveryValueIsFiniteOrAbsent(t *testing.T) {
	var fleets []Fleet
	for name, limit := range map[string]uint64{"zero": 0, "one": 1, "huge": math.MaxUint64} {
		l, huge := poller.Known(limit), poller.Known[uint64](math.MaxUint64)
		limits := poller.Limits{MaxResidentCells: l, MemoryBytes: l, MaxRSSBytes: l, MilliCPUs: l}
		node := func(name string, state *poller.State) poller.Node {
			return poller.Node{Target: poller.Target{Name: name, Limits: limits}, State: state}
		}
		full := &poller.State{Occupied: math.MaxUint64, InUseBytes: huge, CgroupWorkingSetBytes: huge, CPUPercentX100: huge}
		silent := node("a", nil)
		silent.Failure = &poller.Failure{Cause: poller.CauseRefused}
		fleets = append(fleets, evaluated(name+"-full", node("a", full), node("b", full)),
			evaluated(name+"-idle", node("a", &poller.State{})), evaluated(name+"-silent", silent))
	}
	text := exposition(t, collectorOf(append(fleets, evaluated("no nodes"))...))
	if bad := regexp.MustCompile(`(?m)^celld.* (NaN|\+Inf|-.*)$`).FindAllString(text, -1); bad != nil {
		t.Errorf("got %q", bad)
	}
	for _, absent := range []string{
		`celld_resident_cell_utilization{.*"zero-`, `celld_recommended_replicas{.*-silent`, `celld_resident_cells{.*-silent`,
		`celld_demand_nodes{.*-silent`, `celld_\w+_replicas{.*no nodes`,
		`celld_(shedding|queueing)_nodes{.*-silent`, `celld_total_resident_cells{.*-silent`, `celld_page_info`,
	} {
		if got := regexp.MustCompile(absent).FindString(text); got != "" {
			t.Errorf("%s is unknown, and ought to be absent", got)
		}
	}
}

func TestNoSizeIsExportedWhileItIsUnknown(t *testing.T) {
	f := everything()
	f.Recommendation.Assessment.Size = poller.Optional[int]{}
	text := exposition(t, collectorOf(f))
	if got := regexp.MustCompile(`celld_(current|ready|recommended|min)_replicas{.*`).FindAllString(text, -1); got != nil {
		t.Errorf("got %q", got)
	}
}

func TestAFindingNamesAFewNodesAtMost(t *testing.T) {
	f := everything()
	f.Recommendation.Findings = append(f.Recommendation.Findings, recommend.Finding{Code: "single_node", Severity: recommend.Info, Nodes: []string{"x"}})
	f.Recommendation.Findings[0].Nodes = strings.Fields("h g f e d c b a a")
	var got []string
	for _, series := range regexp.MustCompile(`celld_finding_node_info{.*pod="(\w+)"`).FindAllStringSubmatch(exposition(t, collectorOf(f)), -1) {
		got = append(got, series[1])
	}
	if want := strings.Fields("a b c d e f"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFleetsLabelsAreOnTheSeriesThatAlertsRead(t *testing.T) {
	labelled := everything()
	labelled.Labels = map[string]string{"team": `games "EU"`, "a_tier": "\xff", "empty": "", "pod": "clash", "not-a-name": "x"}
	text := exposition(t, collectorOf(labelled, evaluated("plain")))
	for _, want := range []string{
		`celld_shedding{a_tier="�",namespace="prod",pod="chat-0",team="games \"EU\"",workerapp="chat"} 1`,
		`celld_finding{a_tier="�",code="hot_node",namespace="prod",severity="warning",team="games \"EU\"",workerapp="chat"} 1`,
		`celld_rss_bytes{namespace="prod",pod="chat-0",workerapp="chat"} 5000`,
		`celld_recommendation_urgent{namespace="",workerapp="plain"} 0`,
	} {
		if !strings.Contains(text, want+"\n") {
			t.Errorf("no series %s", want)
		}
	}
}

// A fleet's label with the name of one of ours would appear twice in a series, which would lose that series.
func TestNoFleetLabelCanClashWithOurOwn(t *testing.T) {
	f := everything()
	f.Labels = map[string]string{"team": "chat"}
	var own []string
	for name, family := range testenv.Families(t, exposition(t, collectorOf(f))) {
		if strings.Contains(family.String(), `"team"`) {
			own = append(own, Metrics()[name]...)
		}
	}
	if !slices.Contains(own, "severity") {
		t.Errorf("the series with a fleet's labels have only %q", own)
	}
	for _, name := range append(own, "namespace", "workerapp", "pod", "__name__", "", "1st", "app.kubernetes.io/team") {
		if input.CheckLabelName(name) == nil {
			t.Errorf("%q is accepted", name)
		}
	}
}
