package history_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

// eightDays is a Prometheus with only the operator's series.
type eightDays struct {
	*testenv.Server
	now, spike time.Time
}

// In eu, prod/chat has 8 nodes with a cap of 1,000. It peaks at 2,400 cells each day, and at 3,300 for one scrape.
func startEightDays(t *testing.T) eightDays {
	// The limit on samples is too low for a week of one fleet's peaks.
	p := eightDays{Server: startPrometheus(t, "--query.max-samples=40000"), now: time.Now().Truncate(time.Minute)}
	p.spike = p.now.Add(-3 * day)
	handOver := p.now.Add(-2 * day).Truncate(day).Add(12*time.Hour + 2*time.Minute)
	chat := operatorFleet{
		labels: labels{"job": "operator", "cluster": "eu", "namespace": "prod", "workerapp": "chat"}, podLabel: "pod",
		nodes: 8, cellCap: 1000, from: p.now.Add(-8 * day), to: p.now.Add(time.Second), every: time.Minute,
		cells: func(node int, at time.Time) float64 {
			switch at = at.Truncate(time.Minute); {
			case at.Equal(p.spike):
				return 412 + float64(node%2)
			case at.Equal(handOver): // Half of the nodes hold every cell, and the total stays the same.
				return float64(node%2) * 600
			}
			return daily(100, 300, at)
		},
	}
	chat.write(t, p.Server)
	// A second job scrapes the same operator, and does not honour its labels.
	again := chat
	again.labels = chat.labels.with("job", "pods", "namespace", "celld-system", "pod", "operator-0", "exported_namespace", "prod")
	again.podLabel, again.from = "exported_pod", p.now.Add(-4*day+20*time.Second)
	again.write(t, p.Server)

	other := func(cluster, name string, cells func(node int, at time.Time) float64) {
		f := chat
		f.labels, f.podLabel = again.labels.with("cluster", cluster, "workerapp", name), "exported_pod"
		f.nodes, f.cellCap, f.every, f.cells = 3, 120, 150*time.Second, cells
		f.from = f.from.Add(-p.now.Sub(f.from) % f.every)
		f.write(t, p.Server)
	}
	// unless is a nearly idle fleet, but for three hours of yesterday.
	unless := func(value float64, onNode func(int) bool) func(int, time.Time) float64 {
		return func(node int, at time.Time) float64 {
			if ago := p.now.Sub(at); ago > day && ago < day+3*time.Hour && onNode(node) {
				return value
			}
			return 10
		}
	}
	other("us", "chat", func(int, time.Time) float64 { return 110 })
	other("eu", historytest.OddName, unless(10, func(int) bool { return false }))
	other("eu", "unscraped", unless(unscraped, func(int) bool { return true }))
	other("eu", "silent", unless(silent, func(node int) bool { return node == 0 }))
	return p
}

func TestTheOperatorsSeries(t *testing.T) {
	t.Parallel()
	p := startEightDays(t)
	t.Run("review", p.testReview)
	t.Run("review with a configuration", p.testConfiguredReview)
	t.Run("replay", p.testReplay)
	t.Run("a failing server", p.testFailingServer)
	t.Run("backfill", p.testBackfill)
}

