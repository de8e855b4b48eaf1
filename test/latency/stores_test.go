package latency_test

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/config"

	"github.com/celld-exporter/celld-exporter/internal/daemon/latency"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/promapi"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// traffic is responses of one kind: how many end in each second, and how long each lasted.
type traffic struct {
	code, flags string
	perSecond   int
	lasting     time.Duration
}

// meshCase is a workload's traffic, and the reading that it gives against a target of 250ms.
type meshCase struct {
	traffic []traffic
	want    string
}

func meshCases() map[string]meshCase {
	const fast, slow, long = 20 * time.Millisecond, 2 * time.Second, 8 * time.Minute
	quick := traffic{"200", "-", 90, fast}
	return map[string]meshCase{
		"requests alone":            {[]traffic{quick}, "24.25ms"},
		"WebSockets":                {[]traffic{quick, {"101", "-", 10, long}}, "24.25ms"},
		"streams that clients left": {[]traffic{quick, {"200", "DC", 10, 20 * time.Second}}, "24.25ms"},
		"streams that timed out":    {[]traffic{quick, {"200", "SI", 5, long}, {"200", "UC,DC", 5, long}}, "24.25ms"},
		"streams that ended well":   {[]traffic{quick, {"200", "-", 10, long}}, "over 5% of responses last more than a minute"},
		"those, and slow requests":  {[]traffic{{"200", "-", 90, slow}, {"200", "-", 10, long}}, "2.425s"},
		"clients that gave up":      {[]traffic{quick, {"0", "DC", 10, slow}}, "1.75s"},
		"requests that timed out":   {[]traffic{quick, {"504", "UT", 10, long}}, "1m0s"},
		"no requests":               {[]traffic{{"200", "-", 0, fast}}, "idle"},
		"WebSockets alone":          {[]traffic{{"101", "-", 10, long}}, "idle"},
		"not in the mesh":           {nil, "Prometheus has no recent istio_"},
	}
}

// writeMesh writes the cases as simulated histograms with Istio's buckets, for the time around now.
func writeMesh(t *testing.T) string {
	bounds := []float64{0.5, 1, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10000, 30000, 60000, 300000, 600000, 1800000, 3600000, math.Inf(1)}
	start := time.Now().Add(-5 * time.Minute).Unix()
	var text strings.Builder
	cases := meshCases()
	// Blended, the busy site would hide the slow one.
	cases["chat@east.1"] = meshCase{traffic: []traffic{{"200", "-", 1, 2 * time.Second}}}
	cases["chat@east-1"] = meshCase{traffic: []traffic{{"200", "-", 90, 20 * time.Millisecond}}}
	for name, c := range cases {
		workload, site, _ := strings.Cut(name, "@")
		series := map[string]int{}
		for _, kind := range c.traffic {
			for _, bound := range bounds {
				labels := fmt.Sprintf(`site=%q,reporter="source",destination_workload=%q,response_code=%q,response_flags=%q,le="%v"`, site, workload, kind.code, kind.flags, bound)
				if series[labels] += 0; float64(kind.lasting.Milliseconds()) <= bound {
					series[labels] += kind.perSecond
				}
			}
		}
		for labels, perSecond := range series {
			for second := 0; second < 1800; second += 30 {
				fmt.Fprintf(&text, "istio_request_duration_milliseconds_bucket{%s} %d %d\n", labels, perSecond*second, start+int64(second))
			}
		}
	}
	return testenv.WriteFile(t, filepath.Join(t.TempDir(), "mesh.om"), text.String()+"# EOF\n")
}

// answer is the body of an answer to an instant query.
type answer struct {
	Status string `json:"status"`
	Data   struct {
		ResultType string            `json:"resultType"`
		Result     []json.RawMessage `json:"result"`
	} `json:"data"`
	Warnings  []string `json:"warnings,omitempty"`
	IsPartial bool     `json:"isPartial,omitempty"`
}

// imitate puts another store's habit in front of a real Prometheus.
func imitate(t *testing.T, prometheus *testenv.Server, cluster string, habit func(*answer)) *latency.Prometheus {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: prometheus.Address})
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Accept-Encoding")
		recorder := httptest.NewRecorder()
		proxy.ServeHTTP(recorder, r)
		var a answer
		if err := json.Unmarshal(recorder.Body.Bytes(), &a); err != nil || a.Status != "success" {
			t.Errorf("%v: %s", err, recorder.Body)
		}
		habit(&a)
		_ = json.NewEncoder(w).Encode(a)
	}))
	t.Cleanup(store.Close)
	api, err := promapi.New(&url.URL{Scheme: "http", Host: store.Listener.Addr().String()}, config.DefaultHTTPClientConfig)
	if err != nil {
		t.Fatal(err)
	}
	return latency.NewPrometheus(api, promapi.Cluster{Label: "site", Name: cluster})
}

func inWords(l recommend.Latency) string {
	if p95, ok := l.P95.Get(); ok {
		return p95.Round(10 * time.Microsecond).String()
	} else if l.Idle {
		return "idle"
	}
	return l.Problem
}

func TestTheDefaultQueryOnEachKindOfStore(t *testing.T) {
	const target = 250 * time.Millisecond
	dir := t.TempDir()
	if result := testenv.Run(t, testenv.Tool(t, "promtool"), "tsdb", "create-blocks-from", "openmetrics", writeMesh(t), dir); result.Code != 0 {
		t.Fatalf("%+v", result)
	}
	prometheus := testenv.StartServer(t, testenv.Tool(t, "prometheus"), "--storage.tsdb.path="+dir,
		"--config.file="+testenv.WriteFile(t, filepath.Join(t.TempDir(), "prometheus.yml"), ""))

	for _, c := range []struct{ cluster, workload, want string }{
		{"east.1", "chat", "2.425s"}, {"east-1", "chat", "24.25ms"}, {"east.1", "requests alone", "24.25ms"},
		{"west", "chat", `site=~"west|"`}, {"", "chat", "--cluster"},
	} {
		if got := inWords(imitate(t, prometheus, c.cluster, func(*answer) {}).Read(t.Context(), fleet.Spec{WorkloadName: c.workload})); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}

	dropNaN := func(a *answer) {
		a.Data.Result = slices.DeleteFunc(a.Data.Result, func(sample json.RawMessage) bool { return strings.Contains(string(sample), `"NaN"`) })
	}
	for name, store := range map[string]struct {
		habit   func(*answer)
		partial bool
	}{
		"Prometheus":                       {func(*answer) {}, false},
		"VictoriaMetrics":                  {dropNaN, false},
		"VictoriaMetrics with a node down": {func(a *answer) { dropNaN(a); a.IsPartial = true }, true},
		"Thanos with a store down":         {func(a *answer) { a.Warnings = []string{"connection refused"} }, true},
	} {
		reader := imitate(t, prometheus, "", store.habit)
		for workload, c := range meshCases() {
			// A partial answer stands only where it shows that the fleet is slow.
			if p95, _ := time.ParseDuration(c.want); store.partial && p95 <= target && !strings.HasPrefix(c.want, "over 5%") {
				c.want = "Prometheus marked its answer as partial"
			}
			spec := fleet.Spec{WorkloadName: workload, Settings: recommend.Settings{Targets: recommend.Targets{Latency: target}}}
			if got := inWords(reader.Read(t.Context(), spec)); !strings.HasPrefix(got, c.want) {
				t.Errorf("%s, %s: got %q, want %q", name, workload, got, c.want)
			}
		}
	}
}
