package main

import (
	"errors"
	"fmt"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/latency"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// latencyFlags say where latency is read from.
type latencyFlags struct {
	URL        string `name:"prometheus-url" placeholder:"URL" help:"The Prometheus to read latency from, for fleets with a p95LatencyMs target."`
	ConfigFile string `name:"prometheus.config.file" placeholder:"FILE" help:"Prometheus HTTP client settings for that URL: credentials, TLS and headers."`
}

// attach sets w.daemon.Latency, which may wait for its reading when w.once is true.
func (f *latencyFlags) attach(w *wiring) error {
	if f.URL == "" && f.ConfigFile == "" {
		return nil
	}
	prometheus, err := f.prometheus()
	if err != nil {
		return usageError{err}
	}
	if w.once {
		w.daemon.Latency = func(spec fleet.Spec) recommend.Latency { return prometheus.Read(w.ctx, spec) }
		return nil
	}
	cache := latency.NewCache(w.ctx, prometheus, w.daemon.Interval)
	w.daemon.Latency = cache.Latest
	w.onClose(cache.Wait)
	return nil
}

func (f *latencyFlags) prometheus() (*latency.Prometheus, error) {
	if f.URL == "" {
		return nil, errors.New("--prometheus.config.file needs --prometheus-url")
	}
	address, err := latency.ParseURL(f.URL)
	if err != nil {
		return nil, fmt.Errorf("--prometheus-url: %w", err)
	}
	settings, err := latency.LoadConfig(f.ConfigFile)
	if err != nil {
		return nil, fmt.Errorf("--prometheus.config.file: %w", err)
	}
	prometheus, err := latency.NewPrometheus(address, settings)
	if err != nil {
		return nil, fmt.Errorf("--prometheus.config.file: %w", err)
	}
	return prometheus, nil
}
