package monitoring

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/common/model"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// awkward is a fleet with no namespace, whose name means something in a regular expression, a string and a URL.
const awkward = `a+b's (eu)/#1&"x"\`

// watched is four fleets behind two exporters and a Prometheus:
//
//	awkward      sheds on 3 nodes, its maximum
//	prod/chat    is healthy on 3, with no findings
//	prod/patchy  has 1 of 3 nodes silent
//	prod/dark    has both of its nodes silent
type watched struct {
	grafana
	dashboards dashboards
}

func watch(t *testing.T) watched {
	shedding, chat, patchy, dark := simulate(t, 3, 60), simulate(t, 3, 60), simulate(t, 3, 30), simulate(t, 2, 10)
	shedding.demand(170)
	for ordinal := range 2 {
		dark.SetFault(ordinal, sim.Fault{Dead: true})
	}
	dark.demand(10)
	config := "defaults:\n" + limits +
		"  autoscaling: {minReplicas: 3, maxReplicas: 3, targets: {cpuPercent: 70, p95LatencyMs: 250, p95LatencyQuery: p95},\n" +
		// No window ends during the test, so advice and findings do not depend on its speed.
		"    scaleUp: {window: 1h}, scaleDown: {window: 1h}}\nfleets:\n" +
		shedding.entry("", awkward) + patchy.entry("prod", "patchy") + dark.entry("prod", "dark") +
		edit(t, chat.entry("prod", "chat"), "{", "{resources: {idleEviction: true}, ")
	latency := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"status":"success","data":{"resultType":"vector","result":[{"metric":{},"value":[%d,"120"]}]}}`, time.Now().Unix())
	}))
	t.Cleanup(latency.Close)
	prometheus := startPrometheus(t, startReplicas(t, config, "--prometheus-url="+latency.URL, "--web.external-url=https://celld.example"), "")
	g := newGrafana(t, prometheus)
	awaitValue(t, prometheus, "sum(celld_state_up)", 3*9)

	patchy.SetFault(0, sim.Fault{Dead: true})
	patchy.demand(30)
	awaitValue(t, prometheus, "sum(celld_state_up)", 3*8)
	return watched{g, shippedDashboards(t)}
}

func TestDashboardsAgainstPrometheus(t *testing.T) {
	t.Parallel()
	w := watch(t)
	for _, check := range []struct {
		name string
		run  func(watched)
	}{
		{"every query returns data", watched.everyQueryReturnsData},
		{"variables list the fleets", watched.variablesListTheFleets},
		{"figures are right", watched.figuresAreRight},
		{"a steady size is not annotated", watched.steadySizeIsNotAnnotated},
		{"missing data is not zero", watched.missingDataIsNotZero},
		{"two exporters give what one does", watched.replicasChangeNothing},
	} {
		t.Run(check.name, func(t *testing.T) {
			w.t = t
			check.run(w)
		})
	}
}

// choices returns the ways to look at a dashboard that between them give each query data.
func choices(uid string) []choice {
	if uid == "celld-fleet" {
		return []choice{{"celld-exporter", "prod", "chat"}, {"celld-exporter", "prod", "patchy"}, {"celld-exporter", "", awkward}}
	}
	return []choice{{job: "celld-exporter"}}
}

func (w watched) panel(uid, title string) panel { return w.dashboards.panel(w.t, uid, title) }

// Some queries show only trouble, so each need have data under only one choice.
func (w watched) everyQueryReturnsData() {
	for uid, d := range w.dashboards {
		for _, p := range d.Panels {
			for _, q := range p.Targets {
				testenv.Eventually(w.t, func() error {
					var found int
					for _, c := range choices(uid) {
						found += len(w.seriesOfChosenFleet(c, p, q))
					}
					if found == 0 && !needsHistoryOrCluster(q) {
						return fmt.Errorf("%s: no data from %s", p.Title, q.Expr)
					}
					return nil
				})
			}
		}
	}
}

func (w watched) seriesOfChosenFleet(c choice, p panel, q target) []model.Metric {
	series := w.series(c, q)
	for _, labels := range series {
		if fleet := string(labels["workerapp"]); c.fleet != "" && fleet != "" && (fleet != c.fleet || string(labels["namespace"]) != c.namespace) {
			w.t.Errorf("%s shows %v under %v", p.Title, labels, c)
		}
		for _, label := range matches(`\{\{(\w+)\}\}`, q.LegendFormat) {
			if labels[model.LabelName(label)] == "" && label != "namespace" && label != "cluster" {
				w.t.Errorf("%s: %v has no %s for its legend", p.Title, labels, label)
			}
		}
	}
	return series
}

