// Package exporter_test runs the built binary against nodes on loopback.
package exporter_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/celld-exporter/celld-exporter/internal/web/api"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

func TestEveryWrittenBody(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(testenv.Root(t), "poller", "testdata")
	// These are read off the files, and worked out from celld's formula for pressure.
	checkBodies(t, dir, map[string]series{
		"any-actor-stopped-status200.json":    {"celld_state_failure stopped": 1},
		"v0.2.0-invalid-json-rust-escape.txt": {"celld_state_failure malformed": 1},
		"v0.6.0-recovery-status503.txt":       {"celld_state_failure recovering": 1},
		"v0.0.2-shedding-resident_cells.json": {"celld_resident_cells": 4, "celld_shedding_reason resident_cells": 1},
		"v0.3.0-at-cap-waiting.json":          {"celld_restoring": 15, "celld_capacity_waiting": 4, "celld_shedding": 0},
		"v0.6.0-1000-resident.json":           {"celld_resident_cell_utilization": 1, "celld_pressure_bytes": 4051e6, "celld_cpu_usage_cores": 0.12},
		"v0.6.0-draining.json":                {"celld_draining": 1, "celld_handed_off_total": 40},
		"v0.6.0-rss-hard-page-cache.json":     {"celld_shedding_reason rss-hard": 1, "celld_pressure_bytes": 311e6, "celld_headroom": 0},
	})
	checkAdvice(t, dir, map[string]string{
		"any-actor-stopped-status200.json":    "hold no_data",
		"v0.2.0-invalid-json-rust-escape.txt": "hold no_data",
		"v0.6.0-recovery-status503.txt":       "hold no_data",
		"v0.0.2-shedding-resident_cells.json": "scale_up shedding",
		"v0.1.0-shedding-cpu.json":            "scale_up shedding",
		"v0.2.0-shedding-rss.json":            "scale_up shedding",
		"v0.3.0-shedding-memory.json":         "scale_up shedding",
		"v0.3.0-at-cap-waiting.json":          "scale_up queueing",
		"v0.6.0-1000-resident.json":           "scale_up to 5", // 3,000 cells, at 700 a node.
		"v0.6.0-draining.json":                "hold rollout",
		"v0.6.0-rss-hard-page-cache.json":     "scale_up shedding",
	})
}

func TestEveryCapturedBody(t *testing.T) {
	t.Parallel()
	dir := testenv.OutsideData(t, "state/captured")
	checkBodies(t, dir, map[string]series{
		"v0.5.0-shedding-capacity-waiting.json": {
			"celld_resident_cells": 0, "celld_shedding_reason memory": 1, "celld_capacity_waiting": 1, "celld_pressure_bytes": 118_145_328,
		},
	})
	// A node that sheds with no cells has too low a threshold, which more nodes would share.
	checkAdvice(t, dir, map[string]string{
		"v0.5.0-shedding-capacity-waiting.json": "hold nodes_will_not_help",
		"v0.5.0-shedding-empty-after-join.json": "hold nodes_will_not_help",
		"v0.5.0-shedding-empty.json":            "hold nodes_will_not_help",
		"fork-v0.5.1-deploy-transition.json":    "hold rollout",
	})
}

// series are one node's values, by name and then the value of any label of their own.
type series map[string]float64

func bodiesIn(t *testing.T, dir string) []string {
	files, err := filepath.Glob(filepath.Join(dir, "*.[jt][sx][ot]*"))
	if err != nil || len(files) == 0 {
		t.Fatalf("%s has no bodies: %v", dir, err)
	}
	return files
}

// serveBody returns the address of a node that answers with a file.
func serveBody(t *testing.T, file string) string {
	status := http.StatusOK
	if strings.Contains(file, "status503") {
		status = http.StatusServiceUnavailable
	}
	return fakenode.Start(t, fakenode.Status(status, testenv.ReadFile(t, file))).Address
}

// checkBodies serves each file as a node, and compares all of its series with what [expected] makes of it.
func checkBodies(t *testing.T, dir string, known map[string]series) {
	files := bodiesIn(t, dir)
	args, addresses := []string{"--max-resident-cells=1000", "--state-poll-interval=1h", "--state-poll-timeout=1m"}, map[string]string{}
	for _, file := range files {
		addresses[file] = serveBody(t, file)
		args = append(args, "--target="+addresses[file])
	}
	exporter := testenv.StartExporter(t, args...)
	scrape := exporter.Scrape(t)

	for _, file := range files {
		got, want := series{}, series{"celld_state_up": 0, "celld_max_resident_cells": 1000}
		for _, sample := range scrape.Where("pod", addresses[file]) {
			m := sample.Metric
			got[strings.TrimSpace(fmt.Sprint(m["__name__"], " ", m["cause"]+m["reason"]+m["phase"]))] = float64(sample.Value)
		}
		expected(testenv.ReadFile(t, file), want)
		for name, value := range known[filepath.Base(file)] {
			want[name] = value
		}
		delete(known, filepath.Base(file))
		if got["celld_state_poll_duration_seconds"] <= 0 || (got["celld_state_last_success_timestamp_seconds"] > 1e9) != (want["celld_state_up"] == 1) {
			t.Errorf("%s: the times are wrong in %v", filepath.Base(file), got)
		}
		delete(got, "celld_state_poll_duration_seconds")
		delete(got, "celld_state_last_success_timestamp_seconds")
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", filepath.Base(file), diff)
		}
	}
	if len(known) > 0 {
		t.Errorf("not found: %v", known)
	}
	if all := exporter.Await(t, "/metrics") + exporter.Await(t, "/api/v1/fleets") + exporter.Output(); strings.Contains(all, "Room:") {
		t.Error("a cell's name got out")
	}
}

