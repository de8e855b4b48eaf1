// Package history_test runs the built binary on history from older releases and from Prometheus, and under a crowd of readers.
package history_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

const day = 24 * time.Hour

func run(tb testing.TB, args ...string) testenv.Result {
	tb.Helper()
	return testenv.Run(tb, testenv.Binary(tb), args...)
}

func reviewOf(t *testing.T, args ...string) (r review.Review) {
	t.Helper()
	result := run(t, slices.Concat([]string{"review", "--output=json"}, args)...)
	if err := json.Unmarshal([]byte(result.Stdout), &r); err != nil || result.Code != 0 {
		t.Fatalf("review exited %d: %s%s", result.Code, result.Stdout, result.Stderr)
	}
	return r
}

// missing returns the parts of a JSON value that another lacks or has changed.
func missing(t *testing.T, want, got string) string {
	t.Helper()
	var before, after any
	for text, value := range map[*string]*any{&want: &before, &got: &after} {
		if err := json.Unmarshal([]byte(*text), value); err != nil {
			t.Fatal(err)
		}
	}
	addedKeys := cmp.FilterPath(func(path cmp.Path) bool {
		was, _ := path.Last().Values()
		_, inObject := path.Last().(cmp.MapIndex)
		return inObject && !was.IsValid()
	}, cmp.Ignore())
	return cmp.Diff(before, after, addedKeys)
}

// The binaries of 68fb402 and 7a68bb2 wrote the folders testdata/format-1 and format-2, and were killed, the first
// with its log unmerged. In each, chat has open advice up, prod/games has just grown to 4 nodes, and gone has been
// removed. The JSON beside a folder is what its own release then served of each fleet, apart from samples.
func eachReleasedFolder(t *testing.T, test func(t *testing.T, dir string, served map[string]json.RawMessage)) {
	for _, name := range []string{"format-1", "format-2"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			var served map[string]json.RawMessage
			if err := errors.Join(os.CopyFS(dir, os.DirFS("testdata/"+name)), json.Unmarshal([]byte(testenv.ReadFile(t, "testdata/"+name+".json")), &served)); err != nil {
				t.Fatal(err)
			}
			test(t, dir, served)
		})
	}
}

func TestAReleasedFolderIsReadWholeBeforeAndAfterItsUpgrade(t *testing.T) {
	eachReleasedFolder(t, func(t *testing.T, dir string, served map[string]json.RawMessage) {
		file := filepath.Join(dir, history.FileName)
		before := testenv.ReadFile(t, file)
		wantWhole(t, dir, served)
		if testenv.ReadFile(t, file) != before {
			t.Error("reading changed the file")
		}
		if err := historytest.Open(t, dir).Close(); err != nil || testenv.ReadFile(t, file) == before {
			t.Fatalf("the file was not upgraded (error: %v)", err)
		}
		wantWhole(t, dir, served)
	})
}

