package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/daemon/latency"
	"github.com/celld-exporter/celld-exporter/internal/discovery/kube"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/history/fromprom"
	"github.com/celld-exporter/celld-exporter/internal/input"
	"github.com/celld-exporter/celld-exporter/internal/promapi"
	"github.com/celld-exporter/celld-exporter/internal/web"
	"github.com/celld-exporter/celld-exporter/internal/words"
)

// Serve is the daemon.
type Serve struct {
	PollFlags `embed:""`

	LeaderElect    bool   `help:"Export only while holding the shard's Lease, so that other replicas can stand by."`
	LeaseName      string `name:"leader-elect.name" default:"celld-exporter" placeholder:"NAME" help:"The Lease's name, before the shard's number (default: ${default})."`
	LeaseNamespace string `name:"leader-elect.namespace" placeholder:"NAME" help:"The Lease's namespace (default: the pod's, or that of the kubeconfig's context)."`
	Shard          *int   `placeholder:"N" help:"This replica's shard, from 0 (default: the StatefulSet ordinal in the host name, modulo --total-shards)."`
	TotalShards    int    `default:"1" placeholder:"N" help:"How many shards share the fleets (default: ${default})."`

	DataDir   string          `default:"data" placeholder:"DIR" help:"The folder for history (default: ${default})."`
	Retention config.Duration `name:"history.retention" default:"90d" placeholder:"DURATION" help:"How long history is kept (default: ${default})."`
	Backfill  config.Duration `name:"history.backfill" placeholder:"DURATION" help:"Fill what history lacks of this long, such as 28d, from --prometheus-url."`

	WebFlags      `embed:""`
	WebConfigFile string `name:"web.config.file" placeholder:"FILE" help:"A Prometheus web configuration, for TLS and basic auth."`
}

// Run polls and serves until ctx ends.
func (c *Serve) Run(ctx context.Context, logger *slog.Logger) error {
	hangup := make(chan os.Signal, 1)
	signal.Notify(hangup, syscall.SIGHUP)
	defer signal.Stop(hangup)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	// Bad usage, and a second copy on the same port, fail before history or a Lease is touched.
	if err := c.check(); err != nil {
		return Usage(err)
	}
	var s *server
	views := func() []fleet.View { return s.daemon.Views() } // Nothing calls it until s is made.
	fleets, err := newFleets(c.PollFlags, views, logger)
	if err != nil {
		return err
	}
	shard, err := c.shard()
	if err != nil {
		return Usage(err)
	}
	election, err := c.election(fleets, shard, logger)
	if err != nil {
		return err
	}
	listener, err := listen(c.ListenAddress)
	if err != nil {
		return err
	}
	defer listener.Close()
	logStart(logger, listener, c.WebConfigFile)

	recording := history.Options{Dir: c.DataDir, Retention: time.Duration(c.Retention), Cluster: fleets.series.Name, Logger: logger}
	if address, err := promapi.ParseURL(c.PrometheusURL); err == nil {
		recording.PrometheusURL = input.ShowURL(address)
	}
	store, err := history.Open(recording)
	if err != nil {
		return err
	}
	defer closeHistory(store, logger)

	opts := fleets.daemonOptions(logger)
	opts.Shard, opts.Shards, opts.Owns = shard.Index, shard.Total, shard.Owns
	reloader := config.NewWatcher(c.Fleets, fleets.config, logger)
	collectors := []prometheus.Collector{reloader}
	tasks := []task{fleets.Run, func(ctx context.Context) { reloader.Run(ctx, hangup, fleets.SetConfig) }}
	if fleets.cluster != nil {
		collectors = append(collectors, fleets.cluster)
	}
	if election != nil {
		opts.Leading = election.Leading
		tasks = append(tasks, election.Run)
	}
	if fleets.prometheus != nil {
		opts.Latency = latency.NewCache(ctx, latency.NewPrometheus(fleets.prometheus, fleets.series), opts.Interval).Latest
	}
	if c.Backfill > 0 {
		backfill := fromprom.Backfill{API: fleets.prometheus, Cluster: fleets.series, Store: store, Period: time.Duration(c.Backfill), Views: views, Logger: logger}
		tasks = append(tasks, backfill.Run)
	}
	s = newServer(opts, store, c.ExternalURL, reloader.Err, collectors...)

	_ = fleets.discover(ctx) // A daemon outlasts a control plane that is away, and has logged the fault by now.
	if ctx.Err() != nil {
		return nil
	}
	return s.run(ctx, listener, c.WebConfigFile, tasks...)
}

func (c *Serve) check() error {
	switch {
	case time.Duration(c.Retention) < 24*time.Hour:
		// Whoever writes 3m most likely means months, and history that is deleted cannot be had again.
		return fmt.Errorf("--history.retention is %s, and must be at least a day; m means minutes, so write three months as 90d", words.Duration(time.Duration(c.Retention)))
	case c.Backfill > 0 && c.PrometheusURL == "":
		return errors.New("--history.backfill needs --prometheus-url")
	case c.Backfill > c.Retention:
		return errors.New("--history.backfill is longer than --history.retention, so what it filled would be deleted")
	}
	if err := web.CheckConfig(c.WebConfigFile); err != nil {
		return fmt.Errorf("--web.config.file: %w", err)
	}
	return nil
}

func (c *Serve) shard() (kube.Shard, error) {
	switch {
	case c.TotalShards < 1:
		return kube.Shard{}, errors.New("--total-shards must be at least 1")
	case c.Shard != nil && (*c.Shard < 0 || *c.Shard >= c.TotalShards):
		return kube.Shard{}, fmt.Errorf("--shard is %d, but with --total-shards=%d it must be from 0 to %d", *c.Shard, c.TotalShards, c.TotalShards-1)
	case c.Shard != nil:
		return kube.Shard{Index: *c.Shard, Total: c.TotalShards}, nil
	case c.TotalShards == 1:
		return kube.Shard{Total: 1}, nil
	}
	host, err := os.Hostname()
	if err != nil {
		return kube.Shard{}, err
	}
	return kube.ShardOfPod(host, c.TotalShards)
}

// election returns nil without --leader-elect. Replicas that poll listed nodes may elect through Kubernetes too.
func (c *Serve) election(fleets *fleets, shard kube.Shard, logger *slog.Logger) (_ *kube.Election, err error) {
	if !c.LeaderElect {
		return nil, nil
	}
	var client *kube.Client
	if fleets.cluster != nil {
		client = fleets.cluster.Client()
	} else if client, err = kube.NewClient(c.Fleets.Kubeconfig); err != nil {
		return nil, Usage(err)
	}
	return kube.NewElection(client, cmp.Or(c.LeaseNamespace, client.Namespace), c.LeaseName+"-"+strconv.Itoa(shard.Index), logger)
}
