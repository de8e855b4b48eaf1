// Package history_test runs the built binary on history from older releases and from Prometheus, and under a crowd of readers.
package history_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

const day = 24 * time.Hour

// The last release of format 1 wrote testdata/format-1, and was killed with advice
// open and its log unmerged. The two JSON files are what that release served from it.
const (
	oldAdviceID = "b41afc86087d15a2"
	oldPeriod   = api.HistoryPath + "?fleet=chat&from=2026-12-27T00:00:00Z&to=2026-12-28T00:00:00Z"
)

func oldFolder(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/format-1")); err != nil {
		t.Fatal(err)
	}
	return dir
}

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

func TestOpenAdviceOutlastsAnUpgrade(t *testing.T) {
	t.Parallel()
	args := []string{"--data-dir", oldFolder(t), "--fleet=chat", "--max-resident-cells=1000", "--idle-eviction", "--state-poll-interval=50ms", "--cluster=eu"}
	for range 3 {
		args = append(args, "--target", fakenode.Start(t, fakenode.Answer(`{"occupied":990,"shedding":"memory"}`)).Address)
	}
	daemon := testenv.StartExporter(t, args...)
	daemon.Await(t, api.RecommendationsPath, `"id":"`+oldAdviceID+`"`, `"action":"scale_up"`)
	daemon.Await(t, api.HistoryPath, `"cluster":"eu","namespace":"","fleet":"chat"`)
	p, err := testenv.GetJSON[history.Period](daemon.URL + oldPeriod + "&columns=named")
	if err != nil || len(p.Advice) != 1 || p.Advice[0].ID != oldAdviceID || !p.Advice[0].Open || p.Advice[0].From != 3 ||
		len(p.Resizes) != 1 || !p.Samples[0].PeakCells.Is(2970) {
		t.Errorf("history is %+v (error: %v)", p, err)
	}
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

func TestAnOlderClientGetsWhatItsOwnDaemonGave(t *testing.T) {
	t.Parallel()
	daemon := testenv.StartExporter(t, "--data-dir", oldFolder(t), "--fleet=other", "--target", fakenode.Start(t, fakenode.Holding(1)).Address)
	if diff := missing(t, testenv.ReadFile(t, "testdata/format-1-period.json"), daemon.Await(t, oldPeriod)); diff != "" {
		t.Errorf("the period differs (-then +now):\n%s", diff)
	}
	catalog, err := testenv.GetJSON[api.Catalog](daemon.URL + api.HistoryPath)
	if err != nil || !catalog.Fleets[0].Live.Removed {
		t.Fatalf("the catalog is %+v (error: %v)", catalog, err)
	}
	catalog.Fleets = catalog.Fleets[:1]
	body, _ := json.Marshal(catalog)
	if diff := missing(t, testenv.ReadFile(t, "testdata/format-1-catalog.json"), string(body)); diff != "" {
		t.Errorf("the catalog differs (-then +now):\n%s", diff)
	}
}

func TestAnOlderDaemonAndItsFolderAreReadAlike(t *testing.T) {
	t.Parallel()
	older := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("fleet") {
			http.ServeFile(w, r, "testdata/format-1-period.json")
		} else {
			http.ServeFile(w, r, "testdata/format-1-catalog.json")
		}
	}))
	defer older.Close()
	client, err := api.NewClient(older.URL)
	if err != nil {
		t.Fatal(err)
	}
	folder, err := history.Read(t.Context(), oldFolder(t))
	if err != nil {
		t.Fatal(err)
	}
	defer folder.Close()
	for _, source := range []history.Source{&api.RemoteHistory{Client: client}, folder} {
		fleets, err := source.Fleets(t.Context())
		if err != nil || len(fleets) != 1 {
			t.Fatalf("a %T has the fleets %+v (error: %v)", source, fleets, err)
		}
		f := &fleets[0]
		if s := f.Settings(); s.MaxReplicas != 12 || s.Targets.Cells != 65 || s.ScaleUp.Cooldown != time.Second || !f.Profile.Capacity.Cells.Is(1000) {
			t.Errorf("a %T has the profile %+v", source, f.Profile)
		}
		p, err := source.Period(t.Context(), fleet.ID{Name: "chat"}, f.Seen.Add(-day), f.Seen)
		if err != nil || len(p.Samples) != 1 || p.Samples[0].Assessed || !p.Samples[0].Movable(recommend.Capacity{}).Cells.Is(2970) ||
			len(p.Advice) != 1 || p.Advice[0].ID != oldAdviceID || !p.Advice[0].Open {
			t.Errorf("a %T has the history %+v (error: %v)", source, p, err)
		}
	}
}
