package monitoring

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/testenv"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestRulesPassPromtool(t *testing.T) {
	t.Parallel()
	mustRun(t, "promtool", append([]string{"check", "rules", "--lint-fatal"}, shipped(t, "alerts/*.yml")...)...)
	mustRun(t, "promtool", append([]string{"test", "rules"}, shipped(t, "alerts/tests/*.yml")...)...)
	mustRun(t, "promtool", "check", "config", "--syntax-only", shipped(t, "deploy/prometheus/prometheus.yml")[0])
}

// Prometheus 3 leaves out a sample at the very start of a range. Prometheus 2 does the same for a range that is 1ms shorter.
func TestRulesPassWithRangesAsPrometheus3ReadsThem(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, path := range shipped(t, "alerts/*.yml") {
		text := regexp.MustCompile(`\[\d+[mh]\]`).ReplaceAllStringFunc(testenv.ReadFile(t, path), func(window string) string {
			d, _ := time.ParseDuration(strings.Trim(window, "[]"))
			return fmt.Sprintf("[%dms]", d.Milliseconds()-1)
		})
		testenv.WriteFile(t, filepath.Join(dir, filepath.Base(path)), text)
	}
	args := []string{"test", "rules"}
	for _, path := range shipped(t, "alerts/tests/*.yml") {
		args = append(args, testenv.WriteFile(t, filepath.Join(dir, "tests", filepath.Base(path)), testenv.ReadFile(t, path)))
	}
	mustRun(t, "promtool", args...)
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
		if got, want := r.Annotations["runbook_url"], "docs/runbooks.md#"+anchor; got != want {
			t.Errorf("%s links to %q, want %q", r.Alert, got, want)
		}
		for _, part := range []string{"**Meaning.**", "**Check.**", "**Do.**", "**More nodes"} {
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

func TestLinksToFindingsHavePages(t *testing.T) {
	var codes []string
	for _, code := range recommend.Codes() { // CelldCriticalFinding links by its code label.
		codes = append(codes, string(code))
	}
	for _, link := range regexp.MustCompile(`findings\.md#(\w+)`).FindAllStringSubmatch(readShipped(t, "docs/runbooks.md"), -1) {
		codes = append(codes, link[1])
	}
	findings := sections(t, "docs/findings.md")
	for _, code := range codes {
		if findings[code] == "" {
			t.Errorf("docs/findings.md has no section %s", code)
		}
	}
}
