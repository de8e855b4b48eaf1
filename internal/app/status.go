package app

import (
	"context"
	"errors"
	"log/slog"

	"github.com/alecthomas/kong"

	"github.com/celld-exporter/celld-exporter/internal/daemon"
	"github.com/celld-exporter/celld-exporter/internal/daemon/latency"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Status polls once, or asks daemons, and says which fleets need a person.
type Status struct {
	Server []string       `sep:"none" placeholder:"URL" help:"Ask the daemon at this URL, which knows the past, instead of polling once. Repeatable. --fleet then picks one fleet."`
	Label  fleet.Selector `sep:"none" env:"-" placeholder:"NAME=VALUE" help:"Show only the fleets with this label. Repeatable."`
	All    bool           `env:"-" help:"Show every fleet in full, with its nodes and findings."`
	Output format         `enum:"text,json" default:"text" help:"The format: ${enum}."`

	PollFlags `embed:""`
}

// Run may both print a status and fail, as when one daemon of several is down, or when no node answers.
func (c *Status) Run(ctx context.Context, logger *slog.Logger, line *kong.Context) error {
	choice := api.Choice{Labels: c.Label, All: c.All}
	// Only a typed --fleet chooses a fleet. Its variable is the daemon's, and would hide fleets from a status run beside it.
	if typed := timesTyped(line, "fleet"); typed > 1 {
		return Usage(errors.New("status takes one --fleet; to see several, use --label or --all"))
	} else if typed == 1 {
		choice.Fleet = c.Fleets.Fleet
	}
	servers, err := api.NewClients(c.Server)
	if err != nil {
		return Usage(err)
	}
	status, gap := c.read(ctx, servers, logger)
	if status == nil {
		return gap
	}
	if status, err = status.Only(choice); err != nil {
		return errors.Join(gap, err)
	}
	if len(servers) == 0 && !status.Answered() {
		gap = errors.New("no node answered")
	}
	return errors.Join(gap, c.Output.print(status))
}

func (c *Status) read(ctx context.Context, servers []*api.Client, logger *slog.Logger) (*api.Status, error) {
	if len(servers) > 0 {
		return api.GetStatus(ctx, servers)
	}
	fleets, err := findFleets(ctx, c.PollFlags, logger)
	if err != nil {
		return nil, err
	}
	opts := fleets.daemonOptions(logger)
	if fleets.prometheus != nil {
		reader := latency.NewPrometheus(fleets.prometheus, fleets.series)
		opts.Latency = func(spec fleet.Spec) recommend.Latency { return reader.Read(ctx, spec) }
	}
	views := daemon.Once(ctx, opts)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return api.NewStatus(views), nil
}

// timesTyped counts how often a flag is on the command line. A default or a variable does not count.
func timesTyped(line *kong.Context, flag string) (n int) {
	for _, part := range line.Path {
		if part.Flag != nil && part.Flag.Name == flag {
			n++
		}
	}
	return n
}
