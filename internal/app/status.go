package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/alecthomas/kong"

	"github.com/celld-exporter/celld-exporter/internal/daemon"
	"github.com/celld-exporter/celld-exporter/internal/daemon/latency"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
	"github.com/celld-exporter/celld-exporter/internal/words"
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
	name, err := typedFleet(line)
	if err != nil {
		return Usage(err)
	}
	servers, err := api.NewClients(c.Server)
	if err != nil {
		return Usage(err)
	}
	status, gap := c.read(ctx, servers, logger)
	if status == nil {
		return gap
	}
	status.Whole = c.All || name != ""
	status.Fleets = slices.DeleteFunc(status.Fleets, func(f report.LiveFleet) bool {
		return name != "" && !f.ID().Matches(name) || !c.Label.Matches(f.Labels)
	})
	var asked []string
	if name != "" {
		asked = append(asked, "the name "+name)
	}
	for _, label := range c.Label {
		asked = append(asked, "the label "+label.String())
	}
	if len(status.Fleets) == 0 && len(asked) > 0 {
		return errors.Join(gap, fmt.Errorf("no fleet has %s; leave out --fleet and --label to see them all", words.List(asked, "and")))
	}
	answered := func(f report.LiveFleet) bool { return f.Advice.Recommended.IsKnown() }
	if len(servers) == 0 && !slices.ContainsFunc(status.Fleets, answered) {
		gap = errors.New("no node answered")
	}
	return errors.Join(gap, c.Output.print(api.NewStatus(*status)))
}

func (c *Status) read(ctx context.Context, servers []*api.Client, logger *slog.Logger) (*report.Status, error) {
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
	return &report.Status{Fleets: report.LiveFleets(views, time.Now())}, nil
}

// typedFleet returns the --fleet on the command line. Its variable does not count: that is the
// daemon's, and would hide fleets from a status run beside it.
func typedFleet(line *kong.Context) (name string, _ error) {
	for _, part := range line.Path {
		if part.Flag == nil || part.Flag.Name != "fleet" {
			continue
		} else if name != "" {
			return "", errors.New("status takes one --fleet; to see several, use --label or --all")
		}
		name = part.Flag.Target.String()
	}
	return name, nil
}