// expected adds the series of a good body to want, with none of the product's code.
func expected(body string, want series) {
	var top map[string]any
	if json.Unmarshal([]byte(body), &top) != nil || top["occupied"] == nil {
		return
	}
	load, _ := top["node_load"].(map[string]any)
	deployment, _ := top["deployment"].(map[string]any)
	phases, _ := top["phases"].(map[string]any)
	reason, shedding := top["shedding"].(string)
	values := map[string]any{
		"celld_state_up": true, "celld_resident_cells": top["occupied"], "celld_resident_cell_utilization": top["occupied"].(float64) / 1000,
		"celld_shedding": shedding, "celld_swapping": deployment["swapping"], "celld_draining": load["draining"],
		"celld_headroom": load["memory_headroom"], "celld_rebalance_paused": load["rebalance_paused"], "celld_owned_cells": load["owned_cells"],
		"celld_websockets": load["host_websockets"], "celld_max_fds": load["fd_limit"], "celld_evictions_total": load["shed_cells"],
	}
	for key := range strings.FieldsSeq("restoring activating capacity_waiting evicting quiescing rss_bytes in_use_bytes cgroup_working_set_bytes cgroup_current_bytes") {
		values["celld_"+key] = top[key]
	}
	for key := range strings.FieldsSeq("publishes stops handed_off handoff_failed rebalanced rebalance_failed remote_route_refreshes") {
		values["celld_"+key+"_total"] = top[key]
	}
	for phase, cells := range phases {
		values["celld_phase_cells "+phase] = cells
	}
	if shedding {
		values["celld_shedding_reason "+reason] = true
	}
	if load["open_fds"] != 0.0 {
		values["celld_open_fds"] = load["open_fds"]
	}
	if cpu, ok := load["cpu_percent_x100"].(float64); ok {
		values["celld_cpu_usage_cores"] = cpu / 10_000
	}
	if inUse, ok := top["in_use_bytes"].(float64); ok {
		workingSet, _ := top["cgroup_working_set_bytes"].(float64)
		values["celld_pressure_bytes"] = max(inUse, workingSet-max(top["rss_bytes"].(float64)-inUse, 0))
	}
	for name, value := range values {
		switch value := value.(type) {
		case float64:
			want[name] = value
		case bool:
			want[name] = map[bool]float64{true: 1}[value]
		}
	}
}

// checkAdvice serves each body as a fleet of three nodes, with a cap of 1,000 cells, 8 GiB and idle eviction.
// The advice must settle on what wants has for the file's name, or else on a removal: the other bodies are calm.
func checkAdvice(t *testing.T, dir string, wants map[string]string) {
	config := `
defaults:
  resources: {maxResidentCells: 1000, memory: 8Gi, idleEviction: true}
  autoscaling: {scaleUp: {window: 1s}, scaleDown: {window: 1s}}
fleets:
`
	for _, file := range bodiesIn(t, dir) {
		name := filepath.Base(file)
		config += fmt.Sprintf("- {name: %s, targets: [%s]}\n", name, strings.Join([]string{serveBody(t, file), serveBody(t, file), serveBody(t, file)}, ", "))
		if wants[name] == "" {
			wants[name] = "scale_down to 2"
		}
	}
	exporter := testenv.StartExporter(t, "--state-poll-interval=250ms", "--state-poll-timeout=250ms", "--config.file", testenv.WriteFile(t, filepath.Join(t.TempDir(), "fleets.yml"), config))
	testenv.Eventually(t, func() error {
		body, err := testenv.GetJSON[api.Recommendations](exporter.URL + api.RecommendationsPath)
		got := map[string]string{}
		for _, advice := range body.Recommendations {
			got[advice.Fleet] = fmt.Sprint(advice.Action, " ", advice.Reason)
			if advice.Action == recommend.ScaleDown || advice.Reason == recommend.ReasonCells {
				got[advice.Fleet] = fmt.Sprint(advice.Action, " to ", advice.Recommended.Or(0))
			}
		}
		if diff := cmp.Diff(wants, got); err == nil && diff != "" {
			err = fmt.Errorf("-want +got:\n%s", diff)
		}
		return err
	})
}
