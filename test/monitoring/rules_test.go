package monitoring

import (
	"slices"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/internal/input"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func TestRulesPassPromtool(t *testing.T) {
	t.Parallel()
	mustRun(t, "promtool", append([]string{"check", "rules", "--lint-fatal"}, shipped(t, "alerts/*.yml")...)...)
	mustRun(t, "promtool", append([]string{"test", "rules"}, shipped(t, "alerts/tests/*.yml")...)...)
	mustRun(t, "promtool", "check", "config", "--syntax-only", shipped(t, "deploy/prometheus/prometheus.yml")[0])
}

func TestEachAlertHasACaseThatFiresAndOneThatDoesNot(t *testing.T) {
	type suite struct {
		Tests []struct {
			Cases []struct {
				Alertname string
				Alerts    []struct{} `yaml:"exp_alerts"`
			} `yaml:"alert_rule_test"`
		}
	}
	fires, quiet := map[string]bool{}, map[string]bool{}
	for _, path := range shipped(t, "alerts/tests/*.yml") {
		for _, test := range parseYAML[suite](t, testenv.ReadFile(t, path)).Tests {
			for _, c := range test.Cases {
				fires[c.Alertname] = fires[c.Alertname] || len(c.Alerts) > 0
				quiet[c.Alertname] = quiet[c.Alertname] || len(c.Alerts) == 0
			}
		}
	}
	for _, r := range shippedRules(t) {
		if !fires[r.Alert] || !quiet[r.Alert] {
			t.Errorf("%s: tested firing is %t, and tested quiet is %t", r.Alert, fires[r.Alert], quiet[r.Alert])
		}
	}
}

// sections returns the text under each second-level heading of a page, by its anchor.
func sections(t *testing.T, page string) map[string]string {
	found := map[string]string{}
	for _, section := range strings.Split(readShipped(t, page), "\n## ")[1:] {
		heading, text, _ := strings.Cut(section, "\n")
		found[strings.ToLower(heading)] = text
	}
	return found
}

func TestEachAlertIsDescribedAndHasARunbook(t *testing.T) {
	runbooks, overview := sections(t, "docs/runbooks.md"), readShipped(t, "docs/alerts.md")
	for _, r := range shippedRules(t) {
		severity, anchor := r.Labels["severity"], strings.ToLower(r.Alert)
		if !slices.Contains([]string{"critical", "warning"}, severity) || r.Annotations["summary"] == "" || r.Annotations["description"] == "" {
			t.Errorf("%s lacks a severity, a summary or a description", r.Alert)
		}
		// A dead exporter cannot serve its own runbook.
		if link := r.Annotations["runbook_url"]; strings.Contains(link, "/docs/runbooks#"+anchor+"{{") == (r.Alert == "CelldExporterAbsent") {
			t.Errorf("%s links to %q", r.Alert, link)
		}
		for _, part := range []string{"**Meaning.**", "**Do.**"} {
			if !strings.Contains(runbooks[anchor], part) {
				t.Errorf("docs/runbooks.md has no section %s with a part %s", r.Alert, part)
			}
		}
		delete(runbooks, anchor)
		if row := "| [" + r.Alert + "](runbooks.md#" + anchor + ") | " + severity + " | " + r.For + " |"; !strings.Contains(overview, row) {
			t.Errorf("docs/alerts.md lacks the row %s", row)
		}
	}
	for anchor := range runbooks {
		t.Errorf("docs/runbooks.md has a section %s, and there is no such alert", anchor)
	}
}

// The rules drop the labels of a scrape, so a fleet's own label of such a name would never reach its alerts.
func TestNoFleetMayChooseALabelThatTheRulesDrop(t *testing.T) {
	for _, r := range shippedRules(t) {
		for _, label := range matches(`(\w+)`, strings.Join(matches(`without \((.*?)\)`, r.Expr), " ")) {
			if input.CheckLabelName(label) == nil {
				t.Errorf("%s drops the label %s, which a fleet may choose", r.Alert, label)
			}
		}
	}
}

func TestNoRuleMixesClusters(t *testing.T) {
	for _, r := range shippedRules(t) {
		for _, labels := range matches(`\b(?:by|on) \(([^)]+)\)`, r.Expr) {
			if !strings.HasPrefix(labels, "cluster") {
				t.Errorf("%s matches by (%s)", r.Alert, labels)
			}
		}
		for query := range lookups(t, r) {
			if strings.Count(query, "cluster=") != strings.Count(query, "job=") {
				t.Errorf("%s's text asks for %s", r.Alert, query)
			}
		}
	}
}
