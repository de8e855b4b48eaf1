package monitoring

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/celld-exporter/celld-exporter/internal/sim"
	"github.com/celld-exporter/celld-exporter/internal/testenv"
)

var realTime = flag.Bool("real-time", false, "keep the shipped files' durations, so that a page takes minutes to come and go")

// scaled makes a minute last a second.
func scaled(d time.Duration) time.Duration {
	if *realTime {
		return d
	}
	return d / 60
}

// hurry scales the durations in a rule file, a configuration or a query, and changes nothing else.
func hurry(text string) string {
	return regexp.MustCompile(`(\[|:|(?:for|_wait|_interval): )\d+[smhd]\b`).ReplaceAllStringFunc(text, func(match string) string {
		digits := strings.IndexAny(match, "0123456789")
		d, _ := model.ParseDuration(match[digits:])
		return match[:digits] + model.Duration(scaled(time.Duration(d))).String()
	})
}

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
func startReplicas(t *testing.T, configFile string, args ...string) (replicas [2]*testenv.Server) {
	t.Helper()
	args = append(args, "--config.file="+configFile, "--state-poll-interval="+scaled(30*time.Second).String())
	for i := range replicas {
		replicas[i] = testenv.StartExporter(t, slices.Clone(args)...)
	}
	return replicas
}

// startPrometheus runs the shipped configuration and rules. The job celld-exporter
// scrapes both replicas, with the target labels of a pod. The job single scrapes the
// first again, which is also how the operator's copy of the series looks.
func startPrometheus(t *testing.T, replicas [2]*testenv.Server, alertmanager string) *testenv.Server {
	t.Helper()
	rules := t.TempDir()
	for _, path := range shipped(t, "alerts/*.yml") {
		text := testenv.ReadFile(t, path)
		// The exporter's own rules time the exporter, which keeps its own pace.
		if filepath.Base(path) != "celld-exporter.yml" {
			text = hurry(text)
		}
		testenv.WriteFile(t, filepath.Join(rules, filepath.Base(path)), text)
	}
	config := edit(t, hurry(readShipped(t, "deploy/prometheus/prometheus.yml")),
		"/etc/prometheus/alerts", rules,
		`"alertmanager:9093"`, alertmanager,
		`["celld-exporter:10810"]`, fmt.Sprintf("[%q, %q]\n        labels: {namespace: monitoring, pod: celld-exporter-0}", replicas[0].Address, replicas[1].Address))
	config += fmt.Sprintf("  - {job_name: single, honor_labels: true, static_configs: [{targets: [%q]}]}\n", replicas[0].Address)
	return testenv.StartPrometheus(t, config)
}

// notification is one request from Alertmanager.
type notification struct {
	// Path names the integration that sent it.
	Path   string
	Status string
	Alerts []struct{ Labels, Annotations map[string]string }
	// Payload is PagerDuty's, and Attachments are Slack's.
	Payload struct {
		Summary string
		Details struct{ Firing string } `json:"custom_details"`
	}
	Attachments []struct{ Title, Text string }
}

// inbox stands in for the services that Alertmanager notifies.
type inbox struct {
	mu       sync.Mutex
	received []notification
}

func (in *inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	n := notification{Path: r.URL.Path}
	if err := json.NewDecoder(r.Body).Decode(&n); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.received = append(in.received, n)
	_, _ = io.WriteString(w, "ok") // Slack's answer.
}

func (in *inbox) at(path string) []notification {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(in.received), func(n notification) bool { return n.Path != path })
}

// await returns the notifications at a path, once there are n.
func (in *inbox) await(t *testing.T, path string, n int) []notification {
	t.Helper()
	for deadline := time.Now().Add(max(2*time.Minute, scaled(20*time.Minute))); len(in.at(path)) < n; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s got %+v, want %d notifications", path, in.at(path), n)
		}
	}
	return in.at(path)
}

// startAlertmanager runs the shipped configuration, with its example receivers
// uncommented and pointed at /webhook, /pagerduty and /slack of an inbox.
func startAlertmanager(t *testing.T, repository string) (*testenv.Server, *inbox) {
	t.Helper()
	in, dir := &inbox{}, t.TempDir()
	services := httptest.NewServer(in)
	t.Cleanup(services.Close)
	config := edit(t, hurry(readShipped(t, "deploy/alertmanager/alertmanager.yml")),
		"\n    # ", "\n    ",
		"https://pager.example/hook", services.URL+"/webhook",
		"YOUR-KEY", "key\n        url: "+services.URL+"/pagerduty",
		"https://chat.example/hook", services.URL+"/slack")
	const define = `{{ define "celld.repository" }}`
	testenv.WriteFile(t, filepath.Join(dir, "celld.tmpl"), edit(t, readShipped(t, "deploy/alertmanager/celld.tmpl"), define, define+repository))
	command := append(alertmanagerCommand(t), "--cluster.listen-address=", "--storage.path="+dir,
		"--config.file="+testenv.WriteFile(t, filepath.Join(dir, "alertmanager.yml"), config))
	return testenv.StartServer(t, command[0], command[1:]...), in
}

// alertmanagerCommand allows for Debian's build, which reads its default templates
// from /usr/share. Where that package is only unpacked, the process gets a mount
// namespace of its own, in which /usr/share is the package's.
func alertmanagerCommand(t *testing.T) []string {
	t.Helper()
	program, err := filepath.EvalSymlinks(testenv.Tool(t, "alertmanager"))
	if err != nil {
		t.Fatal(err)
	}
	has := func(share string) bool {
		_, err := os.Stat(filepath.Join(share, "prometheus", "alertmanager", "default.tmpl"))
		return err == nil
	}
	unpacked := filepath.Join(filepath.Dir(program), "..", "share")
	if has("/usr/share") || !has(unpacked) {
		return []string{program}
	}
	private := []string{testenv.Tool(t, "unshare"), "--map-root-user", "--mount", "sh", "-c", `mount --bind "$0" /usr/share && exec "$@"`, unpacked}
	if output, err := exec.Command(private[0], append(private[1:], "true")...).CombinedOutput(); err != nil {
		stop := t.Skipf
		if os.Getenv("REQUIRE_TOOLS") == "1" {
			stop = t.Fatalf
		}
		stop("Alertmanager needs its templates: install the prometheus-alertmanager package, or allow user namespaces (%v: %s)", err, output)
	}
	return append(private, program)
}
