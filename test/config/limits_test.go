package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func checkCapped(t *testing.T, path string) testenv.Result {
	return unhurried(func() testenv.Result {
		return testenv.Run(t, "sh", testenv.Capped(t, 384, "check", "--config.file", path)...)
	})
}

// aliasTower returns a few lines that stand for 10^levels values.
func aliasTower(levels int, format string) string {
	text := "a0: &a0 {x: y}\n"
	for i := 1; i <= levels; i++ {
		text += fmt.Sprintf("a%d: &a%d "+format+"\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	return text
}

func TestAFilePastALimitIsRefused(t *testing.T) {
	const (
		tooLarge    = "is larger than the limit of 2 MiB"
		tooExpanded = "with its aliases written out, it is larger than the limit of 4 MiB"
		tooDeep     = "nested deeper than the limit of 32 levels"
	)
	for name, test := range map[string]struct {
		text string
		size int64
		want string
	}{
		"a byte too large":         {size: 2<<20 + 1, want: tooLarge},
		"larger than memory":       {size: 4 << 30, want: tooLarge},
		"aliases of aliases":       {text: aliasTower(12, "[%s]"), want: tooExpanded},
		"merges of merges":         {text: aliasTower(12, "{<<: [%s]}"), want: tooExpanded},
		"aliases of long text":     {text: "[&a " + strings.Repeat("x", 1<<20) + strings.Repeat(", *a", 40_000) + "]", want: tooExpanded},
		"an alias of itself":       {text: "&a [*a]", want: tooDeep},
		"a level too deep":         {text: strings.Repeat("[", 33) + strings.Repeat("]", 33), want: tooDeep},
		"far too deep":             {text: strings.Repeat("[", 200_000), want: tooDeep},
		"a million keys":           {text: "{" + strings.Repeat("a,", 1_000_000) + "}", want: "too many values: the limit is 250000"},
		"too many items":           {text: "[" + strings.Repeat("a,", 50_001) + "]", want: "more items in a list than the limit of 50000"},
		"too many keys":            {text: "{" + strings.Repeat("a,", 249_999) + "}", want: "more keys side by side than the limit of 1000"},
		"the most fleets that fit": {text: "fleets: [" + strings.Repeat("~,", 50_000) + "]"},
		"many repeated keys":       {text: "[" + strings.Repeat("{"+strings.Repeat("a,", 1000)+"},", 240) + "]", want: "the key is already set"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path := testenv.WriteFile(t, filepath.Join(dir, "file.yml"), test.text)
			if err := os.Truncate(path, max(test.size, int64(len(test.text)))); err != nil {
				t.Fatal(err)
			}
			listing := testenv.WriteFile(t, filepath.Join(dir, "config.yml"), "fleets: [{name: chat, targetFiles: [file.yml]}]")
			for role, configuration := range map[string]string{"the configuration": path, "a target file": listing} {
				if got := checkCapped(t, configuration); got.Code != 2 || !strings.Contains(got.Stderr, test.want) || len(got.Stderr) > 8000 {
					t.Errorf("as %s: exit %d: %.500s", role, got.Code, got.Stderr)
				}
			}
		})
	}
}

func TestFiveThousandNodesAreWithinTheLimits(t *testing.T) {
	var text strings.Builder
	text.WriteString("defaults: &shared {resources: {maxResidentCells: 1000, memory: 8Gi}, autoscaling: {minReplicas: 3, maxReplicas: 20}}\nfleets:\n")
	for fleet := range 500 {
		fmt.Fprintf(&text, "  - name: fleet-%d\n    <<: *shared\n    targets:\n", fleet)
		for node := range 10 {
			fmt.Fprintf(&text, "      - http://celld-%d.fleet-%d.production.svc.cluster.test:8081/state\n", node, fleet)
		}
	}
	got := checkCapped(t, testenv.WriteFile(t, filepath.Join(t.TempDir(), "config.yml"), text.String()))
	if nodes := strings.Count(got.Stdout, "\n  node "); got.Code != 0 || nodes != 5000 {
		t.Errorf("exit %d with %d nodes: %.500s", got.Code, nodes, got.Stderr)
	}
}
