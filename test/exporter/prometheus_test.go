package exporter_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

// watchingAFleet starts the exporter on a full node and a dead one.
func watchingAFleet(t *testing.T) *testenv.Server {
	full := fakenode.Start(t, fakenode.Answer(testenv.ReadFile(t, filepath.Join(testenv.Root(t), "poller/testdata/v0.6.0-1000-resident.json"))))
	return testenv.StartExporter(t, "--fleet", `chat "β"`, "--target", full.Address, "--target", testenv.FreeAddress(t),
		"--max-resident-cells=1000", "--memory=8Gi", "--autoscale=2:9:70", "--state-poll-interval=1h", "--state-poll-timeout=1m")
}

func TestPrometheusScrapesTheBinary(t *testing.T) {
	t.Parallel()
	exporter := watchingAFleet(t)
	prometheus := testenv.StartPrometheus(t, fmt.Sprintf(
		"scrape_configs: [{job_name: celld-exporter, scrape_interval: 1s, static_configs: [{targets: [%q]}]}]", exporter.Address))
	for _, query := range []string{
		`up == 1`,
		`celld_resident_cells{workerapp='chat "β"'} == 1000`,
		`celld_state_up == 0 and on (pod) celld_state_failure{cause="refused"}`,
		`celld_ready_replicas == 1 and celld_current_replicas == 2`,
		`celld_required_replicas{signal="cells"} >= 2`,
		`celld_exporter_build_info`,
	} {
		testenv.Eventually(t, func() error {
			got, err := prometheus.Query(t, query)
			if err == nil && len(got) != 1 {
				err = fmt.Errorf("%s gives %v, want one series", query, got)
			}
			return err
		})
	}
}

func TestPromtoolAcceptsTheMetrics(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		watchingAFleet(t).Await(t, "/metrics", "celld_state_up"),
		testenv.ReadFile(t, everyFleetMetric(t)),
	} {
		check := exec.Command(testenv.Tool(t, "promtool"), "check", "metrics")
		check.Stdin = strings.NewReader(text)
		if output, err := check.CombinedOutput(); err != nil {
			t.Errorf("%v:\n%s", err, output)
		}
	}
}

// everyFleetMetric is a file that the exporter package's own test keeps complete.
func everyFleetMetric(t *testing.T) string {
	return filepath.Join(testenv.Root(t), "exporter/testdata/everything.prom")
}
