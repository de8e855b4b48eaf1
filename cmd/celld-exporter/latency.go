package main

import (
	"errors"
	"fmt"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"

	"github.com/celld-exporter/celld-exporter/internal/daemon/latency"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/promapi"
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
	api, err := f.prometheus()
	if err != nil {
		return usageError{err}
	}
	prometheus := latency.NewPrometheus(api)
	if w.once {
		w.daemon.Latency = func(spec fleet.Spec) recommend.Latency { return prometheus.Read(w.ctx, spec) }
		return nil
	}
	cache := latency.NewCache(w.ctx, prometheus, w.daemon.Interval)
	w.daemon.Latency = cache.Latest
	w.onClose(cache.Wait)
	return nil
}

func (f *latencyFlags) prometheus() (v1.API, error) {
	if f.URL == "" {
		return nil, errors.New("--prometheus.config.file needs --prometheus-url")
	}
	address, err := promapi.ParseURL(f.URL)
	if err != nil {
		return nil, fmt.Errorf("--prometheus-url: %w", err)
	}
	settings, err := promapi.LoadConfig(f.ConfigFile)
	if err != nil {
		return nil, fmt.Errorf("--prometheus.config.file: %w", err)
	}
	api, err := promapi.New(address, settings)
	if err != nil {
		return nil, fmt.Errorf("--prometheus.config.file: %w", err)
	}
	return api, nil
}
