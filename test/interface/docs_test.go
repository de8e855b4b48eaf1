package interface_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func TestTheDocsNameEachPromisedCode(t *testing.T) {
	root := testenv.Root(t)
	pages, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	if err != nil {
		t.Fatal(err)
	}
	var docs string
	for _, page := range pages {
		docs += testenv.ReadFile(t, page)
	}
	for line := range strings.Lines(testenv.ReadFile(t, filepath.Join(root, "api", "codes.txt"))) {
		kind, code, _ := strings.Cut(strings.TrimSpace(line), " ")
		if !strings.Contains(docs, "`"+code+"`") && !strings.Contains(docs, "\n## "+code+"\n") {
			t.Errorf("no page in docs/ names the %s `%s`", kind, code)
		}
	}
}
