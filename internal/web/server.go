// Package web serves the exporter's routes, all of them read-only.
package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"regexp"
	"time"

	toolkit "github.com/prometheus/exporter-toolkit/web"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/input"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
)

// Options say what to serve.
type Options struct {
	Views   func() []fleet.View
	Ready   func() bool
	Metrics http.Handler
	// Routes are more handlers, by their [http.ServeMux] patterns.
	Routes map[string]http.Handler
	// External may have a path, under which every route is served too.
	External ExternalURL
}

// Handler returns every route.
func Handler(opts Options) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", opts.Metrics)
	mux.HandleFunc("GET /-/healthy", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "healthy\n")
	})
	mux.HandleFunc("GET /-/ready", func(w http.ResponseWriter, _ *http.Request) {
		if !opts.Ready() {
			http.Error(w, "the first polls have not finished", http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ready\n")
	})
	mux.Handle("GET "+api.RecommendationsPath, newSharedBody("application/json", func(w io.Writer) error {
		return api.WriteRecommendations(w, opts.Views())
	}))
	mux.Handle("GET "+api.FleetsPath, newSharedBody("application/json", func(w io.Writer) error {
		return api.WriteFleets(w, opts.Views())
	}))
	for pattern, handler := range opts.Routes {
		mux.Handle(pattern, handler)
	}
	routes := opts.External.mount(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "every route is read-only", http.StatusMethodNotAllowed)
			return
		}
		routes.ServeHTTP(w, r)
	})
}

// CheckConfig validates exporter-toolkit's file. YAML's errors quote values,
// and here those may be passwords, so they are left out.
func CheckConfig(file string) error {
	if err := input.CheckSize(input.SettingsLimit, file); err != nil {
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
		WriteTimeout:      time.Minute,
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
