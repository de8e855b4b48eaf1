package app

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	versioncollector "github.com/prometheus/client_golang/prometheus/collectors/version"
	"github.com/prometheus/common/version"

	"github.com/celld-exporter/celld-exporter/exporter"
	"github.com/celld-exporter/celld-exporter/internal/daemon"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/internal/web"
	"github.com/celld-exporter/celld-exporter/internal/web/pages"
)

// WebFlags say where the pages, the API and the metrics are served. They have no
// login, and list addresses that can stop a node, so the default is loopback.
type WebFlags struct {
	ListenAddress string          `name:"web.listen-address" default:"127.0.0.1:10810" placeholder:"HOST:PORT" help:"Where to serve; :10810 is every interface (default: ${default})."`
	ExternalURL   web.ExternalURL `name:"web.external-url" placeholder:"URL" help:"Where people reach the pages, with any path prefix. Alerts and dashboards link to it."`
}

// server is a daemon with its routes, for real fleets and the demo's alike.
type server struct {
	daemon  *daemon.Daemon
	handler http.Handler
	tasks   []task
	logger  *slog.Logger
}

// task runs until its context ends.
type task func(context.Context)

// newServer returns a server that does nothing until it is run. more are collectors to export beside its own.
func newServer(opts daemon.Options, store *history.Store, external web.ExternalURL, reloadError func() error, more ...prometheus.Collector) *server {
	outlooks := new(review.Outlooks)
	opts.History = store
	d := daemon.New(opts)

	registry := prometheus.NewRegistry()
	registry.MustRegister(d, store, versioncollector.NewCollector("celld_exporter"),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(more...)
	if external.String() != "" { // A standby has it too, so that alerts about the exporter can link to a runbook.
		registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "celld_exporter_web_info", Help: "1, with the address at which people reach the pages; absent without --web.external-url.",
			ConstLabels: prometheus.Labels{"url": external.String()},
		}, func() float64 { return 1 }))
	}
	registry.MustRegister(exporter.NewCollector(func() []exporter.Fleet { return d.Exported(external.FleetPage) }))

	routes := pages.Routes(pages.Options{Views: d.Views, Store: store, Outlooks: outlooks, ExternalURL: external.String(), ReloadError: reloadError})
	handler := web.Handler(web.Options{
		Views: d.Views, Ready: d.Ready, Routes: routes, External: external,
		Metrics: registry, Logger: opts.Logger,
	})
	tasks := []task{d.Run, func(ctx context.Context) { outlooks.Run(ctx, store) }}
	return &server{daemon: d, handler: handler, tasks: tasks, logger: opts.Logger}
}

// run serves until ctx ends, with more tasks beside the server's own, and returns once all have stopped.
func (s *server) run(ctx context.Context, listener net.Listener, webConfigFile string, more ...task) error {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	defaultGOGC(50) // Polls make little garbage, so collecting early costs little CPU.
	// The collector works harder near the cgroup's limit, which a pod's resize can move. Go does not count SQLite, or the program's code.
	if _, err := memlimit.Set(memlimit.WithRatio(0.8), memlimit.WithRefreshInterval(ctx, time.Minute)); err != nil {
		s.logger.Debug("no memory limit could be read", "err", err)
	}
	for _, task := range slices.Concat(s.tasks, more) {
		running.Go(func() { task(ctx) })
	}
	return web.Serve(ctx, listener, s.handler, webConfigFile, s.logger)
}

// listen opens the address in --web.listen-address.
func listen(address string) (net.Listener, error) {
	_, port, _ := net.SplitHostPort(address) // The port is empty on an error.
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return nil, Usage(fmt.Errorf("--web.listen-address must be HOST:PORT or :PORT, not %q", address))
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --web.listen-address", err)
	}
	return listener, nil
}

// logStart says who can reach the listener, and how to change that.
func logStart(logger *slog.Logger, listener net.Listener, webConfigFile string) {
	address := listener.Addr().(*net.TCPAddr)
	access := "other machines, as --web.config.file allows"
	if address.IP.IsLoopback() {
		access = fmt.Sprintf("this machine only; to open it to others, give --web.listen-address=:%d", address.Port)
	} else if webConfigFile == "" {
		access = "other machines, with no login; --web.config.file adds one"
	}
	logger.Info("starting", "address", address.String(), "access", access, "version", version.Info())
}

func closeHistory(store *history.Store, logger *slog.Logger) {
	if err := store.Close(); err != nil {
		logger.Warn("some history was never written", "err", err)
	}
}
