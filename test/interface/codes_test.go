package interface_test

import (
	"go/constant"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

const module = "github.com/celld-exporter/celld-exporter/"

// exported returns what a package exports, as the compiler sees it.
func exported(t *testing.T, dir string) (objects []types.Object) {
	t.Helper()
	pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", func(pkg string) (io.ReadCloser, error) {
		file, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-f", "{{.Export}}", pkg).Output()
		if err != nil {
			return nil, err
		}
		return os.Open(strings.TrimSpace(string(file)))
	}).Import(module + dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range pkg.Scope().Names() {
		if token.IsExported(name) {
			objects = append(objects, pkg.Scope().Lookup(name))
		}
	}
	return objects
}

func TestPromisedCodes(t *testing.T) {
	t.Parallel()
	kinds := map[string]string{
		"poller.Cause":            "cause",
		"recommend.Action":        "action",
		"recommend.BlockedReason": "blocked",
		"recommend.Doubt":         "doubt",
		"recommend.Reason":        "reason",
		"findings.Severity":       "severity",
		"recommend.Strategy":      "strategy",
		"replay.Policy":           "policy",
		"review.Decision":         "decision",
		"review.Outcome":          "outcome",
		"review.Verdict":          "verdict",
	}
	var lines []string
	for _, object := range slices.Concat(exported(t, "poller"), exported(t, "recommend"), exported(t, "internal/plan/replay"), exported(t, "internal/review")) {
		if code, ok := object.(*types.Const); ok {
			if kind := kinds[types.TypeString(code.Type(), (*types.Package).Name)]; kind != "" {
				lines = append(lines, kind+" "+constant.StringVal(code.Val()))
			}
		}
	}
	for _, code := range recommend.Codes() {
		lines = append(lines, "finding "+string(code))
	}
	testenv.Promise(t, "codes", lines)
}
