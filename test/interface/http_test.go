package interface_test

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/celld-exporter/celld-exporter/internal/testenv"
)

// startDaemon gives the daemon a node and a cluster that both refuse it, which brings out its every metric about itself.
func startDaemon(t *testing.T) *testenv.Server {
	kubeconfig := testenv.WriteFile(t, filepath.Join(t.TempDir(), "kubeconfig"), fmt.Sprintf(`
current-context: away
contexts: [{name: away, context: {cluster: away}}]
clusters: [{name: away, cluster: {server: "http://%s"}}]`, testenv.FreeAddress(t)))
	return testenv.StartExporter(t, "--target", testenv.FreeAddress(t), "--kubeconfig", kubeconfig)
}

// inSource returns what a pattern's group matches in the product's code under a folder.
func inSource(t *testing.T, dir, pattern string) (found []string) {
	t.Helper()
	search := regexp.MustCompile(pattern)
	err := filepath.WalkDir(filepath.Join(testenv.Root(t), dir), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			for _, match := range search.FindAllStringSubmatch(testenv.ReadFile(t, path), -1) {
				found = append(found, match[1])
			}
		}
		return err
	})
	if err != nil || len(found) == 0 {
		t.Fatalf("nothing in %s matches %s (%v)", dir, pattern, err)
	}
	return found
}

func TestPromisedMetrics(t *testing.T) {
	t.Parallel()
	// The exporter package's own test keeps this file equal to what it exports for a fleet that has everything.
	fleets := testenv.ReadFile(t, filepath.Join(testenv.Root(t), "exporter/testdata/everything.prom"))
	daemon := startDaemon(t).Await(t, "/metrics", "celld_exporter_poll_failures_total{", "celld_exporter_kubernetes_watch_up{")
	lines := slices.Concat(describeMetrics(t, fleets), describeMetrics(t, daemon))
	for _, dir := range []string{"exporter", "internal"} {
		for _, name := range inSource(t, dir, `"(celld_\w+)",\s+(?:Help: )?"`) {
			if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, name+"{") }) {
				t.Errorf("%s is in the code, and in neither scrape that this test reads", name)
			}
		}
	}
	testenv.Promise(t, "metrics", lines)
}

func describeMetrics(t *testing.T, text string) (lines []string) {
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	for name, family := range families {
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

// A ServeMux does not list its routes, so each path that the code spells is tried on the daemon.
func TestPromisedRoutes(t *testing.T) {
	t.Parallel()
	daemon := startDaemon(t)
	body := func(path string) string {
		response, err := http.Get(daemon.URL + path)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	var lines []string
	noRoute := body("/no-such-route")
	for _, path := range inSource(t, "internal/web", `"(?:GET )?(/[\w/.-]*)(?:\{\$\})?"`) {
		if body(path) != noRoute {
			lines = append(lines, "GET "+path)
		}
	}
	testenv.Promise(t, "routes", lines)
}
