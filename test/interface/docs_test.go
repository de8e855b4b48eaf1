package interface_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// manual returns every page of docs/, joined.
func manual(t *testing.T) (text string) {
	pages, err := filepath.Glob(filepath.Join(testenv.Root(t), "docs", "*.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range pages {
		text += testenv.ReadFile(t, page)
	}
	return text
}

// shownInDocs returns a function that reports whether the docs show, as code, every name in a key or a path of keys.
func shownInDocs(t *testing.T) func(path string) bool {
	name, shown := regexp.MustCompile(`\w+`), map[string]bool{}
	for _, code := range regexp.MustCompile("`[^`\n]+`").FindAllString(manual(t), -1) {
		for _, word := range name.FindAllString(code, -1) {
			shown[word] = true
		}
	}
	return func(path string) bool {
		return !slices.ContainsFunc(name.FindAllString(path, -1), func(word string) bool { return !shown[word] })
	}
}

func recorded(t *testing.T, name string) []string {
	return strings.Split(strings.TrimSpace(testenv.ReadFile(t, filepath.Join(testenv.Root(t), "api", name+".txt"))), "\n")
}

func TestTheDocsNameEachPromisedCode(t *testing.T) {
	docs := manual(t)
	for _, line := range recorded(t, "codes") {
		kind, code, _ := strings.Cut(line, " ")
		if !strings.Contains(docs, "`"+code+"`") && !strings.Contains(docs, "\n## "+code+"\n") {
			t.Errorf("no page in docs/ names the %s `%s`", kind, code)
		}
	}
}

// TestPromisedMetrics keeps the record equal to what the daemon exports.
func TestTheDocsListExactlyThePromisedMetrics(t *testing.T) {
	page := testenv.ReadFile(t, filepath.Join(testenv.Root(t), "docs/metrics.md"))
	documented := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `(celld_\\w+)(?:\\{(.*?)\\})?` \\| (A histogram)?").FindAllStringSubmatch(page, -1) {
		kind := "gauge"
		if row[3] != "" {
			kind = "histogram"
		} else if strings.HasSuffix(row[1], "_total") {
			kind = "counter"
		}
		documented[row[1]] = row[2] + " " + kind
	}
	for _, line := range recorded(t, "metrics") {
		name, rest, _ := strings.Cut(line, "{")
		list, kind, _ := strings.Cut(rest, "} ")
		// The page gives the labels of a node or a fleet once, at its top.
		labels := slices.DeleteFunc(strings.Split(list, ","), func(label string) bool {
			return !strings.HasPrefix(name, "celld_exporter_") && slices.Contains([]string{"namespace", "workerapp", "pod"}, label)
		})
		if want := strings.Join(labels, ",") + " " + kind; documented[name] != want {
			t.Errorf("%s: the code has %q, and docs/metrics.md %q", name, want, documented[name])
		}
		delete(documented, name)
	}
	for name := range documented {
		t.Errorf("%s is in docs/metrics.md, and not in the code", name)
	}
}
