package main

import (
	"context"
	"errors"
	"log/slog"

	"github.com/alecthomas/kong"

	"github.com/celld-exporter/celld-exporter/internal/daemon"
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
)

type statusCmd struct {
	Server string `placeholder:"URL" help:"Ask the daemon at this URL, which knows the past, instead of polling once. --fleet then picks one of its fleets."`
	Output format `enum:"text,json" default:"text" help:"The format: ${enum}."`

	Fleets  fleetFlags   `embed:""`
	Latency latencyFlags `embed:""`
}

func (c *statusCmd) Run(ctx context.Context, logger *slog.Logger, line *kong.Context) error {
	status, err := c.report(ctx, logger)
	// The variable of that name is the daemon's, and would hide fleets from a status run beside it.
	if err == nil && onCommandLine(line, "fleet") {
		status, err = status.Only(c.Fleets.Config.Fleet)
	}
	if err != nil {
		return err
	}
	err = c.Output.print(report.Status{Status: status})
	if err == nil && c.Server == "" && !status.Answered() {
		return errors.New("no node answered")
	}
	return err
}

func (c *statusCmd) report(ctx context.Context, logger *slog.Logger) (api.Status, error) {
	if c.Server != "" {
		client, err := api.NewClient(c.Server)
		if err != nil {
			return api.Status{}, usageError{err}
		}
		return api.GetStatus(ctx, client)
	}
	w := newWiring(ctx, logger, true)
	defer w.close()
	for _, attach := range []func(*wiring) error{c.Fleets.attach, c.Latency.attach} {
		if err := attach(w); err != nil {
			return api.Status{}, err
		}
	}
	return api.NewStatus(daemon.Once(ctx, w.daemon)), ctx.Err()
}
