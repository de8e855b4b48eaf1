package web

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

// serving returns every route, with no fleets and one gauge, called up.
func serving(ready bool, up func() float64, more map[string]http.Handler) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "up", Help: strings.Repeat("Long enough to compress. ", 400)}, up))
	return Handler(Options{
		Views: func() []fleet.View { return nil }, Ready: func() bool { return ready },
		Metrics: registry, Routes: more, Logger: slog.New(slog.DiscardHandler),
	})
}

func noFleets(ready bool) http.Handler { return serving(ready, func() float64 { return 1 }, nil) }

func TestRoutes(t *testing.T) {
	for _, tc := range []struct {
		request string
		ready   bool
		status  int
		body    string
	}{
		{"GET /-/healthy", false, 200, "healthy"},
		{"GET /-/ready", false, 503, "the first polls have not finished"},
		{"GET /-/ready", true, 200, "ready"},
		{"GET /metrics", true, 200, "up 1"},
		{"GET /api/v1/recommendations", true, 200, `{"recommendations":[]}`},
		{"GET /api/v1/fleets", true, 200, `{"fleets":[]}`},
		{"GET /debug/pprof/", true, 404, "404 page not found"},
		{"POST /metrics", true, 405, "every route is read-only"},
		{"DELETE /api/v1/fleets", true, 405, "every route is read-only"},
	} {
		method, path, _ := strings.Cut(tc.request, " ")
		got := httptest.NewRecorder()
		noFleets(tc.ready).ServeHTTP(got, httptest.NewRequest(method, path, nil))
		if got.Code != tc.status || !strings.HasSuffix(got.Body.String(), tc.body+"\n") {
			t.Errorf("%s: got %d %q, want %d %q", tc.request, got.Code, got.Body, tc.status, tc.body)
		}
	}
}

// pipes is a listener in memory, so that the server's timeouts pass in virtual time.
type pipes struct {
	conns chan net.Conn
	once  sync.Once
}

func (p *pipes) Accept() (net.Conn, error) {
	if conn, ok := <-p.conns; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p *pipes) Close() error {
	p.once.Do(func() { close(p.conns) })
	return nil
}

func (*pipes) Addr() net.Addr { return &net.TCPAddr{} }

func serveInMemory(t *testing.T, handler http.Handler) *pipes {
	listener := &pipes{conns: make(chan net.Conn)}
	var serving sync.WaitGroup
	serving.Go(func() { _ = Serve(t.Context(), listener, handler, "", slog.New(slog.DiscardHandler)) })
	t.Cleanup(serving.Wait)
	return listener
}

// dial returns a connection with no buffer.
func (p *pipes) dial(t *testing.T) net.Conn {
	client, server := net.Pipe()
	t.Cleanup(func() { client.Close() })
	p.conns <- server
	return client
}

// get returns once the answer's headers have come.
func (p *pipes) get(t *testing.T, path string) (*http.Response, error) {
	client := p.dial(t)
	if _, err := io.WriteString(client, "GET "+path+" HTTP/1.1\r\nHost: x\r\n\r\n"); err != nil {
		return nil, err
	}
	return http.ReadResponse(bufio.NewReader(client), nil)
}

func TestAClientThatStallsIsDropped(t *testing.T) {
	const request = "GET /metrics HTTP/1.1\r\nHost: x\r\n"
	for name, tc := range map[string]struct {
		sends  string
		reads  bool
		within time.Duration
	}{
		"before its request": {"", true, 10 * time.Second},
		"in its headers":     {request, true, 10 * time.Second},
		"in its body":        {request + "Content-Length: 9\r\n\r\n", true, 30 * time.Second},
		"in a long answer":   {request + "\r\n", false, stallTimeout},
		"in a short answer":  {"GET /-/ready HTTP/1.1\r\nHost: x\r\n\r\n", false, writeTimeout},
		"between requests":   {request + "\r\n", true, 5 * time.Minute},
		"in endless headers": {request + strings.Repeat("A: b\r\n", 20_000), true, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client := serveInMemory(t, noFleets(true)).dial(t)
				go func() { _, _ = io.WriteString(client, tc.sends) }()
				if tc.reads {
					go func() { _, _ = io.Copy(io.Discard, client) }()
				}
				time.Sleep(tc.within + time.Second)
				if err := client.SetDeadline(time.Now()); !errors.Is(err, io.ErrClosedPipe) {
					t.Errorf("the connection is still open after %s", tc.within)
				}
			})
		})
	}
}

