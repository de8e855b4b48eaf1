package interface_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// The repository's lint settings are run on a module of empty packages, with the same folders.
func TestTheLintAllowsImportsOnlyFromEarlierRows(t *testing.T) {
	t.Parallel()
	imports := []struct {
		from, to string
		allowed  bool
	}{
		{"poller", "internal/input", true},
		{"recommend/internal/findings", "poller", true},
		{"internal/approve/manifest", "internal/discovery/kube", true},
		{"internal/plan/replay", "internal/plan", true},
		{"internal/web/pages", "internal/report/document", true},
		{"internal/daemon", "internal/approve", true},
		{"internal/app", "internal/web/api", true},
		{"cmd/celld-exporter", "internal/app", true},

		{"internal/words", "poller", false},
		{"internal/calendar", "recommend", false},
		{"recommend/internal/findings", "internal/approve", false},
		{"internal/fleet", "exporter", false},
		{"internal/history/fromprom", "internal/config", false},
		{"internal/approve", "internal/discovery/kube", false},
		{"internal/plan", "internal/plan/replay/trace", false},
		{"internal/review", "internal/report/document", false},
		{"internal/report", "internal/web/api", false},
		{"internal/daemon", "internal/demo", false},
		{"internal/web", "internal/app", false},
		{"internal/unplaced", "internal/fleet", false},
	}
	lint, dir := testenv.Tool(t, "golangci-lint"), t.TempDir()
	write := func(path, text string) { testenv.WriteFile(t, filepath.Join(dir, path), text) }
	write("go.mod", "module "+strings.TrimSuffix(module, "/")+"\n\ngo 1.26\n")
	write(".golangci.yml", testenv.ReadFile(t, filepath.Join(testenv.Root(t), ".golangci.yml")))
	for i, edge := range imports {
		write(edge.to+"/empty.go", "package p\n")
		write(fmt.Sprintf("%s/import%d.go", edge.from, i), fmt.Sprintf("package p\n\nimport _ %q\n", module+edge.to))
	}
	result := testenv.Run(t, "env", "-C", dir, "GOLANGCI_LINT_CACHE="+t.TempDir(), lint, "run", "--enable-only=depguard", "./...")
	for i, edge := range imports {
		if refused := strings.Contains(result.Stdout, fmt.Sprintf("/import%d.go:", i)); refused == edge.allowed {
			t.Errorf("%s imports %s: refused is %t\n%s%s", edge.from, edge.to, refused, result.Stdout, result.Stderr)
		}
	}
}
