package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/api"
	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/review"
)

type reviewCmd struct {
	DataDir  string          `default:"data" placeholder:"DIR" help:"The daemon's data folder, which may be in use (default: ${default})."`
	Server   []string        `sep:"none" placeholder:"URL" help:"Ask the daemon at this URL instead. Repeat it for replicas and shards."`
	Period   config.Duration `default:"7d" placeholder:"DURATION" help:"How far back to look, up to 366d (default: ${default})."`
	Output   review.Format   `enum:"text,markdown,json,csv,html" default:"text" help:"The format: ${enum}."`
	Timezone string          `placeholder:"ZONE" help:"The zone of the times shown, such as Europe/Paris (default: this machine's)."`
	// The variable of that name is the daemon's, and would hide fleets from a review run beside it.
	Fleet []string `sep:"none" env:"-" placeholder:"NAME" help:"Review only this fleet: NAME or NAMESPACE/NAME. Repeatable."`
	All   bool     `help:"List every recommendation, and not only each fleet's latest."`
}

func (c *reviewCmd) Run(ctx context.Context, logger *slog.Logger) error {
	zone, err := review.Zone(c.Timezone)
	if err != nil {
		return usageError{fmt.Errorf("--timezone: %w", err)}
	}
	if err := review.CheckPeriod(time.Duration(c.Period)); err != nil {
		return usageError{fmt.Errorf("--period: %w", err)}
	}
	defaultGOGC(250) // It reads much, and keeps little.
	build := c.fromServers
	if len(c.Server) == 0 {
		build = c.fromFolder
	}
	result, err := build(ctx, review.Request{To: time.Now().In(zone), Period: time.Duration(c.Period), Only: c.Fleet, Plans: c.Output != review.CSV, Charts: c.Output == review.HTML})
	if err != nil {
		return err
	}
	for _, name := range c.Fleet {
		if !slices.ContainsFunc(result.Fleets, func(f review.Fleet) bool { return review.Names(name, f.ID()) }) {
			return fmt.Errorf("there is no history of %s for this period; leave --fleet out to see the fleets", name)
		}
	}
	if c.Output == review.CSV { // Every other format carries them.
		for _, warning := range result.Warnings {
			logger.Warn(warning)
		}
	}
	return result.Write(os.Stdout, review.Output{Format: c.Output, All: c.All, Terminal: terminal()})
}

func (c *reviewCmd) fromFolder(ctx context.Context, request review.Request) (*review.Review, error) {
	reader, err := readHistory(ctx, c.DataDir, "its URL as --server")
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return review.Build(ctx, reader, request)
}

func (c *reviewCmd) fromServers(ctx context.Context, request review.Request) (*review.Review, error) {
	remotes := make([]api.RemoteHistory, len(c.Server))
	var merged history.Merged
	for i, server := range c.Server {
		var err error
		if remotes[i].Client, err = api.NewClient(server); err != nil {
			return nil, usageError{err}
		}
		merged = append(merged, &remotes[i])
	}
	result, err := review.Build(ctx, merged, request)
	if err != nil {
		return nil, err
	}
	for _, remote := range remotes {
		result.Warnings = append(result.Warnings, remote.Warnings...)
	}
	return result, nil
}
