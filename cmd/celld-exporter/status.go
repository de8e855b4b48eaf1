package main

import (
	"context"
	"errors"
	"log/slog"

	"github.com/alecthomas/kong"

	"github.com/celld-exporter/celld-exporter/internal/app"
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
)

type statusCmd struct {
	Server string `placeholder:"URL" help:"Ask the daemon at this URL, which knows the past, instead of polling once. --fleet then picks one of its fleets."`
	Output format `enum:"text,json" default:"text" help:"The format: ${enum}."`

	Poll app.PollFlags `embed:""`
}

func (c *statusCmd) Run(ctx context.Context, logger *slog.Logger, line *kong.Context) error {
	status, err := c.report(ctx, logger)
	// The variable of that name is the daemon's, and would hide fleets from a status run beside it.
	if err == nil && onCommandLine(line, "fleet") {
		status, err = status.Only(c.Poll.Fleets.Fleet)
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
			return api.Status{}, app.Usage(err)
		}
		return api.GetStatus(ctx, client)
	}
	views, err := app.PollOnce(ctx, c.Poll, logger)
	return api.NewStatus(views), err
}