func wantWhole(t *testing.T, dir string, served map[string]json.RawMessage) {
	t.Helper()
	reader, err := history.Read(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	fleets, err := reader.Fleets(t.Context())
	if err != nil || len(fleets) != 3 {
		t.Fatalf("the fleets are %+v (error: %v)", fleets, err)
	}
	for _, f := range fleets {
		p, err := reader.Period(t.Context(), f.ID(), f.Seen.Add(-day), f.Seen)
		peak := map[string]uint64{"chat": 2970, "games": 3600, "gone": 10}[f.Name]
		if err != nil || len(p.Warnings) > 0 || len(p.Samples) == 0 || !p.Samples[len(p.Samples)-1].Movable(f.Profile.Capacity).Cells.Is(peak) {
			t.Fatalf("%s has %+v (error: %v)", f.Name, p, err)
		}
		got, _ := json.Marshal(p)
		if diff := missing(t, string(served[f.Name]), string(got)); diff != "" {
			t.Errorf("%s: -then +now:\n%s", f.Name, diff)
		}
		for _, finding := range p.Findings {
			if finding.Muted != (finding.Detail == "") {
				t.Errorf("%s has the finding %+v", f.Name, finding)
			}
		}
	}
	chat, gone := fleets[0].Profile, fleets[1].Profile
	want := recommend.Settings{
		MinReplicas: 1, MaxReplicas: 9, WebSockets: true, Strategy: recommend.Planned, LeadTime: 45 * time.Minute,
		Targets: recommend.Targets{Cells: 61, Memory: 62, CPU: 63, Peak: 84, Latency: 250 * time.Millisecond},
		ScaleUp: recommend.Pace{Window: time.Minute, Cooldown: 4 * time.Minute}, ScaleDown: recommend.Pace{Window: 20 * time.Minute, Cooldown: 6 * time.Minute},
	}
	notInFormat1 := cmpopts.IgnoreFields(recommend.Settings{}, "Namespace", "Fleet", "PollInterval", "MutedFindings", "Targets.MemoryPeak")
	if diff := cmp.Diff(want, gone.Settings, notInFormat1); diff != "" {
		t.Errorf("-configured +read:\n%s", diff)
	}
	if !gone.Capacity.Cells.Is(1000) || gone.Capacity.MemoryBytes.Or(0)>>20 != 819 || !gone.IdleEviction.Is(true) ||
		!chat.CostPerNodeHour.Is(0.07) || chat.Owner.Command != "resize {{.To}}" {
		t.Errorf("the profiles are %+v and %+v", gone, chat)
	}
}

func TestOpenAdviceAndCooldownsOutlastAnUpgrade(t *testing.T) {
	eachReleasedFolder(t, func(t *testing.T, dir string, served map[string]json.RawMessage) {
		nodes := func(count int, state string) string {
			var targets []string
			for range count {
				targets = append(targets, fakenode.Start(t, fakenode.Answer(state)).Address)
			}
			return strings.Join(targets, ", ")
		}
		config := testenv.WriteFile(t, filepath.Join(t.TempDir(), "config.yml"), fmt.Sprintf(`
defaults: {resources: {maxResidentCells: 1000, idleEviction: true}}
fleets:
  - {name: chat, targets: [%s], autoscaling: {scaleUp: {cooldown: 1s}}}
  - {namespace: prod, name: games, targets: [%s], autoscaling: {scaleUp: {window: 1ms, cooldown: 3650d}}}`,
			nodes(3, `{"occupied":990,"shedding":"memory"}`), nodes(4, `{"occupied":900}`)))
		var then history.Period
		if err := json.Unmarshal(served["chat"], &then); err != nil {
			t.Fatal(err)
		}
		open := then.Advice[len(then.Advice)-1]

		daemon := testenv.StartExporter(t, "--data-dir", dir, "--config.file", config, "--state-poll-interval=50ms")
		daemon.Await(t, api.RecommendationsPath, `"id":"`+open.ID+`"`, `"action":"scale_up"`, `"reason":"cooldown"`)
		client, _ := api.NewClient(daemon.URL)
		remote := &api.RemoteHistory{Client: client}
		if fleets, err := remote.Fleets(t.Context()); err != nil || len(fleets) != 3 || !fleets[1].Live.Removed {
			t.Errorf("the fleets are %+v (error: %v)", fleets, err)
		}
		now, err := remote.Period(t.Context(), fleet.ID{Name: "chat"}, open.Since.Add(-day), open.Since.Add(day))
		if last := len(then.Advice) - 1; err != nil || len(now.Advice) != last+1 || !now.Advice[last].Open || !cmp.Equal(now.Resizes, then.Resizes) {
			t.Errorf("history is %+v (error: %v)", now, err)
		}
	})
}

func TestADaemonOfAnotherReleaseIsRefused(t *testing.T) {
	t.Parallel()
	older := httptest.NewServer(fakenode.Answer(`{"format":1,"fleets":[]}`))
	defer older.Close()
	if got := run(t, "review", "--server", older.URL); got.Code != 1 || !strings.Contains(got.Stderr, "use the daemon's release") {
		t.Errorf("got %+v", got)
	}
}
