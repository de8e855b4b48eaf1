package config

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/google/go-cmp/cmp"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// loadArgs loads a command line as the program does.
func loadArgs(t *testing.T, args ...string) (*Config, error) {
	t.Helper()
	var flags Flags
	if _, err := kong.Must(&flags, kong.DefaultEnvars("CELLD_EXPORTER")).Parse(args); err != nil {
		return nil, err
	}
	return Load(flags)
}

func mustLoadArgs(t *testing.T, args ...string) *Config {
	t.Helper()
	c, err := loadArgs(t, args...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// fileFlag writes a configuration file, and returns the flag that names it.
func fileFlag(t *testing.T, text string) string {
	t.Helper()
	return "--config.file=" + testenv.WriteFile(t, filepath.Join(t.TempDir(), "config.yml"), text)
}

// inForce returns the settings of the first entry, or the defaults where there is none.
func inForce(c *Config) Settings {
	layers := c.defaults
	if len(c.Entries) > 0 {
		layers = c.Layers(c.Entries[0])
	}
	settings, _ := layers.Merge()
	return settings
}

// threeWays is one value given by a flag, by its variable and by a file.
type threeWays struct{ flag, variable, value, file string }

func (w threeWays) each(t *testing.T, check func(*testing.T, *Config, error)) {
	t.Run(w.flag+"="+w.value, func(t *testing.T) {
		t.Run("flag", func(t *testing.T) {
			c, err := loadArgs(t, w.flag+"="+w.value)
			check(t, c, err)
		})
		t.Run("variable", func(t *testing.T) {
			t.Setenv("CELLD_EXPORTER_"+w.variable, w.value)
			c, err := loadArgs(t)
			check(t, c, err)
		})
		t.Run("file", func(t *testing.T) {
			c, err := loadArgs(t, fileFlag(t, "fleets: [{name: chat, "+w.file+"}]"))
			check(t, c, err)
		})
	})
}

func TestFlagVariableAndFileGetTheSameRefusal(t *testing.T) {
	for want, ways := range map[string]threeWays{
		`"-5" is not between 0 and 1000000000`:                            {"--max-resident-cells", "MAX_RESIDENT_CELLS", "-5", "resources: {maxResidentCells: -5}"},
		`"8" has no unit; write a size such as 8Gi or 1536Mi`:             {"--memory", "MEMORY", "8", "resources: {memory: 8}"},
		`"lots" is not a number, such as 12 or 0.5`:                       {"--max-rss-mb", "MAX_RSS_MB", "lots", "resources: {maxRSSMB: lots}"},
		`"600" is neither true nor false`:                                 {"--idle-eviction", "IDLE_EVICTION", "600", "resources: {idleEviction: 600}"},
		`"0.7" looks like a fraction, but this is a percentage; write 70`: {"--autoscale", "AUTOSCALE", "2:10:0.7", "autoscaling: {targets: {memoryUtilization: 0.7}}"},
		`12 is above maxReplicas 10`:                                      {"--autoscale", "AUTOSCALE", "12:10:70", "autoscaling: {minReplicas: 12, maxReplicas: 10}"},
		`"fast" is not one of standing, reactive, planned, scheduled`:     {"--strategy", "STRATEGY", "fast", "autoscaling: {strategy: fast}"},
		`"node:0" has no port from 1 to 65535`:                            {"--target", "TARGET", "node:0", `targets: ["node:0"]`},
		`"a\tb" has a character that is not printable`:                    {"--fleet", "FLEET", "a\tb", `namespace: "a\tb"`},
	} {
		ways.each(t, func(t *testing.T, _ *Config, err error) {
			if err == nil || strings.Count(err.Error(), ": "+want) != 1 {
				t.Errorf("got %v, want one %q", err, want)
			}
		})
	}
}

func TestFlagVariableAndFileGetTheSameValue(t *testing.T) {
	for ways, want := range map[threeWays]Settings{
		{"--max-resident-cells", "MAX_RESIDENT_CELLS", "010", "resources: {maxResidentCells: 010}"}: FromLimits(poller.Limits{MaxResidentCells: poller.Known[uint64](10)}),
		{"--memory", "MEMORY", "1536Mi", "resources: {memoryGi: 1.5}"}:                              FromLimits(poller.Limits{MemoryBytes: poller.Known[uint64](1536 << 20)}),
		{"--max-rss-mb", "MAX_RSS_MB", "0", "resources: {maxRSSMB: 0}"}:                             FromLimits(poller.Limits{MaxRSSBytes: poller.Known[uint64](0)}),
		{"--idle-eviction", "IDLE_EVICTION", "off", "resources: {idleEviction: off}"}:               FromLimits(poller.Limits{IdleEviction: poller.Known(false)}),
		{"--autoscale", "AUTOSCALE", "3::", "autoscaling: {minReplicas: 3}"}:                        FromPolicy(recommend.Settings{MinReplicas: 3}),
	} {
		ways.each(t, func(t *testing.T, c *Config, err error) {
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want.shown(), new(inForce(c)).shown()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestIdleEvictionIsUnknownUnlessSet(t *testing.T) {
	for flag, want := range map[string]poller.Optional[bool]{
		"--fleet=chat":       {},
		"--idle-eviction":    poller.Known(true),
		"--no-idle-eviction": poller.Known(false),
	} {
		if got := inForce(mustLoadArgs(t, flag)).Limits().IdleEviction; got != want {
			t.Errorf("%s: got %v, want %v", flag, got, want)
		}
	}
	t.Setenv("CELLD_EXPORTER_IDLE_EVICTION", "true")
	if !inForce(mustLoadArgs(t, "--no-idle-eviction")).Limits().IdleEviction.Is(false) {
		t.Error("the variable beat the flag")
	}
}

func TestVariablesNameTheFileAndListTargets(t *testing.T) {
	t.Setenv("CELLD_EXPORTER_CONFIG_FILE", strings.TrimPrefix(fileFlag(t, "defaults: {websockets: true}"), "--config.file="))
	t.Setenv("CELLD_EXPORTER_TARGET", "a:1, b:2")
	c := mustLoadArgs(t)
	if diff := cmp.Diff([]Address{{"a", 1}, {"b", 2}}, c.Entries[0].Targets); diff != "" || !inForce(c).WebSockets.Is(true) {
		t.Errorf("got %+v\n%s", inForce(c), diff)
	}
}

func TestPollTimeoutIsCutToTheInterval(t *testing.T) {
	for args, want := range map[string][2]time.Duration{
		"":                            {15 * time.Second, 5 * time.Second},
		"--state-poll-interval=250ms": {250 * time.Millisecond, 250 * time.Millisecond},
		"--state-poll-timeout=1m":     {15 * time.Second, 15 * time.Second},
		"--state-poll-interval=1d --state-poll-timeout=7.5s": {24 * time.Hour, 7500 * time.Millisecond},
	} {
		c := mustLoadArgs(t, strings.Fields(args)...)
		if got := [2]time.Duration{c.PollInterval, c.PollTimeout}; got != want {
			t.Errorf("%q: got %v, want %v", args, got, want)
		}
	}
	t.Setenv("CELLD_EXPORTER_STATE_POLL_INTERVAL", "0s")
	if _, err := loadArgs(t); err == nil || !strings.Contains(err.Error(), `"0s" is not a positive duration`) {
		t.Errorf("an interval of 0s: got %v", err)
	}
}

func TestSizingFlagsBeatDefaultsAndLoseToAnEntry(t *testing.T) {
	got := inForce(mustLoadArgs(t, "--autoscale=4:20:60", fileFlag(t, `
defaults: {websockets: true, autoscaling: {minReplicas: 3, maxReplicas: 30}}
fleets: [{name: chat, autoscaling: {maxReplicas: 10}}]`))).Policy()
	if got.MinReplicas != 4 || got.MaxReplicas != 10 || got.Targets.Cells != 60 || got.Targets.Memory != 60 || !got.WebSockets {
		t.Errorf("got %+v", got)
	}
}

func TestTargetFlagJoinsTheEntryOfThatName(t *testing.T) {
	file := fileFlag(t, `fleets: [{name: chat, namespace: prod, targets: ["a:1"]}, {name: feed, namespace: prod}, {name: feed, namespace: test}]`)
	if c := mustLoadArgs(t, file, "--fleet=chat", "--target=b:2"); len(c.Entries) != 3 || len(c.Entries[0].Targets) != 2 {
		t.Errorf("--fleet=chat: got %+v", c.Entries)
	}
	if c := mustLoadArgs(t, file, "--target=b:2"); len(c.Entries) != 4 || c.Entries[3].ID != (fleet.ID{Name: "default"}) {
		t.Errorf("no --fleet: got %+v", c.Entries)
	}
	if _, err := loadArgs(t, file, "--fleet=feed", "--target=b:2"); err == nil || !strings.Contains(err.Error(), "could be prod/feed or test/feed") {
		t.Errorf("--fleet=feed: got %v", err)
	}
}
