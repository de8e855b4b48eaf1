package release_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// renderAsSubchart renders the chart under a parent that calls it celldExporter, and gives it the values.
func renderAsSubchart(t *testing.T, values string, args ...string) string {
	t.Helper()
	parent := t.TempDir()
	if err := os.CopyFS(filepath.Join(parent, "charts", "celld-exporter"), os.DirFS(inRepository(t, chartFolder))); err != nil {
		t.Fatal(err)
	}
	testenv.WriteFile(t, filepath.Join(parent, "Chart.yaml"), `{apiVersion: v2, name: parent, version: 1.0.0,
  dependencies: [{name: celld-exporter, version: "*", alias: celldExporter, condition: celldExporter.enabled}]}`)
	testenv.WriteFile(t, filepath.Join(parent, "values.yaml"), "{global: {region: eu}, celldExporter: {enabled: true, "+values+"}}")
	return run(t, "", testenv.Tool(t, "helm"), append([]string{"template", "ops", parent}, args...)...)
}

func TestAsASubchartItMakesEveryObjectUnderAValidName(t *testing.T) {
	t.Parallel()
	objects := renderAsSubchart(t, "prometheusRule: {enabled: true}, serviceMonitor: {enabled: true}, dashboards: {enabled: true}")
	for _, want := range []string{"kind: Deployment", "kind: ServiceMonitor", "alert: CelldShedding", "celld-fleet.json"} {
		if !strings.Contains(objects, want) {
			t.Errorf("there is no %s", want)
		}
	}
	if bad := regexp.MustCompile(`(?m)^  name: .*[A-Z_].*`).FindAllString(objects, -1); bad != nil {
		t.Errorf("no object can have these names: %q", bad)
	}
}

func TestOnOpenShiftTheClusterChoosesTheUser(t *testing.T) {
	t.Parallel()
	const openshift, fixed = "--api-versions=security.openshift.io/v1", "fsGroup: 65532 runAsGroup: 65532 runAsUser: 65532"
	for _, c := range []struct{ values, flag, want string }{
		{"", "--api-versions=v1", fixed},
		{"", openshift, ""},
		{"openshift: true", "--api-versions=v1", ""},
		{"openshift: false", openshift, fixed},
		{"podSecurityContext: {fsGroup: 1000650000}", openshift, "fsGroup: 1000650000"},
	} {
		objects := renderAsSubchart(t, c.values, c.flag)
		got := strings.Join(regexp.MustCompile(`(fsGroup|runAsGroup|runAsUser):.*`).FindAllString(objects, -1), " ")
		if got != c.want || !strings.Contains(objects, "runAsNonRoot: true") {
			t.Errorf("with {%s} and %s: got %q, want %q and runAsNonRoot", c.values, c.flag, got, c.want)
		}
	}
}