func (w watched) variablesListTheFleets() {
	for uid, d := range w.dashboards {
		for namespace, fleets := range map[string][]string{"": {awkward, "chat", "dark", "patchy"}, "prod": {"chat", "dark", "patchy"}} {
			got := map[string][]string{}
			for _, v := range d.Templating.List {
				if v.Type == "query" {
					got[v.Name] = w.options(choice{job: "celld-exporter", namespace: namespace}, v.Query)
				}
			}
			want := map[string][]string{"job": {"celld-exporter", "single"}, "cluster": nil, "namespace": {"prod"}, "fleet": fleets}
			if diff := cmp.Diff(want, got); diff != "" {
				w.t.Errorf("%s (-want +got):\n%s", uid, diff)
			}
		}
	}
}

func (w watched) awaitFigure(c choice, q target, want float64) {
	w.t.Helper()
	testenv.Eventually(w.t, func() error {
		if got := w.instant(c, q.Expr, time.Now()); len(got) != 1 || math.Abs(float64(got[0].Value)-want) > 1e-9 {
			return fmt.Errorf("%s = %v, want %v", c.hurried(q.Expr), got, want)
		}
		return nil
	})
}

func (w watched) figuresAreRight() {
	for uid, figures := range map[string]map[string]float64{
		"celld-fleets":   {"Fleets": 4, "Nodes": 11, "Nodes shedding": 3, "Nodes silent": 3, "Fleets advised up": 0, "Fleets dark": 1, "Fleets blocked": 1},
		"celld-week":     {"Time shedding": 3, "Time below the advice": 0, "Time above the advice": 0, "Node-hours": 11 * 3 / 60.0},
		"celld-exporter": {"Replicas up": 2, "Shards": 1, "Shards with no leader": 0, "Fleets polled": 4, "Nodes polled": 11, "Fleets with stale discovery": 0},
	} {
		for title, want := range figures {
			w.awaitFigure(choice{job: "celld-exporter"}, w.panel(uid, title).Targets[0], want)
		}
	}
	w.awaitFigure(choice{job: "celld-exporter", fleet: awkward}, w.panel("celld-fleets", "Nodes").Targets[0], 3)
}

func (w watched) steadySizeIsNotAnnotated() {
	for _, c := range choices("celld-fleet") {
		if got := w.series(c, target{Expr: w.dashboards["celld-fleet"].Annotations.List[0].Expr}); len(got) > 0 {
			w.t.Errorf("%v has the annotations %v", c, got)
		}
	}
}

// readsAlerts reports a query whose answer is the same for every job.
func readsAlerts(q target) bool { return strings.Contains(q.Expr, "ALERTS{") }

func (w watched) missingDataIsNotZero() {
	for uid, d := range w.dashboards {
		for _, p := range d.Panels {
			for _, q := range p.Targets {
				if got := w.series(choice{"gone", "prod", "chat"}, q); len(got) > 0 && !readsAlerts(q) {
					w.t.Errorf("%s %s shows %v with no exporter", uid, p.Title, got)
				}
			}
		}
	}
	dark := choice{"celld-exporter", "prod", "dark"}
	for uid, titles := range map[string][]string{
		"celld-fleets": {"Resident cells", "Nodes shedding", "Utilization"},
		"celld-fleet":  {"Cells against target", "Memory against target", "Cells on each node", "Memory on each node", "Churn", "Turnover", "Demand against forecast"},
		"celld-week":   {"Time shedding", "Time below the advice", "Time above the advice", "Size less advice", "When fleets shed"},
	} {
		for _, title := range titles {
			if got := w.series(dark, w.panel(uid, title).Targets[0]); len(got) > 0 {
				w.t.Errorf("%s %s shows %v for a dark fleet", uid, title, got)
			}
		}
	}
}

func (w watched) replicasChangeNothing() {
	for uid, d := range w.dashboards {
		for _, p := range d.Panels {
			// The rest of this dashboard is about each replica.
			if uid == "celld-exporter" && (p.Type != "stat" || p.Title == "Replicas up") {
				continue
			}
			for _, c := range choices(uid) {
				for _, q := range p.Targets {
					// Each replica has times of its own.
					if !strings.Contains(q.Expr, "_timestamp_") && !readsAlerts(q) {
						w.awaitSameFromOneExporter(c, q)
					}
				}
			}
		}
	}
}

func (w watched) awaitSameFromOneExporter(c choice, q target) {
	testenv.Eventually(w.t, func() error {
		now := time.Now()
		values := func(job string) map[string]float64 {
			got := map[string]float64{}
			for _, sample := range w.instant(choice{job, c.namespace, c.fleet}, q.Expr, now) {
				got[sample.Metric.String()] = float64(sample.Value)
			}
			return got
		}
		if diff := cmp.Diff(values("single"), values("celld-exporter"), cmpopts.EquateApprox(1e-9, 0)); diff != "" {
			return fmt.Errorf("%s (-one +two):\n%s", q.Expr, diff)
		}
		return nil
	})
}
