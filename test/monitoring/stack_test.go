// Package monitoring tests the shipped alert rules, dashboards and example
// configurations against the built binary, a real Prometheus and a real Alertmanager.
//
// promtool holds the rules' timing. Against the servers, a test waits for states that
// last, so a failed poll or scrape on a busy machine only delays it.
package monitoring

import (
	"bytes"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// tick is how often the tests' exporters poll, and their Prometheus scrapes and evaluates.
const tick = "500ms"

// simulated is a fleet whose clock stands still between a test's steps, so that every poll finds the same.
type simulated struct {
	*sim.Fleet
	addresses []string
}

// simulate starts nodes that hold 100 cells each, and shed at about 50 of 16 MiB.
func simulate(t *testing.T, nodes int, cells float64) simulated {
	t.Helper()
	fleet := sim.New(sim.Config{
		Nodes: nodes, Celld: sim.Celld{MaxResidentCells: 100, Memory: sim.GiB},
		App: sim.App{Demand: sim.Flat(cells), CellMemory: 16 * sim.MiB},
	})
	server := sim.Serve(fleet, fleet.Now)
	t.Cleanup(server.Close)
	targets, err := server.Targets()
	if err != nil {
		t.Fatal(err)
	}
	s := simulated{Fleet: fleet}
	for _, target := range targets {
		s.addresses = append(s.addresses, target.Address)
	}
	return s
}

func (s simulated) demand(cells float64) {
	s.ChangeApp(func(app *sim.App) { app.Demand = sim.Flat(cells) })
	s.Advance(15 * time.Second)
}

// entry is the fleet's entry in the exporter's configuration.
func (s simulated) entry(namespace, name string) string {
	if namespace != "" {
		namespace = fmt.Sprintf("namespace: %q, ", namespace)
	}
	return fmt.Sprintf("  - {%sname: %q, targets: [%s]}\n", namespace, name, `"`+strings.Join(s.addresses, `", "`)+`"`)
}

const limits = "  resources: {maxResidentCells: 100, memoryGi: 1}\n"

// startReplicas starts two exporters that both export every fleet, as in the overlap of a failover.
func startReplicas(t *testing.T, config string, args ...string) (replicas [2]*testenv.Server) {
	t.Helper()
	file := testenv.WriteFile(t, filepath.Join(t.TempDir(), "config.yml"), config)
	for i := range replicas {
		replicas[i] = testenv.StartExporter(t, append([]string{"--config.file=" + file, "--state-poll-interval=" + tick}, args...)...)
	}
	return replicas
}

// pagingAtOnce returns the shipped rules about fleets, except that a latch need last only a second.
func pagingAtOnce(t *testing.T) string {
	return edit(t, readShipped(t, "alerts/celld-fleets.yml"), "for: 1m", "for: 0s", "[1m]) or", "[1s]) or", "[2m] offset 1m", "[2m]")
}

// startPrometheus runs the shipped configuration and rules, except that shedding pages at once.
// The job celld-exporter scrapes both replicas, with the target labels of a pod. The job single
// scrapes the first again, which is also how the operator's copy of the series looks.
func startPrometheus(t *testing.T, replicas [2]*testenv.Server, alertmanager string) *testenv.Server {
	t.Helper()
	rules := t.TempDir()
	testenv.WriteFile(t, filepath.Join(rules, "exporter.yml"), readShipped(t, "alerts/celld-exporter.yml"))
	testenv.WriteFile(t, filepath.Join(rules, "fleets.yml"), pagingAtOnce(t))
	config := edit(t, readShipped(t, "deploy/prometheus/prometheus.yml"),
		"_interval: 15s", "_interval: "+tick,
		"/etc/prometheus/alerts", rules,
		`"alertmanager:9093"`, alertmanager,
		`["celld-exporter:10810"]`, fmt.Sprintf("[%q, %q]\n        labels: {namespace: monitoring, pod: celld-exporter-0}", replicas[0].Address, replicas[1].Address))
	config += fmt.Sprintf("  - {job_name: single, honor_labels: true, static_configs: [{targets: [%q]}]}\n", replicas[0].Address)
	return testenv.StartPrometheus(t, config, "--web.enable-admin-api")
}

// post sends JSON to an API that must accept it.
func post(t *testing.T, url string, body []byte) {
	t.Helper()
	response, err := http.Post(url, "application/json", bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		t.Fatalf("POST %s: %s", url, response.Status)
	}
}

// awaitValue waits until a query gives one sample, of that value.
func awaitValue(t *testing.T, prometheus *testenv.Server, query string, want float64) {
	t.Helper()
	testenv.Eventually(t, func() error {
		got, err := prometheus.Query(t, query)
		if err == nil && (len(got) != 1 || float64(got[0].Value) != want) {
			err = fmt.Errorf("%s = %v, want %v", query, got, want)
		}
		return err
	})
}
