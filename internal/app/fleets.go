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
	"github.com/celld-exporter/celld-exporter/internal/discovery"
	"github.com/celld-exporter/celld-exporter/internal/discovery/kube"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/promapi"
)

// PollFlags say what to poll.
type PollFlags struct {
	Fleets config.Flags `embed:""`

	PrometheusURL        string `name:"prometheus-url" placeholder:"URL" help:"The Prometheus to read latency from, for fleets with a p95LatencyMs target."`
	PrometheusConfigFile string `name:"prometheus.config.file" placeholder:"FILE" help:"Prometheus HTTP client settings for that URL: credentials, TLS and headers."`

	Cluster      string            `placeholder:"NAME" help:"The cluster or site that the fleets are in. It picks their series in Prometheus, and keeps namesakes apart in a review."`
	ClusterLabel promapi.LabelName `default:"cluster" placeholder:"LABEL" help:"The label that tells clusters apart in Prometheus (default: ${default})."`
}

// fleets is the fleets that the flags describe, with what it takes to poll them. Every command that needs nodes starts from it.
type fleets struct {
	*discovery.Resolver
	config *config.Config
	// cluster is nil outside Kubernetes, and prometheus without --prometheus-url.
	cluster    *kube.Cluster
	prometheus v1.API
	// series picks this cluster's series in Prometheus.
	series promapi.Cluster
}

// newFleets checks the flags and the files, and uses no network. views gives the latest polls.
func newFleets(flags PollFlags, views func() []fleet.View, logger *slog.Logger) (f *fleets, err error) {
	f = &fleets{series: promapi.Cluster{Label: flags.ClusterLabel, Name: strings.TrimSpace(flags.Cluster)}}
	if f.prometheus, err = newPrometheus(flags.PrometheusURL, flags.PrometheusConfigFile); err != nil {
		return nil, Usage(err)
	}
	if f.config, err = config.Load(flags.Fleets); err != nil {
		return nil, Usage(err)
	}
	if !usesKubernetes(flags.Fleets, f.config) {
		f.Resolver = discovery.New(f.config, nil, logger)
		return f, nil
	}
	if f.cluster, err = newCluster(flags.Fleets, kube.Options{Views: views, Logger: logger}); err != nil {
		return nil, Usage(err)
	}
	f.Resolver = discovery.New(f.config, f.cluster, logger)
	return f, nil
}

// findFleets is newFleets and discover, for a command that runs once.
func findFleets(ctx context.Context, flags PollFlags, logger *slog.Logger) (*fleets, error) {
	f, err := newFleets(flags, func() []fleet.View { return nil }, logger)
	if err != nil {
		return nil, err
	}
	return f, f.discover(ctx)
}

// discover waits for a first look at the cluster, and at each name and file. It fails only if the cluster cannot be read.
// The cluster is then watched until ctx ends.
func (f *fleets) discover(ctx context.Context) (err error) {
	if f.cluster != nil {
		go f.cluster.Run(ctx)
		err = f.cluster.Wait(ctx)
	}
	f.Refresh(ctx)
	return err
}

func (f *fleets) daemonOptions(logger *slog.Logger) daemon.Options {
	return daemon.Options{Source: f, Interval: f.config.PollInterval, Timeout: f.config.PollTimeout, Logger: logger}
}

func usesKubernetes(flags config.Flags, cfg *config.Config) bool {
	if flags.Kubernetes != nil {
		return bool(*flags.Kubernetes)
	}
	inPod := os.Getenv("KUBERNETES_SERVICE_HOST") != ""
	return flags.Kubeconfig != "" || len(flags.Namespaces) > 0 || inPod && !cfg.ListsNodes()
}

func newCluster(flags config.Flags, opts kube.Options) (_ *kube.Cluster, err error) {
	if opts.Namespaces, err = kube.ParseNamespaces(flags.Namespaces); err != nil {
		return nil, fmt.Errorf("--namespace: %w", err)
	}
	if opts.Labels, err = kube.ParseCopiedLabels(flags.WorkloadLabels); err != nil {
		return nil, fmt.Errorf("--workload-label: %w", err)
	}
	client, err := kube.NewClient(flags.Kubeconfig)
	if err != nil {
		return nil, err
	}
	return kube.NewCluster(client, opts), nil
}

// newPrometheus returns the client that --prometheus-url and --prometheus.config.file describe, or nil if neither is given.
func newPrometheus(url, configFile string) (api v1.API, _ error) {
	if url == "" && configFile == "" {
		return nil, nil
	} else if url == "" {
		return nil, errors.New("--prometheus.config.file needs --prometheus-url")
	}
	address, err := promapi.ParseURL(url)
	if err != nil {
		return nil, fmt.Errorf("--prometheus-url: %w", err)
	}
	settings, err := promapi.LoadConfig(configFile)
	if err == nil {
		api, err = promapi.New(address, settings)
	}
	if err != nil {
		return nil, fmt.Errorf("--prometheus.config.file: %w", err)
	}
	return api, nil
}
