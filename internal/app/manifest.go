package app

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"github.com/celld-exporter/celld-exporter/internal/approve/manifest"
	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/discovery/kube"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/history/fromprom"
)

// Manifest has the commands that print Kubernetes objects.
type Manifest struct {
	Access   accessCmd   `cmd:"" help:"Print the NetworkPolicy and Istio policy that let the exporter reach each fleet that a policy already guards."`
	KEDA     kedaCmd     `cmd:"" name:"keda" help:"Print a KEDA ScaledObject that follows each advice at once, with nobody's approval."`
	Schedule scheduleCmd `cmd:"" help:"Print what approves a fleet's weekly schedule: its calendar entries and, on Kubernetes, a KEDA ScaledObject."`
}

type accessCmd struct {
	Fleets   config.Flags      `embed:""`
	Exporter manifest.Exporter `embed:""`
}

func (c *accessCmd) Run(ctx context.Context, logger *slog.Logger) error {
	return markUsage(manifest.Access(ctx, os.Stdout, manifestRequest(ctx, c.Fleets, logger), c.Exporter))
}

type kedaCmd struct {
	Flags autoscalerFlags `embed:""`
}

func (c *kedaCmd) Run(ctx context.Context, logger *slog.Logger) error {
	return c.Flags.run(ctx, logger, func(r manifest.Request) error { return manifest.KEDA(ctx, os.Stdout, r) })
}

type scheduleCmd struct {
	Flags        autoscalerFlags `embed:""`
	FromCalendar bool            `help:"Print the weekly entries of the fleet's calendar, even if the review offers a new schedule."`
}

func (c *scheduleCmd) Run(ctx context.Context, logger *slog.Logger) error {
	return c.Flags.run(ctx, logger, func(r manifest.Request) error { return manifest.Schedules(ctx, os.Stdout, r, c.FromCalendar) })
}

// autoscalerFlags are those of the commands that print a ScaledObject.
type autoscalerFlags struct {
	Fleets     config.Flags        `embed:""`
	DataDir    string              `default:"data" placeholder:"DIR" help:"The daemon's data folder, which has its settings and history, and may be in use (default: ${default})."`
	Server     []string            `sep:"none" placeholder:"URL" help:"Ask the daemon at this URL for those instead."`
	Prometheus manifest.Prometheus `embed:""`
}

// run takes a missing data folder for no history, which these commands can do without.
func (f *autoscalerFlags) run(ctx context.Context, logger *slog.Logger, command func(manifest.Request) error) error {
	request := manifestRequest(ctx, f.Fleets, logger)
	request.Prometheus = f.Prometheus
	sources, err := (&SourceFlags{DataDir: f.DataDir, Server: f.Server}).open(ctx, fromprom.Options{})
	if err == nil {
		defer sources.close()
		request.History = sources.Merged
	} else if !errors.Is(err, history.ErrNoHistory) {
		return err
	}
	return markUsage(command(request))
}

func manifestRequest(ctx context.Context, flags config.Flags, logger *slog.Logger) manifest.Request {
	return manifest.Request{Fleets: flags, Logger: logger, Find: func(flags config.Flags) ([]fleet.Spec, *kube.Cluster, error) {
		found, err := findFleets(ctx, PollFlags{Fleets: flags}, logger)
		if err != nil {
			return nil, nil, err
		}
		return found.Fleets(), found.cluster, nil
	}}
}

// markUsage marks the errors that one more flag would mend.
func markUsage(err error) error {
	if errors.Is(err, manifest.ErrNoPrometheus) || errors.Is(err, manifest.ErrNoExporter) {
		return Usage(err)
	}
	return err
}
