package interface_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/exporter"
	"github.com/celld-exporter/celld-exporter/internal/web"
	"github.com/celld-exporter/celld-exporter/internal/web/pages"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// startDaemon gives the daemon a node and a cluster that both refuse it, which brings out its every metric about itself.
func startDaemon(t *testing.T) *testenv.Server {
	kubeconfig := testenv.WriteFile(t, filepath.Join(t.TempDir(), "kubeconfig"), fmt.Sprintf(`
current-context: away
contexts: [{name: away, context: {cluster: away}}]
clusters: [{name: away, cluster: {server: "http://%s"}}]`, testenv.FreeAddress(t)))
	return testenv.StartExporter(t, "--target", testenv.FreeAddress(t), "--kubeconfig", kubeconfig, "--web.external-url", "https://celld.example")
}

func TestPromisedMetrics(t *testing.T) {
	t.Parallel()
	// The exporter package's own test keeps this file equal to what it exports for a fleet that has everything.
	fleets := testenv.ReadFile(t, filepath.Join(testenv.Root(t), "exporter/testdata/everything.prom"))
	daemon := startDaemon(t).Await(t, "/metrics", "celld_exporter_poll_failures_total{", "celld_exporter_kubernetes_watch_up{")
	lines := slices.Concat(describeMetrics(t, fleets), describeMetrics(t, daemon))
	for name := range exporter.Metrics() {
		if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, name+"{") }) {
			t.Errorf("%s is in the exporter's tables, and not in everything.prom", name)
		}
	}
	testenv.Promise(t, "metrics", lines)
}

func describeMetrics(t *testing.T, text string) (lines []string) {
	for name, family := range testenv.Families(t, text) {
		var labels []string
		for _, label := range family.Metric[0].Label {
			labels = append(labels, label.GetName())
		}
		slices.Sort(labels)
		if strings.HasPrefix(name, "celld_") {
			lines = append(lines, fmt.Sprintf("%s{%s} %s", name, strings.Join(labels, ","), strings.ToLower(family.GetType().String())))
		}
	}
	return lines
}

func TestPromisedRoutes(t *testing.T) {
	t.Parallel()
	var lines []string
	for pattern := range web.Routes(web.Options{Routes: pages.Routes(pages.Options{})}) {
		if pattern == "GET /docs/{page...}" {
			// Of the manual's pages, only those that alerts and dashboards link to are promised.
			lines = append(lines, "GET /docs/findings", "GET /docs/runbooks")
		} else {
			lines = append(lines, strings.TrimSuffix(pattern, "{$}"))
		}
	}
	daemon := startDaemon(t)
	noRoute, _ := testenv.Get(daemon.URL + "/no-such-route")
	for _, line := range lines {
		if body, err := testenv.Get(daemon.URL + strings.TrimPrefix(line, "GET ")); body == "" || body == noRoute {
			t.Errorf("the daemon does not serve %s: %v", line, err)
		}
	}
	testenv.Promise(t, "routes", lines)
}