func (p eightDays) testReview(t *testing.T) {
	type answer struct {
		Current, Standing int
		Peak              uint64
	}
	got, result := map[string]answer{}, reviewOf(t, "--prometheus-url", p.URL)
	for _, f := range result.Fleets {
		name := rowName(f)
		t.Logf("%s: %s", name, f.Reason)
		got[name] = answer{f.Current, f.StandingSize.Or(0), f.Peak.ResidentCells.Or(0)}
		if at := f.Peak.At.Or(time.Time{}); name == "eu prod/chat" && (at.Sub(p.spike).Abs() > time.Minute || f.Coverage < 0.99 || f.FromPrometheus < 0.99) {
			t.Errorf("the peak is at %s, not %s; coverage is %v, with %v from Prometheus", at, p.spike, f.Coverage, f.FromPrometheus)
		}
	}
	want := map[string]answer{
		"eu prod/chat":                   {8, 6, 3300}, // Five would be 66% full, which is too near the target for a removal.
		"us prod/chat":                   {3, 4, 330},
		"eu prod/" + historytest.OddName: {3, 2, 30},
		"eu prod/unscraped":              {3, 3, 30},
		"eu prod/silent":                 {3, 3, 30},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	text := run(t, "review", "--prometheus-url", p.URL, "--cluster=us").Stdout
	if !strings.Contains(text, "Prometheus") || !strings.Contains(text, "cells alone") || strings.Contains(text, "silent") {
		t.Errorf("the review of one cluster is:\n%s", text)
	}
}

func (p eightDays) testConfiguredReview(t *testing.T) {
	config := testenv.WriteFile(t, filepath.Join(t.TempDir(), "config.yml"), `
defaults: {costPerNodeHour: 0.5}
fleets: [{namespace: prod, name: chat, autoscaling: {targets: {residentCellUtilization: 50}}, owner: {command: "resize {{.To}}"}}]`)
	text := run(t, "review", "--prometheus-url", p.URL, "--cluster=us", "--config.file", config)
	t.Log(text.Stdout)
	// 330 cells at half of a cap of 120 take 6 nodes, and three more cost 0.5 an hour each.
	if !strings.Contains(text.Stdout, "resize 6") || !strings.Contains(text.Stdout, "1,095") {
		t.Errorf("the review is %+v", text)
	}
}

func (p eightDays) testReplay(t *testing.T) {
	args := []string{"replay", "--prometheus-url", p.URL, "--fleet=chat", "--period=2d", "--warm-up=1d"}
	if result := run(t, args...); result.Code != 2 || !strings.Contains(result.Stderr, "--cluster") {
		t.Errorf("with two namesakes: %+v", result)
	}
	if result := run(t, append(args, "--cluster=eu")...); result.Code != 0 {
		t.Errorf("with one of them chosen: %+v", result)
	}
}

// failing returns a proxy to Prometheus that answers with fault once it has passed on some requests.
func (p eightDays) failing(t *testing.T, fault http.HandlerFunc) (address string, allowed *atomic.Int64) {
	allowed = new(atomic.Int64)
	return behind(t, p.Server, func(w http.ResponseWriter, r *http.Request) bool {
		failed := allowed.Add(-1) < 0
		if failed {
			w.Header().Set("Retry-After", "0")
			fault(w, r)
		}
		return failed
	}), allowed
}

func (p eightDays) testFailingServer(t *testing.T) {
	for cause, fault := range map[string]http.HandlerFunc{
		"503":                      fakenode.Status(http.StatusServiceUnavailable, "<html>"),
		"tenant is over its limit": fakenode.Status(http.StatusTooManyRequests, "the tenant is over its limit"),
		"may lack data":            fakenode.Answer(`{"status":"success","warnings":["store down"],"data":{"resultType":"matrix","result":[]}}`),
		"out of memory":            fakenode.Status(http.StatusUnprocessableEntity, `{"status":"error","errorType":"execution","error":"out of memory"}`),
	} {
		address, allowed := p.failing(t, fault)
		allowed.Store(18)
		result := run(t, "review", "--prometheus-url", strings.Replace(address, "//", "//me:hunter2@", 1), "--cluster=us")
		if result.Code != 1 || result.Stdout != "" || !strings.Contains(result.Stderr, "reading prod/chat: ") ||
			!strings.Contains(result.Stderr, cause) || strings.Contains(result.Stderr, "hunter2") {
			t.Errorf("want a failure that says %q, got %+v", cause, result)
		}
	}
}

func awaitLog(t *testing.T, daemon *testenv.Server, want string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if !strings.Contains(daemon.Output(), want) {
			return fmt.Errorf("the log lacks %q:\n%s", want, daemon.Output())
		}
		return nil
	})
}

