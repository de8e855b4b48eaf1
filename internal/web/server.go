// Package web serves the exporter's routes, all of them read-only.
package web

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	toolkit "github.com/prometheus/exporter-toolkit/web"
	"go.yaml.in/yaml/v3"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/input"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
)

// Options say what to serve.
type Options struct {
	Views   func() []fleet.View
	Ready   func() bool
	Metrics prometheus.Gatherer
	// Routes are more handlers, by their [http.ServeMux] patterns.
	Routes map[string]http.Handler
	// External may have a path, under which every route is served too.
	External ExternalURL
	Logger   *slog.Logger
}

// Routes returns every handler, by its [http.ServeMux] pattern.
func Routes(opts Options) map[string]http.Handler {
	list := func(write func(io.Writer, []fleet.View) error) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			if err := write(w, opts.Views()); err != nil {
				opts.Logger.Debug("an answer was cut short", "err", err)
				panic(http.ErrAbortHandler) // The client then sees a broken answer, and never takes a part for the whole.
			}
		}
	}
	routes := map[string]http.Handler{
		"GET /metrics":                   metricsHandler(opts.Metrics, opts.Logger),
		"GET " + api.RecommendationsPath: list(api.WriteRecommendations),
		"GET " + api.FleetsPath:          list(api.WriteFleets),
		"GET /-/healthy": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, "healthy\n")
		}),
		"GET /-/ready": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if !opts.Ready() {
				http.Error(w, "the first polls have not finished", http.StatusServiceUnavailable)
				return
			}
			_, _ = io.WriteString(w, "ready\n")
		}),
	}
	maps.Copy(routes, opts.Routes)
	return routes
}

// Handler serves [Routes], with gzip for the clients that accept it.
func Handler(opts Options) http.Handler {
	mux := http.NewServeMux()
	for pattern, handler := range Routes(opts) {
		mux.Handle(pattern, handler)
	}
	// A zstd encoder takes several times the memory, for each reader.
	compress, _ := gzhttp.NewWrapper(gzhttp.EnableZstd(false), gzhttp.CompressionLevel(gzip.BestSpeed)) // The options are valid.
	routes := compress(opts.External.mount(mux))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "every route is read-only", http.StatusMethodNotAllowed)
			return
		}
		routes.ServeHTTP(&deadlineWriter{ResponseWriter: w}, r)
	})
}

// maxGatherAge is the age past which no new scrape shares a gather.
const maxGatherAge = 10 * time.Second

// metricsHandler has scrapes that overlap share one gather, since each takes memory in step with the nodes.
// promhttp shares a gather for as long as any scrape is reading it, so a chain of overlapping scrapes
// would freeze the metrics. A new handler starts a new gather.
func metricsHandler(gatherer prometheus.Gatherer, logger *slog.Logger) http.HandlerFunc {
	var (
		mu      sync.Mutex
		handler http.Handler
		expires time.Time
	)
	current := func() http.Handler {
		mu.Lock()
		defer mu.Unlock()
		if now := time.Now(); now.After(expires) {
			expires = now.Add(maxGatherAge)
			handler = promhttp.HandlerFor(gatherer, promhttp.HandlerOpts{
				CoalesceGather:     true,
				DisableCompression: true, // Handler compresses every route.
				// One collector's fault must not blank the fleets' metrics.
				ErrorHandling: promhttp.ContinueOnError,
				ErrorLog:      slog.NewLogLogger(logger.Handler(), slog.LevelDebug),
			})
		}
		return handler
	}
	return func(w http.ResponseWriter, r *http.Request) { current().ServeHTTP(w, r) }
}

// CheckConfig validates exporter-toolkit's file, and the size of those that it names.
// YAML's errors quote values, and here those may be passwords, so they are left out.
func CheckConfig(file string) error {
	if file == "" {
		return nil
	}
	// The toolkit reads it for each connection. A pipe would be empty by then, and so ask for no login.
	text, err := input.ReadRegularFile(file, input.SettingsLimit)
	if err != nil {
		return err
	}
	var config toolkit.Config
	_ = yaml.Unmarshal([]byte(text), &config) // Validate names any fault.
	tls := &config.TLSConfig
	tls.SetDirectory(filepath.Dir(file))
	if err := input.CheckSize(input.SettingsLimit, tls.TLSCertPath, tls.TLSKeyPath, tls.ClientCAs); err != nil {
		return err
	}
	if err := toolkit.Validate(file); err != nil {
		return errors.New(regexp.MustCompile("(?s) `.*?`").ReplaceAllString(err.Error(), ""))
	}
	return nil
}

// Serve answers on listener until ctx ends. configFile, if not empty, is
// exporter-toolkit's file for TLS and basic auth.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, configFile string, logger *slog.Logger) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      writeTimeout,
		IdleTimeout:       5 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelDebug),
	}
	failed := make(chan error, 1)
	go func() {
		failed <- toolkit.Serve(listener, server, &toolkit.FlagConfig{WebConfigFile: &configFile}, logger)
	}()
	select {
	case err := <-failed:
		return fmt.Errorf("serving on %s: %w", listener.Addr(), err)
	case <-ctx.Done():
	}
	// A slow client does not get to delay the exit.
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 500*time.Millisecond)
	defer cancel()
	if err := server.Shutdown(grace); errors.Is(err, context.DeadlineExceeded) {
		return server.Close()
	}
	return nil
}

// These limits bound what readers can cost the daemon, however many there are and however slowly they read.
const (
	// maxHistoryReads is how many requests read history at once. Each holds some tens of megabytes.
	maxHistoryReads = 2
	// historyWait is how long a request waits for one of them to end.
	historyWait = 10 * time.Second
	// retryAfter is in seconds.
	retryAfter = "5"

	// A client must take each chunk of an answer within stallTimeout, and keep us waiting for at most writeTimeout in all.
	chunkBytes   = 32 << 10
	stallTimeout = 5 * time.Second
	writeTimeout = time.Minute
)

// LimitHistoryReads returns middleware for the routes that read history. All
// that it wraps share one semaphore, and a request that waits too long gets 503.
func LimitHistoryReads() func(http.Handler) http.Handler {
	semaphore := make(chan struct{}, maxHistoryReads)
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			select {
			case semaphore <- struct{}{}:
				defer func() { <-semaphore }()
				next.ServeHTTP(w, r)
			case <-time.After(historyWait):
				w.Header().Set("Retry-After", retryAfter)
				http.Error(w, "Too many people are reading history at once. Try again in a few seconds. Metrics and advice are not affected.", http.StatusServiceUnavailable)
			case <-r.Context().Done():
			}
		})
	}
}

// deadlineWriter cuts off a client that stops reading, which would otherwise hold
// the semaphore, or a scrape's memory. The time that a handler takes to work is not counted.
type deadlineWriter struct {
	http.ResponseWriter
	waited time.Duration
}

func (w *deadlineWriter) Write(data []byte) (written int, err error) {
	// A writer with no deadlines, as in a test, needs none.
	allow := func(d time.Duration) {
		_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(d))
	}
	for chunk := range slices.Chunk(data, chunkBytes) {
		start := time.Now()
		allow(min(stallTimeout, writeTimeout-w.waited))
		n, err := w.ResponseWriter.Write(chunk)
		written, w.waited = written+n, w.waited+time.Since(start)
		if err != nil {
			return written, err
		}
	}
	allow(writeTimeout) // HTTP/2 ends a stream at its deadline, even between writes.
	return written, nil
}

// Unwrap serves [http.ResponseController].
func (w *deadlineWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
