package exporter_test

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func TestTheDocsListExactlyTheMetricsOfTheCode(t *testing.T) {
	t.Parallel()
	page := testenv.ReadFile(t, filepath.Join(testenv.Root(t), "docs/metrics.md"))
	documented := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `(celld_\\w+)(?:\\{(.*?)\\})?` \\| (A histogram)?").FindAllStringSubmatch(page, -1) {
		kind := "gauge"
		if row[3] != "" {
			kind = "histogram"
		} else if strings.HasSuffix(row[1], "_total") {
			kind = "counter"
		}
		documented[row[1]] = kind + " " + row[2]
	}

	// A metric that needs a cluster is in no scrape here, so it is known by its name alone.
	inCode := map[string]string{}
	for _, name := range testenv.InSource(t, `"(celld_exporter_\w+)"`, "cmd", "internal") {
		inCode[name] = ""
	}
	for _, text := range []string{testenv.ReadFile(t, everyFleetMetric(t)), watchingAFleet(t).Await(t, "/metrics")} {
		maps.Copy(inCode, shapes(t, text))
	}
	for name, shape := range inCode {
		if got, ok := documented[name]; !ok || shape != "" && got != shape {
			t.Errorf("%s: the code has %q, and docs/metrics.md %q", name, shape, got)
		}
		delete(documented, name)
	}
	for name := range documented {
		t.Errorf("%s is in docs/metrics.md, and not in the code", name)
	}
	for _, cause := range testenv.InSource(t, `Cause = "(\w+)"`, "poller") {
		if !strings.Contains(page, "| `"+cause+"` |") {
			t.Errorf("the cause %s is not in docs/metrics.md", cause)
		}
	}
}

// shapes gives each metric's type, and its labels apart from those of a node or a fleet.
func shapes(t *testing.T, text string) map[string]string {
	shapes := map[string]string{}
	for name, family := range testenv.Families(t, text) {
		var labels []string
		for _, label := range family.Metric[0].Label {
			if strings.HasPrefix(name, "celld_exporter_") || !slices.Contains([]string{"namespace", "workerapp", "pod"}, label.GetName()) {
				labels = append(labels, label.GetName())
			}
		}
		if strings.HasPrefix(name, "celld_") {
			shapes[name] = strings.ToLower(family.GetType().String()) + " " + strings.Join(labels, ",")
		}
	}
	return shapes
}

func TestTheDocsNameEveryKeyOfTheAPI(t *testing.T) {
	t.Parallel()
	page, exporter := testenv.ReadFile(t, filepath.Join(testenv.Root(t), "docs/api.md")), watchingAFleet(t)
	for _, path := range []string{"/api/v1/recommendations", "/api/v1/fleets"} {
		body := exporter.Await(t, path, `"fleet":"chat`)
		if !json.Valid([]byte(body)) {
			t.Fatalf("%s is not JSON: %s", path, body)
		}
		for _, key := range regexp.MustCompile(`[{,]"(\w+)":`).FindAllStringSubmatch(body, -1) {
			if !strings.Contains(page, "`"+key[1]+"`") {
				t.Errorf("%s has the key %s, which docs/api.md does not name", path, key[1])
			}
		}
	}
}
