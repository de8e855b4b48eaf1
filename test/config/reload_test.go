package config_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

const (
	reloadGood = "celld_exporter_config_last_reload_successful 1"
	reloadBad  = "celld_exporter_config_last_reload_successful 0"
)

// startNode serves a node with 900 resident cells, and returns its address.
func startNode(t *testing.T) string {
	return fakenode.Start(t, fakenode.Holding(900)).Address
}

func fleetWithCap(node string, cells int) string {
	return fmt.Sprintf("fleets: [{name: chat, targets: [%q], resources: {maxResidentCells: %d}}]", node, cells)
}

func nodeSeries(metric, node, value string) string {
	return fmt.Sprintf("%s{namespace=\"\",pod=%q,workerapp=\"chat\"} %s\n", metric, node, value)
}

func utilization(node, value string) string {
	return nodeSeries("celld_resident_cell_utilization", node, value)
}

func awaitLog(t *testing.T, exporter *testenv.Server, text string, times int) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if got := strings.Count(exporter.Output(), text); got != times {
			return fmt.Errorf("%q is logged %d times, not %d", text, got, times)
		}
		return nil
	})
}

func TestAChangedFileReloads(t *testing.T) {
	t.Parallel()
	node := startNode(t)
	path := testenv.WriteFile(t, filepath.Join(t.TempDir(), "config.yml"), fleetWithCap(node, 1000))
	exporter := testenv.StartExporter(t, "--config.file", path, "--state-poll-interval=200ms")
	exporter.Await(t, "/metrics", reloadGood, utilization(node, "0.9"))

	testenv.WriteFile(t, path, fleetWithCap(node, -1))
	exporter.Await(t, "/metrics", reloadBad, utilization(node, "0.9"))
	awaitLog(t, exporter, "fleets[0].resources.maxResidentCells (line 1)", 1)

	testenv.ReplaceFile(t, path, fleetWithCap(node, 1800))
	exporter.Await(t, "/metrics", reloadGood, utilization(node, "0.5"))
}

// Each signal here follows a reload of the same text, so only the signal can cause the second record.
func TestSIGHUPReloads(t *testing.T) {
	t.Parallel()
	node := startNode(t)
	path := testenv.WriteFile(t, filepath.Join(t.TempDir(), "config.yml"), fleetWithCap(node, 1000))
	exporter := testenv.StartExporter(t, "--config.file", path, "--state-poll-interval=200ms")
	for _, step := range []struct{ text, record, gauge string }{
		{fleetWithCap(node, 1800), "configuration reloaded", reloadGood},
		{"", "configuration not reloaded", reloadBad},
	} {
		testenv.ReplaceFile(t, path, step.text)
		awaitLog(t, exporter, step.record, 1)
		if err := exporter.Cmd.Process.Signal(syscall.SIGHUP); err != nil {
			t.Fatal(err)
		}
		awaitLog(t, exporter, step.record, 2)
		exporter.Await(t, "/metrics", step.gauge, utilization(node, "0.5"))
	}
	if code := exporter.Stop(syscall.SIGTERM); code != 0 {
		t.Errorf("exit %d", code)
	}
}

func TestATargetFileIsFollowed(t *testing.T) {
	t.Parallel()
	dir, first, second := t.TempDir(), startNode(t), startNode(t)
	list := func(text string) { testenv.WriteFile(t, filepath.Join(dir, "nodes.json"), text) }
	replicas := func(n int) string {
		return fmt.Sprintf("celld_current_replicas{namespace=\"\",workerapp=\"chat\"} %d\n", n)
	}
	up := func(node string) string { return nodeSeries("celld_state_up", node, "1") }

	list(fmt.Sprintf(`[{"targets": [%q]}, {"targets": ["http://%[1]s/state"]}]`, first))
	exporter := testenv.StartExporter(t, "--state-poll-interval=200ms", "--config.file",
		testenv.WriteFile(t, filepath.Join(dir, "config.yml"), "fleets: [{name: chat, targetFiles: [nodes.json]}]"))
	exporter.Await(t, "/metrics", replicas(1), up(first))

	list(fmt.Sprintf(`[{"targets": [%q, %q]}]`, first, second))
	exporter.Await(t, "/metrics", replicas(2), up(first), up(second))

	list("")
	exporter.Await(t, "/api/v1/fleets", "nodes.json is empty")
	exporter.Await(t, "/metrics", replicas(2), up(first), up(second))
}
