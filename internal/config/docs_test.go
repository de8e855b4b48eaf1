package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"
	"github.com/google/go-cmp/cmp"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

const docsPage = "../../docs/configuration.md"

func TestDocsHaveARowForEveryKeyAndNoOther(t *testing.T) {
	var documented []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z][\\w.]*)` \\|").FindAllStringSubmatch(testenv.ReadFile(t, docsPage), -1) {
		documented = append(documented, row[1])
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(Keys())), slices.Sorted(slices.Values(documented))); diff != "" {
		t.Errorf("keys differ (-code +docs):\n%s", diff)
	}
}

func TestDocsNameEveryFlagAndLimit(t *testing.T) {
	wants := []string{
		fmt.Sprintf("| %d MiB |", MaxFileSize/mebibyte), fmt.Sprintf("| %d MiB |", maxExpandedSize/mebibyte), fmt.Sprintf("| %d levels |", maxDepth),
		"| " + humanize.Comma(maxMarks) + " |", "| " + humanize.Comma(maxKeys) + " |", "| " + humanize.Comma(maxItems) + " |",
	}
	for _, flag := range kong.Must(&Flags{}, kong.NoDefaultHelp()).Model.Flags {
		wants = append(wants, "| `--"+flag.Name)
	}
	page := testenv.ReadFile(t, docsPage)
	for _, want := range wants {
		if !strings.Contains(page, want) {
			t.Errorf("%s lacks %q", docsPage, want)
		}
	}
}

func TestTheExampleInTheDocsLoads(t *testing.T) {
	_, example, _ := strings.Cut(testenv.ReadFile(t, docsPage), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	if !mustLoad(t, example).ListsNodes() {
		t.Error("the example lists no nodes")
	}
}
