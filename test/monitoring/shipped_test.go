package monitoring

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// shipped returns the repository's files that match a pattern: at least one.
func shipped(t *testing.T, pattern string) []string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(testenv.Root(t), pattern))
	if len(paths) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	return paths
}

func readShipped(t *testing.T, path string) string {
	t.Helper()
	return testenv.ReadFile(t, shipped(t, path)[0])
}

// edit replaces text that must be there, so that a test cannot keep an address that it meant to change.
func edit(t *testing.T, text string, pairs ...string) string {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(text, pairs[i]) {
			t.Fatalf("no %q in:\n%s", pairs[i], text)
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

func parseYAML[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

type rule struct {
	Alert, Expr, For    string
	Labels, Annotations map[string]string
}

type ruleFile struct {
	Groups []struct {
		Name     string
		Interval string `yaml:",omitempty"`
		Rules    []rule
	}
}

func shippedRules(t *testing.T) []rule {
	t.Helper()
	var rules []rule
	for _, path := range shipped(t, "alerts/*.yml") {
		for _, group := range parseYAML[ruleFile](t, testenv.ReadFile(t, path)).Groups {
			if group.Interval != "" {
				t.Errorf("the group %s sets an interval, which is the user's to choose", group.Name)
			}
			rules = append(rules, group.Rules...)
		}
	}
	return rules
}

type dashboard struct {
	UID        string
	Templating struct {
		List []struct {
			Name, Type, Query string
			Current           struct{ Value string }
		}
	}
	Annotations struct {
		List []struct{ Name, Expr, TitleFormat, TextFormat string }
	}
	Panels []panel
}

type panel struct {
	Title, Type     string
	Targets         []target
	Transformations []struct {
		Options struct{ RenameByName map[string]string }
	}
}

type target struct {
	RefID, Expr, LegendFormat string
	Instant                   bool
}

func parseDashboard(t *testing.T, text string) (d dashboard) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &d); err != nil {
		t.Fatal(err)
	}
	return d
}

// dashboards are keyed by UID.
type dashboards map[string]dashboard

func (all dashboards) panel(t *testing.T, uid, title string) panel {
	t.Helper()
	i := slices.IndexFunc(all[uid].Panels, func(p panel) bool { return p.Title == title && p.Type != "row" })
	if i < 0 {
		t.Fatalf("%s has no panel %q", uid, title)
	}
	return all[uid].Panels[i]
}

func shippedDashboards(t *testing.T) dashboards {
	t.Helper()
	all := dashboards{}
	for _, path := range shipped(t, "dashboards/*.json") {
		d := parseDashboard(t, testenv.ReadFile(t, path))
		all[d.UID] = d
	}
	return all
}

// mustRun runs a tool that must succeed, and returns its output.
func mustRun(t *testing.T, tool string, args ...string) string {
	t.Helper()
	result := testenv.Run(t, testenv.Tool(t, tool), args...)
	if result.Code != 0 {
		t.Fatalf("%s %s:\n%s%s", tool, strings.Join(args, " "), result.Stdout, result.Stderr)
	}
	return result.Stdout
}
