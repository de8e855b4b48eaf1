package monitoring

import (
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

const chart = "deploy/helm/celld-exporter"

// Helm reads no file outside a chart, so the chart holds copies.
func TestTheChartsCopiesAreFresh(t *testing.T) {
	contents := func(pattern string) map[string]string {
		files := map[string]string{}
		for _, path := range shipped(t, pattern) {
			files[filepath.Base(path)] = testenv.ReadFile(t, path)
		}
		return files
	}
	for _, pattern := range []string{"alerts/*.yml", "dashboards/*.json"} {
		if !cmp.Equal(contents(pattern), contents(chart+"/files/"+pattern)) {
			t.Errorf("the chart's copy of %s is stale; run 'make dashboards'", pattern)
		}
	}
}

type object struct {
	Kind     string
	Metadata struct{ Labels, Annotations map[string]string }
	Spec     ruleFile
	Data     map[string]string
}

func render(t *testing.T, template, values string) []object {
	t.Helper()
	file := testenv.WriteFile(t, filepath.Join(t.TempDir(), "values.yaml"), values)
	decoder := yaml.NewDecoder(strings.NewReader(mustRun(t, "helm", "template", "test", shipped(t, chart)[0], "--namespace=monitoring", "--values", file, "--show-only", template)))
	var objects []object
	for {
		var o object
		if err := decoder.Decode(&o); errors.Is(err, io.EOF) {
			return objects
		} else if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, o)
	}
}

func TestTheChartsRulesAreTheShippedOnesUnderItsJob(t *testing.T) {
	t.Parallel()
	o := render(t, "templates/prometheusrule.yaml", `{job: "ops/celld: #1", prometheusRule: {enabled: true, labels: {release: kps}}}`)[0]
	if o.Kind != "PrometheusRule" || o.Metadata.Labels["release"] != "kps" {
		t.Errorf("got a %s labelled %v", o.Kind, o.Metadata.Labels)
	}
	var got []rule
	for _, group := range o.Spec.Groups {
		got = append(got, group.Rules...)
	}
	want, rename := shippedRules(t), strings.NewReplacer(`job="celld-exporter"`, `job="ops/celld: #1"`).Replace
	for i, r := range want {
		want[i].Expr = rename(r.Expr)
		for name, text := range r.Annotations {
			r.Annotations[name] = rename(text)
		}
		// The Prometheus operator's routes drop an alert that has no namespace.
		if strings.HasPrefix(r.Alert, "CelldExporter") || r.Alert == "CelldMostFleetsDark" {
			r.Labels["namespace"] = "monitoring"
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-shipped +chart:\n%s", diff)
	}
}

func TestTheChartsRulesCarryItsLabelsAndLinks(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	rules, err := yaml.Marshal(render(t, "templates/prometheusrule.yaml", `
prometheusRule:
  enabled: true
  alertLabels: {team: platform, note: '"quoted" {{ text }}'}
  runbookUrl: https://wiki.example/celld?view=1
  grafanaUrl: https://grafana.example/ops/`)[0].Spec)
	if err != nil {
		t.Fatal(err)
	}
	testenv.WriteFile(t, filepath.Join(dir, "rules.yml"), string(rules))
	mustRun(t, "promtool", "test", "rules", testenv.WriteFile(t, filepath.Join(dir, "cases.yml"), testenv.ReadFile(t, "testdata/chart-cases.yml")))
}

func TestTheChartRefusesWhatWouldBreakTheRules(t *testing.T) {
	t.Parallel()
	for set, refusal := range map[string]string{
		`job=a"b`: "cannot hold a quote",
		"prometheusRule.alertLabels.cluster=east":   "set the chart's value cluster",
		"prometheusRule.alertLabels.severity=page":  "which the rules set",
		"prometheusRule.alertLabels.on-call=a":      "cannot name a label",
		"prometheusRule.grafanaUrl=grafana.example": "grafanaUrl",
		"externalUrl=https://me:secret@ops.example": "externalUrl",
		"ingress.enabled=true":                      "needs externalUrl or ingress.host",
		"serviceMonitor.interval=1m1s":              "at most 1m",
		"serviceMonitor.interval=60s":               "",
		"serviceMonitor.endpoint.interval=5m":       "as serviceMonitor.interval",
		"serviceMonitor.endpoint.honorLabels=false": "honorLabels is set by the chart",
	} {
		result := testenv.Run(t, testenv.Tool(t, "helm"), "template", "test", shipped(t, chart)[0], "--set", "prometheusRule.enabled=true,serviceMonitor.enabled=true,"+set)
		if (result.Code == 0) != (refusal == "") || !strings.Contains(result.Stderr, refusal) {
			t.Errorf("--set %s: exit code %d, want the refusal %q: %s", set, result.Code, refusal, result.Stderr)
		}
	}
}

func TestTheChartsDashboardsAreTheShippedOnesUnderItsJob(t *testing.T) {
	t.Parallel()
	want := shippedDashboards(t)
	for _, d := range want {
		for i, variable := range d.Templating.List {
			if variable.Name == "job" {
				d.Templating.List[i].Current.Value = `ops/"celld"`
			}
		}
	}
	got := dashboards{}
	for _, o := range render(t, "templates/dashboards.yaml", `{job: 'ops/"celld"', dashboards: {enabled: true, annotations: {grafana_folder: celld}}}`) {
		if o.Metadata.Labels["grafana_dashboard"] != "1" || o.Metadata.Annotations["grafana_folder"] != "celld" {
			t.Errorf("the sidecar would miss or misfile %v", o.Metadata)
		}
		for _, text := range o.Data {
			d := parseDashboard(t, text)
			got[d.UID] = d
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-shipped +chart:\n%s", diff)
	}
}
