package history_test

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

// habit is what another store does to a request that Prometheus then answers. It returns true if it has answered instead.
type habit func(w http.ResponseWriter, r *http.Request) (answered bool)

// behind returns the URL of a proxy to Prometheus that has a habit. The request's Form is parsed, and may be changed.
func behind(t *testing.T, prometheus *testenv.Server, habit habit) string {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: prometheus.Address})
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {} // After a failure, the client cancels its other queries.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ParseForm() == nil && !habit(w, r) {
			form := r.Form.Encode()
			r.Method, r.URL.RawQuery, r.Body, r.ContentLength = http.MethodPost, "", io.NopCloser(strings.NewReader(form)), int64(len(form))
			r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func seconds(r *http.Request, name string) float64 {
	value, _ := strconv.ParseFloat(r.Form.Get(name), 64)
	return value
}

// roundsToTheStep is the default of Thanos's query frontend.
func roundsToTheStep(_ http.ResponseWriter, r *http.Request) bool {
	if step := seconds(r, "step"); step > 0 {
		for _, name := range []string{"start", "end"} {
			r.Form.Set(name, fmt.Sprintf("%.0f", math.Floor(seconds(r, name)/step)*step))
		}
	}
	return false
}

// refusesOver answers any request for a longer time than limit with a refusal.
func refusesOver(limit time.Duration, status int, body string) habit {
	return func(w http.ResponseWriter, r *http.Request) bool {
		refused := seconds(r, "end")-seconds(r, "start") > limit.Seconds()
		if refused {
			fakenode.Status(status, body)(w, r)
		}
		return refused
	}
}

// refusesEvery answers every nth request with a fault that passes.
func refusesEvery(n int64, fault http.HandlerFunc) habit {
	var requests atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) bool {
		refused := requests.Add(1)%n == 1
		if refused {
			fault(w, r)
		}
		return refused
	}
}

// rooms is two days of prod/rooms, with a cap of 1,000 cells and the same load on each node.
func rooms(now time.Time, nodes int, cells float64, pairs ...string) operatorFleet {
	return operatorFleet{
		labels: labels{"job": "operator", "namespace": "prod", "workerapp": "rooms"}.with(pairs...), podLabel: "pod",
		nodes: nodes, cellCap: 1000, from: now.Add(-2 * day), to: now, every: 100 * time.Second,
		cells: func(_ int, at time.Time) float64 { return daily(cells/2, cells, at) },
	}
}

func rowName(f review.Fleet) string {
	return strings.TrimSpace(f.Cluster.Or("") + " " + f.Namespace + "/" + f.Name)
}

// sizes gives the present and the standing size of each row of a review.
func sizes(t *testing.T, args ...string) map[string]string {
	t.Helper()
	all := map[string]string{}
	for _, f := range reviewOf(t, append(args, "--period=2d")...).Fleets {
		all[rowName(f)] = fmt.Sprintf("%d to %d", f.Current, f.StandingSize.Or(0))
	}
	return all
}

// backfill runs a daemon until its log says something, and returns what it has of prod/rooms before a time.
func backfill(t *testing.T, before time.Time, awaited string, args ...string) ([]fleet.Sample, string) {
	t.Helper()
	dir := t.TempDir()
	config := testenv.WriteFile(t, filepath.Join(t.TempDir(), "config.yml"),
		fmt.Sprintf("fleets: [{namespace: prod, name: rooms, targets: [%s]}]", fakenode.Start(t, fakenode.Holding(200)).Address))
	daemon := testenv.StartExporter(t, append(args, "--config.file", config, "--data-dir", dir, "--history.backfill=3d")...)
	awaitLog(t, daemon, awaited)
	daemon.Stop(syscall.SIGTERM)
	reader, err := history.Read(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	p, err := reader.Period(t.Context(), fleet.ID{Namespace: "prod", Name: "rooms"}, before.Add(-3*day), before.Add(-time.Hour))
	if err != nil {
		t.Fatal(err)
	}
	return p.Samples, daemon.Output()
}

func TestEveryKindOfStoreGivesWhatPrometheusGives(t *testing.T) {
	t.Parallel()
	prometheus, now := startPrometheus(t), time.Now()
	rooms(now, 8, 300).write(t, prometheus)
	want := sizes(t, "--prometheus-url", prometheus.URL)
	wantSamples, _ := backfill(t, now, "history is filled", "--prometheus-url", prometheus.URL)
	if want["prod/rooms"] != "8 to 4" || len(wantSamples) < 47*12 {
		t.Fatalf("Prometheus itself gives %v, and %d samples", want, len(wantSamples))
	}
	for name, habit := range map[string]habit{
		"Thanos rounds":             roundsToTheStep,
		"VictoriaMetrics's limit":   refusesOver(13*time.Hour, 422, `{"status":"error","errorType":"422","error":"cannot select more samples"}`),
		"Prometheus times out":      refusesOver(13*time.Hour, 503, `{"status":"error","errorType":"timeout","error":"query timed out"}`),
		"a gateway times out":       refusesOver(13*time.Hour, 504, "<html>"),
		"a tenant's rate limit":     refusesEvery(10, fakenode.Status(http.StatusTooManyRequests, "too many outstanding requests")),
		"connections that are lost": refusesEvery(10, fakenode.Reset),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			store := behind(t, prometheus, habit)
			if diff := cmp.Diff(want, sizes(t, "--prometheus-url", store)); diff != "" {
				t.Errorf("the review: -want +got:\n%s", diff)
			}
			if got, _ := backfill(t, now, "history is filled", "--prometheus-url", store); fmt.Sprint(got) != fmt.Sprint(wantSamples) {
				t.Errorf("the backfill differs, with %d samples for %d", len(got), len(wantSamples))
			}
		})
	}
}

