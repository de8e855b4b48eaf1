// Package tutorial follows docs/tutorial.md as a new user would, with simulated nodes on loopback.
package tutorial

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// reader runs the page's blocks of commands, in order, with the test's addresses in place of the page's.
type reader struct {
	t         *testing.T
	blocks    []string
	addresses *strings.Replacer
	// read is all that the commands have printed so far.
	read string
}

func (r *reader) next() string {
	r.t.Helper()
	block := r.addresses.Replace(r.blocks[0])
	if r.blocks = r.blocks[1:]; strings.Contains(block, "10.0.0.") {
		r.t.Fatalf("the test has no stand-in for an address in:\n%s", block)
	}
	for _, command := range regexp.MustCompile(`(?m)^celld-exporter .*`).FindAllString(block, -1) {
		for _, flag := range regexp.MustCompile(`--[\w.-]+`).FindAllString(command, -1) {
			if flag != "--target" && flag != "--server" && !strings.Contains(r.read, flag) {
				r.t.Errorf("the page gives %s before the exporter has asked for it", flag)
			}
		}
	}
	return "cd \"$CHECKOUT\"\n" + block
}

// run repeats the next block until it succeeds, and prints every one of wants.
func (r *reader) run(wants ...string) {
	r.t.Helper()
	block := r.next()
	testenv.Eventually(r.t, func() error {
		result := testenv.Run(r.t, "bash", "-euo", "pipefail", "-c", block)
		for _, want := range append(wants, "") {
			if result.Code != 0 || !strings.Contains(result.Stdout, want) {
				return fmt.Errorf("%swant %q, got %+v", block, want, result)
			}
		}
		r.t.Logf("$ %s%s", block, result.Stdout)
		r.read += result.Stdout
		return nil
	})
}

// start runs the next block, whose last line is a server.
func (r *reader) start(address string) *testenv.Server {
	r.t.Helper()
	block := regexp.MustCompile(`.*\n$`).ReplaceAllString(r.next(), "exec $0")
	server := &testenv.Server{Process: testenv.Start(r.t, "bash", "-euc", block), Address: address, URL: "http://" + address}
	testenv.Eventually(r.t, func() error {
		if server.Exited() {
			r.t.Fatalf("it ended before it was ready:\n%s", block)
		}
		_, err := testenv.Get(server.URL + "/-/ready")
		return err
	})
	return server
}

// checkout moves to a copy of the files that the page uses, in which nothing waits for minutes.
func checkout(t *testing.T) {
	root, dir := testenv.Root(t), t.TempDir()
	path := []string{filepath.Dir(testenv.Binary(t)), filepath.Dir(testenv.Tool(t, "prometheus")), os.Getenv("PATH")}
	t.Setenv("PATH", strings.Join(path, string(os.PathListSeparator)))
	t.Setenv("CELLD_EXPORTER_STATE_POLL_INTERVAL", "500ms")
	for _, folder := range []string{"alerts", "deploy"} {
		if err := os.CopyFS(filepath.Join(dir, folder), os.DirFS(filepath.Join(root, folder))); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(dir)
	t.Setenv("CHECKOUT", dir)
}

func rewrite(t *testing.T, file string, pairs ...string) {
	testenv.WriteFile(t, file, strings.NewReplacer(pairs...).Replace(testenv.ReadFile(t, file)))
}

func TestTheTutorial(t *testing.T) {
	page := testenv.ReadFile(t, filepath.Join(testenv.Root(t), "docs", "tutorial.md"))
	testenv.Tool(t, "alertmanager")
	checkout(t)
	fleet := sim.New(sim.Config{
		Nodes: 2, Celld: sim.Celld{Memory: 2 * sim.GiB, KeepIdle: true},
		App: sim.App{Demand: sim.Flat(40), CellMemory: 16 * sim.MiB},
	})
	nodes := sim.Serve(fleet, fleet.Now)
	t.Cleanup(nodes.Close)
	targets, err := nodes.Targets()
	if err != nil {
		t.Fatal(err)
	}
	demand := func(cells float64) {
		fleet.ChangeApp(func(app *sim.App) { app.Demand = sim.Flat(cells) })
		fleet.Advance(15 * time.Second)
	}
	exporterAt, prometheusAt, alertmanagerAt := testenv.FreeAddress(t), testenv.FreeAddress(t), testenv.FreeAddress(t)
	t.Setenv("CELLD_EXPORTER_WEB_LISTEN_ADDRESS", exporterAt)
	port := func(address string) string { return address[strings.LastIndex(address, ":"):] }
	r := &reader{t: t, addresses: strings.NewReplacer(
		"10.0.0.1:8081", targets[0].Address, "10.0.0.2:8081", targets[1].Address,
		"127.0.0.1:10810", exporterAt, "127.0.0.1:9090", prometheusAt, "127.0.0.1:9093", alertmanagerAt,
		"go install ./cmd/celld-exporter\n", "", // test/release covers that, in a fresh clone.
	)}
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(page, -1) {
		r.blocks = append(r.blocks, block[1])
	}
	rewrite(t, "deploy/prometheus/prometheus.yml", "_interval: 15s", "_interval: 500ms", ":10810", port(exporterAt), ":9093", port(alertmanagerAt))
	rewrite(t, "alerts/celld-fleets.yml", "for: 1m", "for: 0s", "[1m]) or", "[1s]) or", "[2m] offset 1m", "[2m]")

	r.run("Keep 1 node", "idle_eviction_unknown", "limits_unknown", "CELLD_IDLE_EVICT_S=300")
	fleet.ChangeCelld(func(celld *sim.Celld) { celld.KeepIdle = false })
	fleet.Recreate()
	fleet.Advance(30 * time.Minute)
	exporter := r.start(exporterAt)
	exporter.Await(t, "/", "Keep 1 node")
	r.run(`workerapp="default"} 20`)
	r.start(prometheusAt)
	alertmanager := r.start(alertmanagerAt)

	demand(230)
	alertmanager.Await(t, "/api/v2/alerts?receiver=page", `"workerapp":"default"`)
	r.run("Add 1 node now: 1 → 2", "CELLD_READY_FLEET_GATE_MS=0")
	demand(100)
	if code := exporter.Stop(os.Interrupt); code != 0 {
		t.Errorf("Ctrl-C gave the exit code %d", code)
	}
	r.start(exporterAt).Await(t, "/api/v1/recommendations", `"current":2`, `"action":"hold"`)
	r.run("1 → 2", "live advice")
	if len(r.blocks) > 0 {
		t.Errorf("nothing runs %q", r.blocks)
	}
}
