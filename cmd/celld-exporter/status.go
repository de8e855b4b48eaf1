package main

import (
	"context"
	"errors"
	"log/slog"

	"github.com/alecthomas/kong"

	"github.com/celld-exporter/celld-exporter/internal/app"
)

type statusCmd struct {
	Flags  app.StatusFlags `embed:""`
	Output format          `enum:"text,json" default:"text" help:"The format: ${enum}."`
}

func (c *statusCmd) Run(ctx context.Context, logger *slog.Logger, line *kong.Context) error {
	// Only a typed --fleet chooses a fleet. Its variable is the daemon's, and would hide fleets from a status run beside it.
	var chosen string
	switch timesTyped(line, "fleet") {
	case 0:
	case 1:
		chosen = c.Flags.Poll.Fleets.Fleet
	default:
		return app.Usage(errors.New("status takes one --fleet; to see several, use --label or --all"))
	}
	status, err := app.Status(ctx, c.Flags, chosen, logger)
	if status == nil {
		return err
	}
	return errors.Join(err, c.Output.print(status))
}
