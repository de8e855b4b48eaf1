// Package grafana checks what a user sees in the dashboards. Simulated fleets feed the built
// binary and a real Prometheus, and render.js runs each panel through Grafana's own library.
package grafana

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// simulate starts a fleet of two nodes whose clock then stands still, and returns its entry in a configuration.
// Each node holds 100 cells, and sheds at about 50.
func simulate(t *testing.T, namespace, name string, cells float64, dead bool, settings ...string) string {
	fleet := sim.New(sim.Config{
		Nodes: 2, Celld: sim.Celld{MaxResidentCells: 100, Memory: sim.GiB},
		App: sim.App{Demand: sim.Flat(20), CellMemory: 16 * sim.MiB},
	})
	server := sim.Serve(fleet, fleet.Now)
	t.Cleanup(server.Close)
	nodes, err := server.Targets()
	if err != nil {
		t.Fatal(err)
	}
	fleet.ChangeApp(func(app *sim.App) { app.Demand = sim.Flat(cells) })
	for ordinal := range nodes {
		fleet.SetFault(ordinal, sim.Fault{Dead: dead})
	}
	fleet.Advance(15 * time.Second)
	entry := fmt.Sprintf("name: %q, targets: [%q, %q]", name, nodes[0].Address, nodes[1].Address)
	if namespace != "" {
		entry += ", namespace: " + namespace
	}
	return "  - {" + strings.Join(append(settings, entry), ", ") + "}\n"
}

func startExporter(t *testing.T, fleets string, args ...string) string {
	// No window ends during the test, so advice does not depend on its speed.
	config := `
defaults:
  resources: {maxResidentCells: 100, memoryGi: 1}
  autoscaling: {minReplicas: 2, maxReplicas: 2, scaleUp: {window: 1h}, scaleDown: {window: 1h}}
fleets:
` + fleets
	file := testenv.WriteFile(t, filepath.Join(t.TempDir(), "config.yml"), config)
	return testenv.StartExporter(t, append(args, "--config.file="+file, "--state-poll-interval=500ms")...).Address
}

// startSite returns a Prometheus with two jobs:
//
//	clusters  east has a prod/chat with no findings and a shedding prod/games; west has a dark prod/chat. Both have a URL.
//	plain     has no cluster label and no URL; "a&b" is healthy and has no namespace, and prod/games sheds.
func startSite(t *testing.T) *testenv.Server {
	games := simulate(t, "prod", "games", 115, false)
	east := startExporter(t, simulate(t, "prod", "chat", 20, false, "resources: {idleEviction: true}")+games, "--web.external-url=https://east.example")
	west := startExporter(t, simulate(t, "prod", "chat", 20, true), "--web.external-url=https://west.example/celld")
	plain := startExporter(t, simulate(t, "", "a&b", 20, false)+games)
	// The shipped rules take minutes to fire, so this one stands in for them.
	rules := testenv.WriteFile(t, filepath.Join(t.TempDir(), "rules.yml"), `
groups:
  - name: test
    rules:
      - alert: CelldShedding
        expr: max by (cluster, namespace, workerapp) (celld_shedding_nodes{job="clusters"}) > 0
        labels: {severity: critical}
      - alert: CelldExporterPollsLate
        expr: max by (cluster) (up{cluster="west"})
        labels: {severity: warning}
      - {alert: SomeoneElses, expr: vector(1), labels: {severity: critical}}
`)
	return testenv.StartPrometheus(t, fmt.Sprintf(`
global: {scrape_interval: 500ms, evaluation_interval: 500ms}
rule_files: [%q]
scrape_configs:
  - job_name: clusters
    honor_labels: true
    static_configs: [{targets: [%q], labels: {cluster: east}}, {targets: [%q], labels: {cluster: west}}]
  - {job_name: plain, honor_labels: true, static_configs: [{targets: [%q]}]}
`, rules, east, west, plain))
}

// view is a dashboard, and the values of its variables. An empty one is All.
type view struct {
	File      string `json:"file"`
	Job       string `json:"job"`
	Cluster   string `json:"cluster"`
	Namespace string `json:"namespace"`
	Fleet     string `json:"fleet"`
}

// screen is a view's panels by title. A cell reads "text [colour] <link>".
type screen map[string]struct {
	Type string
	Rows []map[string]string
}

// renderer skips the test unless Node and the packages that "make tools" installs for it are there.
func renderer(t *testing.T) func(prometheus string, views []view) []screen {
	node, modules := testenv.Tool(t, "node"), filepath.Join(testenv.Root(t), ".tools", "grafana", "node_modules")
	if _, err := os.Stat(modules); err != nil && os.Getenv("REQUIRE_TOOLS") != "1" {
		t.Skip("@grafana/data is not installed; run 'make tools'")
	}
	return func(prometheus string, views []view) (screens []screen) {
		input, err := json.Marshal(views)
		if err != nil {
			t.Fatal(err)
		}
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), node, "render.js", prometheus)
		cmd.Env, cmd.Stdin, cmd.Stderr = append(os.Environ(), "NODE_PATH="+modules), bytes.NewReader(input), &stderr
		output, err := cmd.Output()
		if err == nil {
			err = json.Unmarshal(output, &screens)
		}
		if err != nil {
			t.Fatalf("render.js: %v\n%s", err, &stderr)
		}
		return screens
	}
}