func TestAStoreThatNeverAnswersInTimeGivesItsReason(t *testing.T) {
	t.Parallel()
	prometheus := startPrometheus(t, "--query.timeout=1ms")
	rooms(time.Now(), 8, 300).write(t, prometheus)
	// Each query is made one that takes Prometheus longer than that.
	store := behind(t, prometheus, func(_ http.ResponseWriter, r *http.Request) bool {
		r.Form.Set("query", `count_over_time(count({job="operator"})[1d:1s])`)
		r.Form.Del("timeout")
		return false
	})
	if got := run(t, "review", "--prometheus-url", store); got.Code != 1 || !strings.Contains(got.Stderr, "query timed out") {
		t.Errorf("got %+v", got)
	}
}

func TestNamesakesInOneStoreAreNeverBlended(t *testing.T) {
	t.Parallel()
	prometheus, now := startPrometheus(t), time.Now()
	// add writes one copy of a fleet, which each case has in a namespace of its own.
	add := func(namespace string, nodes int, cells float64, change func(*operatorFleet), pairs ...string) {
		f := rooms(now, nodes, cells, append(pairs, "namespace", namespace)...)
		if change != nil {
			change(&f)
		}
		f.write(t, prometheus)
	}
	later := func(f *operatorFleet) { f.from = f.from.Add(40 * time.Second) }
	add("prod", 3, 950, nil, "cluster_id", "east", "prometheus_replica", "a")
	add("prod", 3, 950, later, "cluster_id", "east", "prometheus_replica", "b")
	add("prod", 8, 150, nil, "cluster_id", "west", "prometheus_replica", "a")
	add("same-size", 3, 700, nil, "site", "east")
	add("same-size", 3, 550, nil, "site", "west")
	add("other-pods", 3, 500, nil, "site", "east")
	add("other-pods", 3, 500, func(f *operatorFleet) { f.firstNode = 10 }, "site", "west")
	add("other-caps", 3, 100, nil, "site", "east")
	add("other-caps", 3, 100, func(f *operatorFleet) { f.cellCap = 120 }, "site", "west")
	add("for-a-while", 3, 300, nil, "site", "east")
	add("for-a-while", 3, 950, func(f *operatorFleet) { f.from, f.to = now.Add(-day), now.Add(-day+2*time.Hour) }, "site", "west")

	for namespace, label := range map[string]string{"prod": "cluster_id", "same-size": "site", "other-pods": "site", "other-caps": "site", "for-a-while": "site"} {
		got := run(t, "review", "--prometheus-url", prometheus.URL, "--period=2d", "--namespace", namespace)
		if got.Code != 1 || !strings.Contains(got.Stderr, "label "+label+";") || !strings.Contains(got.Stderr, "--cluster-label") {
			t.Errorf("%s: got %+v", namespace, got)
		}
	}

	if got := run(t, "review", "--prometheus-url", prometheus.URL, "--cluster=east"); got.Code == 0 || !strings.Contains(got.Stderr, "--cluster-label") {
		t.Errorf("a cluster with no label: got %+v", got)
	}

	// One replica cannot reach a node, and its scrapes come later.
	add("replicas", 8, 300, nil, "replica", "a")
	add("replicas", 8, 300, func(f *operatorFleet) {
		later(f)
		f.to = now.Add(-2 * time.Minute) // The last sample must not be this replica's alone.
		f.cells = func(node int, at time.Time) float64 {
			if node == 0 {
				return silent
			}
			return daily(150, 300, at) + 5
		}
	}, "replica", "b")
	restart := now.Add(-day)
	add("restarted", 3, 300, func(f *operatorFleet) { f.to = restart.Add(time.Minute) }, "instance", "old")
	add("restarted", 8, 300, func(f *operatorFleet) { f.from = restart }, "instance", "new")
	for node := range 8 {
		add("labelled-nodes", 1, 300, func(f *operatorFleet) { f.firstNode = node }, "machine", strconv.Itoa(node))
	}
	got := sizes(t, "--prometheus-url", prometheus.URL, "--cluster-label=cluster_id",
		"--namespace=prod", "--namespace=replicas", "--namespace=restarted", "--namespace=labelled-nodes")
	want := map[string]string{
		"east prod/rooms": "3 to 5", "west prod/rooms": "8 to 2",
		"replicas/rooms": "8 to 4", "restarted/rooms": "8 to 4", "labelled-nodes/rooms": "8 to 4",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}

	if samples, log := backfill(t, now, "history is not filled", "--prometheus-url", prometheus.URL, "--cluster=east"); len(samples) > 0 || !strings.Contains(log, "cluster_id") {
		t.Errorf("with no label, the backfill gave %d samples and logged:\n%s", len(samples), log)
	}
	samples, _ := backfill(t, now, "history is filled", "--prometheus-url", prometheus.URL, "--cluster=east", "--cluster-label=cluster_id")
	if len(samples) == 0 || samples[len(samples)-1].Size != 3 {
		t.Errorf("the backfill of one cluster gave %d samples, or the other's size", len(samples))
	}
}
