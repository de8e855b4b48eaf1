package app

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/celld-exporter/celld-exporter/internal/daemon"
	"github.com/celld-exporter/celld-exporter/internal/demo"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
)

// Demo serves simulated fleets. It takes no source of nodes and no data folder, so it can touch nothing real.
type Demo struct {
	WebFlags `embed:""`
}

// Run serves until ctx ends.
func (c *Demo) Run(ctx context.Context, logger *slog.Logger) error {
	listener, err := listen(c.ListenAddress)
	if err != nil {
		return err
	}
	defer listener.Close()

	dir, err := os.MkdirTemp("", "celld-exporter-demo-")
	if err != nil {
		return fmt.Errorf("the demo needs a temporary folder, which TMPDIR can name: %w", err)
	}
	defer os.RemoveAll(dir)
	store, err := history.Open(history.Options{Dir: dir, Logger: logger})
	if err != nil {
		return err
	}
	defer closeHistory(store, logger)

	fleets := demo.Fleets(time.Now())
	if err := demo.Backfill(ctx, store, fleets); ctx.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}
	live, err := demo.Start(fleets)
	if err != nil {
		return err
	}
	defer live.Close()

	fmt.Fprint(os.Stderr, welcome(fleets, os.Args[0], listener.Addr().(*net.TCPAddr)))
	logStart(logger, listener, "")
	opts := daemon.Options{Source: live, Interval: demo.PollInterval, Timeout: demo.PollInterval, Logger: logger}
	return newServer(opts, store, c.ExternalURL, nil).run(ctx, listener, "")
}

// welcome says what the fleets show and where to look, given the program's path and the address that it serves.
func welcome(fleets []demo.Fleet, program string, address *net.TCPAddr) string {
	url := "http://" + address.String()
	if address.IP.IsUnspecified() {
		url = fmt.Sprintf("http://localhost:%d", address.Port)
	}

	var text strings.Builder
	text.WriteString("These fleets, and their four weeks of history, are simulated.\nTheir windows last seconds, where real ones last minutes.\n\n")
	for _, f := range fleets {
		fmt.Fprintf(&text, "  %-10s %s\n", f.Name, f.Shows)
	}
	fmt.Fprintf(&text, "\n  Pages      %s/\n", url)
	fmt.Fprintf(&text, "  Status     %s status --server %s\n", shellescape.Quote(program), shellescape.Quote(url))
	fmt.Fprintf(&text, "  Review     %s review --server %s\n", shellescape.Quote(program), shellescape.Quote(url))
	fmt.Fprintf(&text, "  Advice     %s%s\n", url, api.RecommendationsPath)
	fmt.Fprintf(&text, "  Metrics    %s/metrics\n\nPress Ctrl-C to stop.\n\n", url)
	return text.String()
}
