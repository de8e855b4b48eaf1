package main

import (
	"context"
	"io"
	"log"
	"log/slog"
	"net/http"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/daemon"
	"github.com/celld-exporter/celld-exporter/internal/discovery"
	"github.com/celld-exporter/celld-exporter/internal/discovery/kube"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/web"
)

// wiring is what each group of flags attaches its feature to.
type wiring struct {
	ctx    context.Context
	logger *slog.Logger
	// once is true for a command that looks once and exits.
	once bool

	config *config.Config
	// cluster is nil outside Kubernetes.
	cluster  *kube.Cluster
	resolver *discovery.Resolver
	daemon   daemon.Options
	// views is empty until the daemon runs.
	views    func() []fleet.View
	registry *prometheus.Registry
	routes   map[string]http.Handler
	external web.ExternalURL

	cancel  context.CancelFunc
	tasks   sync.WaitGroup
	closers []func()
}

func newWiring(ctx context.Context, logger *slog.Logger, once bool) *wiring {
	// net/http writes a node's surplus bytes to the standard log, and they may name cells.
	log.SetOutput(io.Discard)
	w := &wiring{
		logger: logger, once: once, registry: prometheus.NewRegistry(), routes: map[string]http.Handler{},
		daemon: daemon.Options{Logger: logger},
		views:  func() []fleet.View { return nil },
	}
	w.ctx, w.cancel = context.WithCancel(ctx)
	return w
}

// start runs a task until the command ends.
func (w *wiring) start(task func(context.Context)) { w.tasks.Go(func() { task(w.ctx) }) }

// onClose adds something to do once every task has ended.
func (w *wiring) onClose(closer func()) { w.closers = append(w.closers, closer) }

func (w *wiring) close() {
	w.cancel()
	w.tasks.Wait()
	for _, closer := range slices.Backward(w.closers) {
		closer()
	}
}

// fleetFlags say which fleets there are, and how to size them.
type fleetFlags struct {
	Config  config.Flags `embed:""`
	Cluster clusterFlags `embed:""`
}

// attach loads the configuration and finds the fleets, which w.resolver then has.
func (f *fleetFlags) attach(w *wiring) error {
	var err error
	if w.config, err = config.Load(f.Config); err != nil {
		return usageError{err}
	}
	if err := f.Cluster.attach(w); err != nil {
		return err
	}
	var cluster discovery.Cluster
	if w.cluster != nil {
		cluster = w.cluster
	}
	w.resolver = discovery.New(w.config, cluster, w.logger)
	w.resolver.Refresh(w.ctx)
	w.daemon.Source, w.daemon.Interval, w.daemon.Timeout = w.resolver, w.config.PollInterval, w.config.PollTimeout
	return nil
}
