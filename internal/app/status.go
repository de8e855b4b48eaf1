package app

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
)

// StatusFlags say whose status to give, and how much of it.
type StatusFlags struct {
	Server []string       `sep:"none" placeholder:"URL" help:"Ask the daemon at this URL, which knows the past, instead of polling once. Repeatable. --fleet then picks one fleet."`
	Label  fleet.Selector `sep:"none" env:"-" placeholder:"NAME=VALUE" help:"Show only the fleets with this label. Repeatable."`
	All    bool           `env:"-" help:"Show every fleet in full, with its nodes and findings."`

	Poll PollFlags `embed:""`
}

// Status polls once, or asks daemons, and chooses among the fleets; name may be empty. There may be both a
// status to print and an error, as when one daemon of several is down, or when no node answers.
func Status(ctx context.Context, flags StatusFlags, name string, logger *slog.Logger) (*api.Status, error) {
	flags.Server = slices.DeleteFunc(flags.Server, func(url string) bool { return url == "" }) // An empty variable names no server.
	status, gap := readStatus(ctx, flags, logger)
	if status == nil {
		return nil, gap
	}
	status, err := status.Only(api.Choice{Fleet: name, Labels: flags.Label, All: flags.All})
	if err == nil && len(flags.Server) == 0 && !status.Answered() {
		err = errors.New("no node answered")
	}
	return status, errors.Join(gap, err)
}

func readStatus(ctx context.Context, flags StatusFlags, logger *slog.Logger) (*api.Status, error) {
	if len(flags.Server) == 0 {
		views, err := PollOnce(ctx, flags.Poll, logger)
		if err != nil {
			return nil, err
		}
		return api.NewStatus(views), nil
	}
	clients := make([]*api.Client, len(flags.Server))
	for i, server := range flags.Server {
		var err error
		if clients[i], err = api.NewClient(server); err != nil {
			return nil, Usage(err)
		}
	}
	return api.GetStatus(ctx, clients)
}