func (p eightDays) testBackfill(t *testing.T) {
	dir, id := t.TempDir(), fleet.ID{Namespace: "prod", Name: "chat"}
	// The daemon saw an hour of yesterday for itself.
	store, watched := historytest.Open(t, dir), p.now.Add(-day).Truncate(time.Hour)
	historytest.New(store, "chat", watched, 8, 777).Run(time.Hour)
	store.Close()

	var targets []string
	for range 8 {
		targets = append(targets, fakenode.Start(t, fakenode.Holding(200)).Address)
	}
	config := testenv.WriteFile(t, filepath.Join(t.TempDir(), "config.yml"),
		fmt.Sprintf("fleets: [{namespace: prod, name: chat, targets: [%s]}]", strings.Join(targets, ", ")))
	address, allowed := p.failing(t, fakenode.Status(http.StatusServiceUnavailable, ""))
	start := func(args ...string) *testenv.Server {
		return testenv.StartExporter(t, append(args, "--config.file", config, "--data-dir", dir, "--max-resident-cells=1000", "--idle-eviction",
			"--strategy=planned", "--state-poll-interval=100ms", "--prometheus-url", address, "--history.backfill=28d")...)
	}
	past := func(daemon *testenv.Server) history.Samples {
		t.Helper()
		client, _ := api.NewClient(daemon.URL)
		period, err := (&api.RemoteHistory{Client: client}).Period(t.Context(), id, p.now.Add(-28*day), p.now.Truncate(fleet.SampleWidth))
		if err != nil {
			t.Fatal(err)
		}
		return period.Samples
	}

	allowed.Store(1 << 30)
	daemon := start()
	if awaitLog(t, daemon, "give it as --cluster"); len(past(daemon)) != 12 {
		t.Errorf("with no cluster named, history has %d samples", len(past(daemon)))
	}
	daemon.Stop(syscall.SIGTERM)

	const planned = `signal="forecast"`
	allowed.Store(16)
	daemon = start("--cluster=eu")
	if awaitLog(t, daemon, "could not be filled"); len(past(daemon)) != 12 || strings.Contains(daemon.Await(t, "/metrics"), planned) {
		t.Errorf("after a failure halfway, history has %d samples, or there is a forecast", len(past(daemon)))
	}
	allowed.Store(1 << 30)
	daemon.Await(t, "/metrics", planned)
	filled := past(daemon)
	for _, s := range fleet.Between(filled, watched.Add(-time.Hour), watched.Add(2*time.Hour)) {
		if own := !s.Start.Before(watched) && s.Start.Before(watched.Add(time.Hour)); own != (s.Origin == fleet.Polled) || own != s.PeakCells.Is(777) {
			t.Errorf("the sample at %s is %+v", s.Start, s)
		}
	}
	if f := onlyFleet(t, reviewOf(t, "--server", daemon.URL)); !f.Peak.ResidentCells.Is(3300) || f.Coverage < 0.98 || f.FromPrometheus < 0.97 {
		t.Errorf("the review has a peak of %v, and coverage of %v with %v from Prometheus", f.Peak.ResidentCells, f.Coverage, f.FromPrometheus)
	}
	if result := run(t, "replay", "--server", daemon.URL, "--period=2d", "--warm-up=1d"); result.Code != 0 {
		t.Errorf("replay --server gives %+v", result)
	}
	daemon.Stop(syscall.SIGTERM)

	daemon = start("--cluster=eu")
	awaitLog(t, daemon, "history is filled")
	if !reflect.DeepEqual(filled, past(daemon)) {
		t.Error("filling again changed history")
	}
}

func onlyFleet(t *testing.T, r review.Review) review.Fleet {
	t.Helper()
	if len(r.Fleets) != 1 {
		t.Fatalf("the review has %d fleets", len(r.Fleets))
	}
	return r.Fleets[0]
}

func TestMisuseIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(fakenode.Answer(`{"status":"success","data":[]}`))
	defer server.Close()
	empty := server.Listener.Addr().String()
	serve := []string{"serve", "--web.listen-address=127.0.0.1:0", "--target", empty}
	for want, args := range map[string][]string{
		"no series of celld_state_up": {"review", "--prometheus-url", empty},
		"not both":                    {"review", "--prometheus-url", empty, "--server", empty},
		"its own settings":            {"review", "--config.file=fleets.yml"},
		"needs --prometheus-url":      append(serve, "--history.backfill=28d"),
		"90d":                         append(serve, "--history.retention=3m"),
		"at least a day":              append(serve, "--history.retention=23h"),
		"--cluster-label":             {"review", "--prometheus-url", empty, "--cluster-label", `a="b"`},
		"--history.retention":         append(serve, "--history.backfill=91d", "--prometheus-url", empty),
	} {
		if result := run(t, args...); result.Code == 0 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%q gives %+v, want %q", args, result, want)
		}
	}
}
