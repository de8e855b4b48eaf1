package main

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"os/signal"
	"strconv"
	"sync/atomic"
	"syscall"

	"github.com/prometheus/client_golang/prometheus/collectors"
	versioncollector "github.com/prometheus/client_golang/prometheus/collectors/version"
	"github.com/prometheus/common/version"

	"github.com/celld-exporter/celld-exporter/docs"
	"github.com/celld-exporter/celld-exporter/exporter"
	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/daemon"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/web"
	"github.com/celld-exporter/celld-exporter/internal/web/manual"
)

type serveCmd struct {
	Fleets   fleetFlags    `embed:""`
	Failover failoverFlags `embed:""`
	Latency  latencyFlags  `embed:""`
	History  historyFlags  `embed:""`

	ListenAddress string        `name:"web.listen-address" default:":10810" placeholder:"HOST:PORT" help:"Where to serve (default: ${default})."`
	WebConfigFile string        `name:"web.config.file" placeholder:"FILE" help:"A Prometheus web configuration, for TLS and basic auth."`
	External      externalFlags `embed:""`
}

func (c *serveCmd) Run(ctx context.Context, logger *slog.Logger) error {
	hangup := make(chan os.Signal, 1)
	signal.Notify(hangup, syscall.SIGHUP)
	defer signal.Stop(hangup)
	if err := web.CheckConfig(c.WebConfigFile); err != nil {
		return usageError{fmt.Errorf("--web.config.file: %w", err)}
	}
	// Listening first lets a second copy fail before it touches history or a Lease.
	listener, err := listen(c.ListenAddress)
	if err != nil {
		return err
	}
	defer listener.Close()

	w := newWiring(ctx, logger, false)
	defer w.close()
	w.external = c.External.URL
	var running atomic.Pointer[daemon.Daemon]
	w.views = func() []fleet.View {
		if d := running.Load(); d != nil {
			return d.Views()
		}
		return nil
	}
	attachHistory := func(w *wiring) error { return c.History.attach(w, &c.Latency) }
	for _, attach := range []func(*wiring) error{c.Fleets.attach, c.Latency.attach, attachHistory, c.Failover.attach} {
		if err := attach(w); ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
	}
	reloader := config.NewWatcher(c.Fleets.Config, w.config, logger)
	w.registry.MustRegister(reloader)
	w.start(func(ctx context.Context) { reloader.Run(ctx, hangup, w.resolver.SetConfig) })
	w.start(w.resolver.Run)

	running.Store(daemon.New(w.daemon))
	return serve(w, running.Load(), listener, c.WebConfigFile)
}

// listen opens the address in --web.listen-address.
func listen(address string) (net.Listener, error) {
	_, port, _ := net.SplitHostPort(address) // The port is empty on an error.
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return nil, usageError{fmt.Errorf("--web.listen-address must be HOST:PORT or :PORT, not %q", address)}
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --web.listen-address", err)
	}
	return listener, nil
}

// serve runs a daemon and its routes until the command ends.
func serve(w *wiring, d *daemon.Daemon, listener net.Listener, webConfigFile string) error {
	defaultGOGC(50) // Polls make little garbage, so collecting early costs little CPU.
	respectMemoryLimit(w)
	w.logger.Info("starting", "version", version.Info(), "fleets", len(w.daemon.Source.Fleets()))
	w.registry.MustRegister(d, versioncollector.NewCollector("celld_exporter"),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	w.registry.MustRegister(externalInfo(w.external)...)
	w.start(d.Run)
	maps.Copy(w.routes, manual.Routes(docs.Pages))
	handler := web.Handler(web.Options{
		Views: d.Views, Ready: d.Ready, Routes: w.routes, External: w.external,
		Metrics: web.MetricsHandler(w.registry, exporter.NewCollector(withPages(d.Exported, w.external)).Families(), w.logger),
	})
	return web.Serve(w.ctx, listener, handler, webConfigFile, w.logger)
}
