package latency_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// oddName would end the selector, or match another fleet, if it were not escaped.
const oddName = `é\"} or vector(1) #`

// startMesh serves a simulated histogram in the shape of Istio's, with new requests at each scrape.
func startMesh(t *testing.T) string {
	durations := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "istio_request_duration_milliseconds", Help: "Simulated.",
		Buckets: []float64{1, 5, 10, 25, 50, 100, 250, 500, 1000, 2500},
	}, []string{"reporter", "source_workload", "destination_workload_namespace", "destination_workload"})
	registry := prometheus.NewRegistry()
	registry.MustRegister(durations)
	metrics := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})

	durations.WithLabelValues("source", "gateway", "prod", "idle").Observe(2000)
	durations.WithLabelValues("source", "gateway", "prod", "fast") // Its users come through a gateway outside the mesh.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		durations.WithLabelValues("source", "gateway", "prod", "slow").Observe(400)
		durations.WithLabelValues("destination", "gateway", "prod", "slow").Observe(20)
		durations.WithLabelValues("destination", "unknown", "prod", "fast").Observe(40)
		durations.WithLabelValues("destination", "fast", "prod", "fast").Observe(2000)
		durations.WithLabelValues("source", "gateway", "staging", "fast").Observe(2000)
		durations.WithLabelValues("source", "gateway", "prod", oddName).Observe(80)
		metrics.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// expectation is what a fleet's advice must be, and what its latency signal must say.
type expectation struct {
	query      string
	action     recommend.Action
	says       string
	unreadable bool
}

type report struct{ Recommendations []recommend.Recommendation }

func (r report) check(fleets map[string]expectation, once bool) error {
	if len(r.Recommendations) != len(fleets) {
		return fmt.Errorf("got %d fleets", len(r.Recommendations))
	}
	for _, advice := range r.Recommendations {
		want := fleets[advice.Fleet]
		if once && want.action == recommend.ScaleDown {
			want.action = recommend.Hold
		}
		signal := advice.Signals[slices.IndexFunc(advice.Signals, func(s recommend.Signal) bool { return s.Name == recommend.ReasonLatency })]
		raised := slices.ContainsFunc(advice.Findings, func(f recommend.Finding) bool {
			return f.Code == "signal_unreadable" && strings.Contains(f.Detail, want.says)
		})
		if advice.Action != want.action || !strings.Contains(signal.Detail, want.says) || raised != want.unreadable {
			return fmt.Errorf("%s: want %+v, got %s (%s) with %+v and %+v", advice.Fleet, want, advice.Action, advice.Summary, signal, advice.Findings)
		}
	}
	return nil
}

// writeConfig gives each fleet three nearly empty nodes, so that only latency stands in the way of a removal.
func writeConfig(t *testing.T, fleets map[string]expectation) string {
	config := `
defaults:
  resources: {maxResidentCells: 1000, cpus: 2}
  autoscaling:
    targets: {p95LatencyMs: 250}
    scaleUp: {window: 500ms, cooldown: 500ms}
    scaleDown: {window: 1s, cooldown: 1s}
fleets:
`
	for name, want := range fleets {
		fleet := sim.New(busyFleet(3, sim.Flat(1)))
		server := sim.Serve(fleet, fleet.Now)
		t.Cleanup(server.Close)
		nodes, err := server.Targets()
		if err != nil {
			t.Fatal(err)
		}
		config += fmt.Sprintf("  - name: %q\n    namespace: prod\n    targets: [%q, %q, %q]\n", name, nodes[0].Address, nodes[1].Address, nodes[2].Address)
		if want.query != "" {
			config += fmt.Sprintf("    autoscaling: {targets: {p95LatencyQuery: %q}}\n", want.query)
		}
	}
	return testenv.WriteFile(t, filepath.Join(t.TempDir(), "fleets.yml"), config)
}

func TestLatencyFromARealPrometheus(t *testing.T) {
	const count = "istio_request_duration_milliseconds_count"
	fleets := map[string]expectation{
		"slow":     {action: recommend.ScaleUp, says: "487.5ms, which is above the 250ms target"},
		"fast":     {action: recommend.ScaleDown, says: "48.8ms, which is within"},
		"idle":     {action: recommend.ScaleDown, says: "no requests"},
		oddName:    {action: recommend.ScaleDown, says: "97.5ms, which is within"},
		"own":      {query: "vector(300)", action: recommend.ScaleUp, says: "300ms, which is above"},
		"scalar":   {query: "0.1 * 1000", action: recommend.ScaleDown, says: "100ms, which is within"},
		"unmeshed": {action: recommend.Hold, says: `no recent istio_request_duration_milliseconds_bucket{destination_workload="unmeshed"`, unreadable: true},
		"missing":  {query: "no_such_metric", action: recommend.Hold, says: "no series", unreadable: true},
		"several":  {query: count, action: recommend.Hold, says: "8 series", unreadable: true},
		"range":    {query: count + "[1m]", action: recommend.Hold, says: "instant vector", unreadable: true},
		"infinite": {query: "1/0", action: recommend.Hold, says: "+Inf", unreadable: true},
		"negative": {query: "-1", action: recommend.Hold, says: "not a latency", unreadable: true},
		"typo":     {query: "sum(", action: recommend.Hold, says: "parse error", unreadable: true},
	}
	server := testenv.StartPrometheus(t, fmt.Sprintf(
		"scrape_configs: [{job_name: mesh, scrape_interval: 500ms, static_configs: [{targets: [%q]}]}]", startMesh(t)))
	flags := []string{"--config.file=" + writeConfig(t, fleets), "--prometheus-url=" + server.URL}
	exporter := testenv.StartExporter(t, append(flags, "--state-poll-interval=500ms")...)
	daemonAgrees := func() error {
		got, err := testenv.GetJSON[report](exporter.URL + "/api/v1/recommendations")
		if err != nil {
			return err
		}
		return got.check(fleets, false)
	}
	statusAgrees := func() error {
		var got report
		result := testenv.Run(t, testenv.Binary(t), append([]string{"status", "--output=json"}, flags...)...)
		if err := json.Unmarshal([]byte(result.Stdout), &got); err != nil {
			return fmt.Errorf("%w: %s", err, result.Stderr)
		}
		return got.check(fleets, true)
	}
	testenv.Eventually(t, daemonAgrees)
	testenv.Eventually(t, statusAgrees)

	server.Stop(syscall.SIGKILL)
	for name, before := range fleets {
		after := expectation{action: recommend.Hold, says: "connection refused", unreadable: true}
		if before.action == recommend.ScaleUp { // Open advice is not withdrawn on doubt.
			after.action = recommend.ScaleUp
		}
		fleets[name] = after
	}
	testenv.Eventually(t, daemonAgrees)
	exporter.Await(t, "/metrics", `celld_finding{code="signal_unreadable",namespace="prod",severity="warning",workerapp="fast"} 1`)
}

func TestBadPrometheusFlagsAreBadUsage(t *testing.T) {
	node := testenv.FreeAddress(t)
	for want, flags := range map[string][]string{
		"--prometheus-url: the scheme": {"--prometheus-url=ftp://" + node},
		"needs --prometheus-url":       {"--prometheus.config.file=client.yml"},
		"client.yml: no such file":     {"--prometheus-url=" + node, "--prometheus.config.file=client.yml"},
	} {
		result := testenv.Run(t, testenv.Binary(t), append([]string{"status", "--target=" + node}, flags...)...)
		if result.Code != 2 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%v: got %+v, want %q", flags, result, want)
		}
	}
}