func TestAScrapeGetsTheFormatAndEncodingThatItAccepts(t *testing.T) {
	protobuf := string(expfmt.NewFormat(expfmt.TypeProtoDelim))
	for _, tc := range []struct {
		accept, acceptEncoding string
		format                 expfmt.FormatType
		encoding               string
	}{
		{"", "", expfmt.TypeTextPlain, ""},
		{"text/html,*/*;q=0.8", "br", expfmt.TypeTextPlain, ""},
		{"application/openmetrics-text;version=1.0.0,text/plain;version=0.0.4;q=0.5", "gzip", expfmt.TypeTextPlain, "gzip"},
		{protobuf + ",text/plain;q=0.5", "zstd, gzip; q=0.5", expfmt.TypeProtoDelim, "gzip"},
		{protobuf, "gzip;q=0.0, identity", expfmt.TypeProtoDelim, ""},
	} {
		request, got := httptest.NewRequest(http.MethodGet, "/metrics", nil), httptest.NewRecorder()
		request.Header.Set("Accept", tc.accept)
		request.Header.Set("Accept-Encoding", tc.acceptEncoding)
		noFleets(true).ServeHTTP(got, request)
		format := expfmt.ResponseFormat(got.Header())
		if format.FormatType() != tc.format || got.Header().Get("Content-Encoding") != tc.encoding {
			t.Fatalf("%+v got the headers %v", tc, got.Header())
		}
		var (
			body   io.Reader = got.Body
			family dto.MetricFamily
			err    error
		)
		if tc.encoding == "gzip" {
			body, err = gzip.NewReader(body)
		}
		if err == nil {
			err = expfmt.NewDecoder(body, format).Decode(&family)
		}
		if err != nil || family.GetName() != "up" || family.GetMetric()[0].GetGauge().GetValue() != 1 {
			t.Errorf("%+v got %q (error: %v)", tc, family.GetName(), err)
		}
	}
}

func TestScrapesThatOverlapShareAGatherButNeverAnOldOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var gathers atomic.Int64
		start := time.Now()
		server := serveInMemory(t, serving(true, func() float64 {
			gathers.Add(1)
			return time.Since(start).Seconds()
		}, nil))
		// A scrape begins each second, and is read three seconds later.
		var scrapes sync.WaitGroup
		for range 60 {
			asked := time.Since(start).Seconds()
			resp, err := server.get(t, "/metrics")
			if err != nil {
				t.Fatal(err)
			}
			scrapes.Go(func() {
				defer resp.Body.Close()
				time.Sleep(3 * time.Second)
				body, _ := io.ReadAll(resp.Body)
				_, sample, _ := strings.Cut(string(body), "\nup ")
				var gathered float64
				if _, err := fmt.Sscan(sample, &gathered); err != nil || asked-gathered > maxGatherAge.Seconds() {
					t.Errorf("a scrape at %v s got the metrics of %v s (error: %v)", asked, gathered, err)
				}
			})
			time.Sleep(time.Second)
		}
		scrapes.Wait()
		if got := gathers.Load(); got != 6 {
			t.Errorf("a minute of scrapes took %d gathers, want 6", got)
		}
	})
}

func TestReadsOfHistoryWaitForTheSemaphoreAndNothingElseDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit, slow := LimitHistoryReads(), http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(3 * time.Second) })
		handler := serving(true, func() float64 { return 1 }, map[string]http.Handler{"GET /0": limit(slow), "GET /1": limit(slow)})
		var (
			requests          sync.WaitGroup
			answered, refused atomic.Int64
		)
		ask := func(path string) {
			w := httptest.NewRecorder()
			handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
			if w.Code == http.StatusOK {
				answered.Add(1)
			} else if w.Code == http.StatusServiceUnavailable && w.Header().Get("Retry-After") != "" {
				refused.Add(1)
			}
		}
		start := time.Now()
		for i := range 200 {
			requests.Go(func() { ask(fmt.Sprint("/", i%2)) })
		}
		synctest.Wait()
		ask("/metrics")
		ask("/api/v1/recommendations")
		if waited := time.Since(start); waited > 0 || answered.Swap(0) != 2 {
			t.Errorf("a scrape and live advice were refused, or waited %s", waited)
		}
		requests.Wait()
		// Two begin at each of 0, 3, 6 and 9 seconds.
		if answered.Load() != 8 || refused.Load() != 192 {
			t.Errorf("%d were answered and %d refused, want 8 and 192", answered.Load(), refused.Load())
		}
	})
}

func TestOnlyAClientThatReadsTooSlowlyIsCutOff(t *testing.T) {
	const size = 40 * chunkBytes
	for name, tc := range map[string]struct {
		work, perChunk time.Duration
		whole          bool
	}{
		"a slow handler":       {work: 50 * time.Second, whole: true},
		"a slow link":          {perChunk: time.Second, whole: true},
		"a drip":               {perChunk: 4 * time.Second},
		"a client that stalls": {perChunk: stallTimeout + time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			long := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				for range 2 {
					time.Sleep(tc.work)
					_, _ = w.Write(make([]byte, size/2))
				}
			})
			resp, err := serveInMemory(t, serving(true, nil, map[string]http.Handler{"GET /long": long})).get(t, "/long")
			if err != nil {
				t.Fatal(err)
			}
			defer resp.Body.Close()
			var read int64
			for n := int64(0); err == nil; read += n {
				time.Sleep(tc.perChunk)
				n, err = io.CopyN(io.Discard, resp.Body, chunkBytes)
			}
			if (read == size) != tc.whole {
				t.Errorf("%s: it got %d of %d bytes", name, read, size)
			}
		})
	}
}
