package config

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// everyKey gives each setting a value that no other has, so that two keys cannot be crossed unseen.
const everyKey = `fleets:
  - name: chat
    namespace: prod
    targets: ["10.0.0.1:8081"]
    dns: ["celld.internal:8081", _celld._tcp.internal]
    targetFiles: [nodes/*.json, /srv/nodes.yml]
    bearerTokenFile: token
    websockets: true
    resources: {maxResidentCells: 1000, memoryGi: 8, maxRSSMB: 6553, cpus: 2, idleEviction: false}
    autoscaling:
      enabled: false
      minReplicas: 3
      maxReplicas: 10
      targets:
        residentCellUtilization: 71
        memoryUtilization: 62
        p95LatencyMs: 250
        p95LatencyQuery: gateway_p95
        cpuPercent: 53
        peakUtilization: 84
        peakMemoryUtilization: 65
      scaleUp: {window: 1m, cooldown: 4m}
      scaleDown: {window: 11m, cooldown: 6m}
      strategy: planned
      leadTime: 1d
    owner: {resource: clusters.example.io/prod, path: spec.nodePools.hot.replicas}
    costPerNodeHour: 0.07
    mutedFindings: [single_node]
`

func mustLoad(t *testing.T, text string) *Config {
	t.Helper()
	c, err := load(Flags{ConfigFile: "/etc/celld/config.yml"}, text)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEveryKeyIsRead(t *testing.T) {
	entry := mustLoad(t, everyKey).Entries[0]
	want := Entry{
		ID:          fleet.ID{Namespace: "prod", Name: "chat"},
		Targets:     []Address{{"10.0.0.1", 8081}},
		DNS:         []Address{{"celld.internal", 8081}, {"_celld._tcp.internal", 0}},
		TargetFiles: []string{"/etc/celld/nodes/*.json", "/srv/nodes.yml"},
	}
	if diff := cmp.Diff(want, entry, cmpopts.IgnoreTypes(Layer{})); diff != "" {
		t.Error(diff)
	}
	settings := entry.Layer.Settings
	wantPolicy := recommend.Settings{
		MinReplicas: 3, MaxReplicas: 10, WebSockets: true, Strategy: recommend.Planned, LeadTime: 24 * time.Hour,
		Targets:       recommend.Targets{Cells: 71, Memory: 62, CPU: 53, Peak: 84, MemoryPeak: 65, Latency: 250 * time.Millisecond},
		ScaleUp:       recommend.Pace{Window: time.Minute, Cooldown: 4 * time.Minute},
		ScaleDown:     recommend.Pace{Window: 11 * time.Minute, Cooldown: 6 * time.Minute},
		MutedFindings: []recommend.Code{"single_node"},
	}
	if diff := cmp.Diff(wantPolicy, settings.Policy()); diff != "" {
		t.Error(diff)
	}
	wantLimits := poller.Limits{
		MaxResidentCells: poller.Known[uint64](1000), MemoryBytes: poller.Known[uint64](8 << 30), MaxRSSBytes: poller.Known[uint64](6553 << 20),
		MilliCPUs: poller.Known[uint64](2000), IdleEviction: poller.Known(false),
	}
	if settings.Limits() != wantLimits || !settings.BearerTokenFile.Is("/etc/celld/token") || !settings.Autoscaling.Targets.LatencyQuery.Is("gateway_p95") ||
		!settings.CostPerNodeHour.Is(0.07) || !settings.Owner.Is(fleet.Owner{Resource: "clusters.example.io/prod", Path: "spec.nodePools.hot.replicas"}) {
		t.Errorf("got %+v", settings)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(everyKey)
	if err != nil {
		t.Fatal(err)
	}
	want := new(inForce(mustLoad(t, everyKey))).shown()
	for name, text := range map[string]string{
		"byte-order mark":  "\ufeff" + everyKey,
		"CRLF":             strings.ReplaceAll(everyKey, "\n", "\r\n"),
		"UTF-16":           utf16,
		"document markers": "---\n" + everyKey + "---\n# the end\n",
		"quoted numbers":   regexp.MustCompile(`: ([\d.]+)([,\n])`).ReplaceAllString(everyKey, `: "$1"$2`),
		"percent signs":    regexp.MustCompile(`(Utilization|Percent): (\d+)`).ReplaceAllString(everyKey, "$1: $2%"),
		"empty defaults":   "defaults:\n" + everyKey,
		"other spellings": strings.NewReplacer("true", "Yes", "memoryGi: 8", "memory: 8 GiB", "cpus: 2", "cpus: 2000m", "250", "250ms",
			"1000", `"1,000"`, "minReplicas: 3", "minReplicas: 3.0", "[single_node]", "single_node", "1d", "24h").Replace(everyKey),
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, new(inForce(mustLoad(t, text))).shown()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestNamesStayAsTyped(t *testing.T) {
	for _, name := range []string{"007", "no", "1e3", "2026-03-02", "1.10", "café / 聊天 👩‍💻"} {
		if got := mustLoad(t, "fleets:\n  - name: "+name).Entries[0].ID.Name; got != name {
			t.Errorf("got %q, want %q", got, name)
		}
	}
}

func TestAnchorsAndMergeKeys(t *testing.T) {
	c := mustLoad(t, `fleets:
  - &chat
    name: chat
    autoscaling: &bounds {minReplicas: 3, maxReplicas: 10}
    websockets: true
  - name: feed
    autoscaling: {maxReplicas: 20, <<: *bounds}
    <<: *chat
`)
	feed := c.Entries[1]
	if got := feed.Layer.Settings.Policy(); feed.ID.Name != "feed" || got.MinReplicas != 3 || got.MaxReplicas != 20 || !got.WebSockets {
		t.Errorf("got %s: %+v", feed.ID, got)
	}
}

// A schedule in an anchor makes nearly all of a file aliases, which the decoder would refuse.
func TestManyFleetsShareOneLongAnchor(t *testing.T) {
	text := "fleets:\n- {name: first, calendar: &week [" + strings.Repeat("{days: Mon, from: '8:00', until: '9:00', nodes: 3},", 200) + "]}\n"
	for i := range 150 {
		text += fmt.Sprintf("- {name: f%d, calendar: *week}\n", i)
	}
	if c := mustLoad(t, text); len(c.Entries[150].Layer.Settings.Calendar) != 200 {
		t.Errorf("got %d entries", len(c.Entries[150].Layer.Settings.Calendar))
	}
}

func TestAnEntryCanUndoItsDefaults(t *testing.T) {
	got := inForce(mustLoad(t, `
defaults: {websockets: true, mutedFindings: [hot_node], autoscaling: {maxReplicas: 9, targets: {cpuPercent: 70, p95LatencyMs: 250}}}
fleets: [{name: chat, websockets: false, mutedFindings: [], autoscaling: {maxReplicas: null, targets: {cpuPercent: off, p95LatencyMs: false}}}]`)).Policy()
	if got.WebSockets || len(got.MutedFindings) > 0 || got.Targets.CPU != 0 || got.Targets.Latency != 0 || got.MaxReplicas != 9 {
		t.Errorf("got %+v", got)
	}
}

// eachFixture compares the refusal of each file in a folder with the .txt file beside it.
func eachFixture(t *testing.T, dir string, read func(path string) error) {
	t.Chdir(dir)
	paths, _ := filepath.Glob("*.[jy]*")
	if len(paths) == 0 {
		t.Fatal("no fixtures")
	}
	for _, path := range paths {
		t.Run(path, func(t *testing.T) {
			err := read(path)
			if err == nil || strings.Contains(err.Error(), "hunter2") {
				t.Fatalf("want a refusal that keeps secrets, got %v", err)
			}
			testenv.Golden(t, strings.TrimSuffix(path, filepath.Ext(path))+".txt", err.Error()+"\n")
		})
	}
}

func TestBadConfigurations(t *testing.T) {
	eachFixture(t, "testdata/bad", func(path string) error {
		_, err := Load(Flags{ConfigFile: path})
		return err
	})
}

func TestBadTargetFiles(t *testing.T) {
	eachFixture(t, "testdata/bad-targets", func(path string) error {
		_, err := ParseTargetFile(path, testenv.ReadFile(t, path))
		return err
	})
}

func TestTargetFilesAsToolsWriteThem(t *testing.T) {
	for name, text := range map[string]string{
		"JSON":             `[{"targets": ["a:1"], "labels": {"zone": "x"}}, {"targets": []}, {"targets": ["b:2"], "labels": null}]`,
		"JSON with tabs":   "\ufeff[\r\n\t{\r\n\t\t\"targets\":\t[\"a:1\",\"b:2\"]\r\n\t}\r\n]\r\n",
		"JSON escapes":     `[{"targets":["http:\/\/a:1\/state","b:2"],"labels":{"team":"\ud83d\ude80 caf\u00e9"}}]`,
		"YAML":             "- targets:\n  - a:1\n  - b:2\n  labels: {__scheme__: http}\n",
		"one group, alone": `{"targets": ["a:1", "b:2"]}`,
	} {
		got, err := ParseTargetFile("targets", text)
		if diff := cmp.Diff([]Address{{"a", 1}, {"b", 2}}, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestManyFaultsAreCutShort(t *testing.T) {
	var text strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&text, "key%d: 1\n", i)
	}
	_, err := load(Flags{ConfigFile: "config.yml"}, text.String())
	if got := fmt.Sprint(err); strings.Count(got, "\n") != maxFaults || !strings.HasSuffix(got, "config.yml: stopped after 20 faults") {
		t.Errorf("got %s", got)
	}
}
