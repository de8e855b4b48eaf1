// Package app puts the parts together. Each command's flags go in, and one call runs it.
package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"

	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/daemon"
	"github.com/celld-exporter/celld-exporter/internal/daemon/latency"
	"github.com/celld-exporter/celld-exporter/internal/discovery"
	"github.com/celld-exporter/celld-exporter/internal/discovery/kube"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/promapi"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// ErrUsage is in every error that is the fault of a flag or of the configuration.
var ErrUsage = errors.New("bad usage")

// Usage marks err as [ErrUsage], and keeps its text.
func Usage(err error) error { return usageError{err} }

type usageError struct{ error }

func (e usageError) Unwrap() []error { return []error{e.error, ErrUsage} }

// Fleets are the fleets that the flags describe.
type Fleets struct {
	*discovery.Resolver
	Config *config.Config
	// Cluster is nil outside Kubernetes.
	Cluster *kube.Cluster
}

// findFleets loads the configuration, and looks for the fleets once. The cluster is watched until ctx ends.
func findFleets(ctx context.Context, flags config.Flags, logger *slog.Logger) (*Fleets, error) {
	f, err := newFleets(flags, func() []fleet.View { return nil }, logger)
	if err != nil {
		return nil, err
	}
	return f, f.discover(ctx)
}

// newFleets checks the flags and the file, and uses no network. views gives the latest polls.
func newFleets(flags config.Flags, views func() []fleet.View, logger *slog.Logger) (*Fleets, error) {
	cfg, err := config.Load(flags)
	if err != nil {
		return nil, Usage(err)
	}
	if !usesKubernetes(flags, cfg) {
		return &Fleets{Resolver: discovery.New(cfg, nil, logger), Config: cfg}, nil
	}
	namespaces, err := kube.ParseNamespaces(flags.Namespaces)
	if err != nil {
		return nil, Usage(fmt.Errorf("--namespace: %w", err))
	}
	labels, err := kube.ParseCopiedLabels(flags.WorkloadLabels)
	if err != nil {
		return nil, Usage(fmt.Errorf("--workload-label: %w", err))
	}
	client, err := kube.NewClient(flags.Kubeconfig)
	if err != nil {
		return nil, Usage(err)
	}
	cluster := kube.NewCluster(client, kube.Options{Namespaces: namespaces, Labels: labels, Views: views, Logger: logger})
	return &Fleets{Resolver: discovery.New(cfg, cluster, logger), Config: cfg, Cluster: cluster}, nil
}

func usesKubernetes(flags config.Flags, cfg *config.Config) bool {
	if flags.Kubernetes != nil {
		return bool(*flags.Kubernetes)
	}
	inPod := os.Getenv("KUBERNETES_SERVICE_HOST") != ""
	return flags.Kubeconfig != "" || len(flags.Namespaces) > 0 || inPod && !cfg.ListsNodes()
}

// discover waits for a first look at the cluster, and at each name and file. It fails only if the cluster cannot be read.
func (f *Fleets) discover(ctx context.Context) (err error) {
	if f.Cluster != nil {
		go f.Cluster.Run(ctx)
		err = f.Cluster.Wait(ctx)
	}
	f.Refresh(ctx)
	return err
}

// PollFlags say what to poll.
type PollFlags struct {
	Fleets config.Flags `embed:""`

	PrometheusURL        string `name:"prometheus-url" placeholder:"URL" help:"The Prometheus to read latency from, for fleets with a p95LatencyMs target."`
	PrometheusConfigFile string `name:"prometheus.config.file" placeholder:"FILE" help:"Prometheus HTTP client settings for that URL: credentials, TLS and headers."`

	Cluster      string            `placeholder:"NAME" help:"The cluster or site that the fleets are in. It picks their series in Prometheus, and keeps namesakes apart in a review."`
	ClusterLabel promapi.LabelName `default:"cluster" placeholder:"LABEL" help:"The label that tells clusters apart in Prometheus (default: ${default})."`
}

func (f *PollFlags) cluster() promapi.Cluster {
	return promapi.Cluster{Label: f.ClusterLabel, Name: strings.TrimSpace(f.Cluster)}
}

// pollOnce polls every fleet once, and gives the advice that a daemon with no past would.
func pollOnce(ctx context.Context, flags PollFlags, logger *slog.Logger) ([]fleet.View, error) {
	prometheus, err := Prometheus(flags.PrometheusURL, flags.PrometheusConfigFile)
	if err != nil {
		return nil, err
	}
	fleets, err := findFleets(ctx, flags.Fleets, logger)
	if err != nil {
		return nil, err
	}
	opts := daemon.Options{Source: fleets, Interval: fleets.Config.PollInterval, Timeout: fleets.Config.PollTimeout, Logger: logger}
	if prometheus != nil {
		reader := latency.NewPrometheus(prometheus, flags.cluster())
		opts.Latency = func(spec fleet.Spec) recommend.Latency { return reader.Read(ctx, spec) }
	}
	return daemon.Once(ctx, opts), ctx.Err()
}

// Prometheus returns the client that --prometheus-url and --prometheus.config.file describe, or nil if neither is given.
func Prometheus(url, configFile string) (v1.API, error) {
	if url == "" && configFile == "" {
		return nil, nil
	} else if url == "" {
		return nil, Usage(errors.New("--prometheus.config.file needs --prometheus-url"))
	}
	address, err := promapi.ParseURL(url)
	if err != nil {
		return nil, Usage(fmt.Errorf("--prometheus-url: %w", err))
	}
	settings, err := promapi.LoadConfig(configFile)
	if err != nil {
		return nil, Usage(fmt.Errorf("--prometheus.config.file: %w", err))
	}
	api, err := promapi.New(address, settings)
	if err != nil {
		return nil, Usage(fmt.Errorf("--prometheus.config.file: %w", err))
	}
	return api, nil
}
