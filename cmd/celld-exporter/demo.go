package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/daemon"
	"github.com/celld-exporter/celld-exporter/internal/demo"
)

// demoCmd takes none of serve's sources of nodes, so it can poll nothing real.
type demoCmd struct {
	ListenAddress string `name:"web.listen-address" default:"127.0.0.1:10810" placeholder:"HOST:PORT" help:"Where to serve (default: ${default})."`
}

func (c *demoCmd) Run(ctx context.Context, logger *slog.Logger) error {
	if _, _, err := net.SplitHostPort(c.ListenAddress); err != nil {
		return usageError{fmt.Errorf("--web.listen-address must be HOST:PORT or :PORT: %w", err)}
	}
	listener, err := net.Listen("tcp", c.ListenAddress)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --web.listen-address", err)
	}
	defer listener.Close()

	w := newWiring(ctx, logger, false)
	defer w.close()
	fleets := demo.Fleets(time.Now())
	live, err := demo.Start(fleets)
	if err != nil {
		return err
	}
	w.onClose(live.Close)
	w.daemon.Source, w.daemon.Interval, w.daemon.Timeout = live, demo.PollInterval, demo.PollInterval
	d := daemon.New(w.daemon)
	w.views = d.Views

	fmt.Fprint(os.Stderr, demo.Welcome(fleets, os.Args[0], listener.Addr().(*net.TCPAddr)))
	return serve(w, d, listener, "")
}
