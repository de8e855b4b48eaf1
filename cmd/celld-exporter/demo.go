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
	"github.com/celld-exporter/celld-exporter/internal/history"
)

// demoCmd takes none of serve's sources of nodes, and no data folder, so it can touch nothing real.
type demoCmd struct {
	ListenAddress string        `name:"web.listen-address" default:"127.0.0.1:10810" placeholder:"HOST:PORT" help:"Where to serve (default: ${default})."`
	External      externalFlags `embed:""`
}

func (c *demoCmd) Run(ctx context.Context, logger *slog.Logger) error {
	listener, err := listen(c.ListenAddress)
	if err != nil {
		return err
	}
	defer listener.Close()

	w := newWiring(ctx, logger, false)
	defer w.close()
	w.external = c.External.URL
	fleets := demo.Fleets(time.Now())
	if err := attachDemoHistory(w, fleets); ctx.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}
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

// attachDemoHistory keeps history in a temporary folder that goes with the demo.
func attachDemoHistory(w *wiring, fleets []demo.Fleet) error {
	dir, err := os.MkdirTemp("", "celld-exporter-demo-")
	if err != nil {
		return fmt.Errorf("the demo needs a temporary folder, which TMPDIR can name: %w", err)
	}
	w.onClose(func() { os.RemoveAll(dir) })
	store, err := history.Open(history.Options{Dir: dir, Logger: w.logger})
	if err != nil {
		return err
	}
	w.useHistory(store)
	return demo.Backfill(w.ctx, store, fleets)
}
