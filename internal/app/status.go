package app

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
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
	c.Server = slices.DeleteFunc(c.Server, func(url string) bool { return url == "" }) // An empty variable names no server.
	status, gap := c.read(ctx, logger)
	if status == nil {
		return gap
	}
	status, err := status.Only(choice)
	if err != nil {
		return errors.Join(gap, err)
	}
	if len(c.Server) == 0 && !status.Answered() {
		gap = errors.New("no node answered")
	}
	return errors.Join(gap, c.Output.print(status))
}

func (c *Status) read(ctx context.Context, logger *slog.Logger) (*api.Status, error) {
	if len(c.Server) == 0 {
		views, err := pollOnce(ctx, c.PollFlags, logger)
		if err != nil {
			return nil, err
		}
		return api.NewStatus(views), nil
	}
	clients := make([]*api.Client, len(c.Server))
	for i, server := range c.Server {
		var err error
		if clients[i], err = api.NewClient(server); err != nil {
			return nil, Usage(err)
		}
	}
	return api.GetStatus(ctx, clients)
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
