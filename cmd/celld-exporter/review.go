package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/app"
	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/history/fromprom"
	"github.com/celld-exporter/celld-exporter/internal/report/webhook"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/internal/web"
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
)

// errDecisionsPending gives the exit code 3, and no message.
var errDecisionsPending = errors.New("a fleet needs a decision")

// postTimeout is how long a webhook has to answer.
const postTimeout = 15 * time.Second

// Flags with env:"-" share their names with the daemon's. Its variables would
// hide fleets from a review that runs beside it, or turn that review into a what-if.
type reviewCmd struct {
	Source     sourceFlags     `embed:""`
	ConfigFile string          `name:"config.file" env:"-" placeholder:"FILE" help:"With --prometheus-url, a configuration to take prices, owners, targets and calendars from."`
	Period     config.Duration `default:"7d" placeholder:"DURATION" help:"How far back to look, up to 366d (default: ${default})."`
	Output     review.Format   `enum:"text,markdown,json,csv,html" default:"text" help:"The format: ${enum}."`
	Timezone   string          `placeholder:"ZONE" help:"The zone of the times shown, such as Europe/Paris (default: this machine's)."`

	Fleet     []string `sep:"none" env:"-" placeholder:"NAME" help:"Review only this fleet: NAME or NAMESPACE/NAME. Repeatable."`
	Namespace []string `sep:"none" env:"-" placeholder:"NAME" help:"Review only the fleets in this namespace. Repeatable."`
	Cluster   []string `sep:"none" env:"-" placeholder:"NAME" help:"Review only the fleets of this cluster: a daemon's --cluster, or the label in Prometheus. Repeatable."`
	Decisions bool     `help:"Give only the decisions and their total."`
	All       bool     `help:"List every recommendation, and not only each fleet's latest."`

	Scale            string `group:"What if" env:"-" placeholder:"FACTOR" help:"The load were this many times as high, such as 3."`
	Memory           string `group:"What if" env:"-" placeholder:"SIZE" help:"Each node had this much memory, such as 16Gi."`
	MaxResidentCells string `group:"What if" env:"-" placeholder:"N" help:"Each node had this cell cap."`
	Autoscale        string `group:"What if" env:"-" placeholder:"MIN:MAX:TARGET" help:"The fleet had these bounds and this target percentage, such as 2:20:60."`

	PostTo      *string         `group:"Delivery" placeholder:"FILE|URL" help:"Post the decisions to a Slack-style webhook. Its URL is a secret, so name a file that holds it, or set the variable."`
	ExternalURL web.ExternalURL `group:"Delivery" name:"web.external-url" placeholder:"URL" help:"Where the posted links lead (default: each server's external URL, or else the server)."`
	PatchDir    string          `group:"Delivery" placeholder:"DIR" help:"Write each decision's patch for Git to a file in this folder."`
	ExitCode    bool            `group:"Delivery" help:"Exit with 3 if any fleet needs a decision."`
}

func (c *reviewCmd) Run(ctx context.Context, logger *slog.Logger) error {
	request, err := c.request()
	if err != nil {
		return app.Usage(err)
	}
	var hook *webhook.Webhook
	if c.PostTo != nil {
		if hook, err = webhook.New(*c.PostTo); err != nil {
			return app.Usage(fmt.Errorf("--post-to: %w", err))
		}
	}
	app.DefaultGOGC(250) // It reads much, and keeps little.
	result, err := c.build(ctx, request)
	if err != nil {
		return err
	}
	if len(result.Unmatched) > 0 {
		return fmt.Errorf("there is no history of %s for this period; review all fleets to see their names", words.List(result.Unmatched, "or"))
	}
	if c.Output == review.CSV { // Every other format carries them.
		for _, warning := range result.Warnings {
			logger.Warn(warning)
		}
	}
	if err := result.Write(os.Stdout, review.Output{Format: c.Output, All: c.All, Decisions: c.Decisions, Terminal: terminal()}); err != nil {
		return err
	}
	return c.deliver(ctx, result, hook, logger)
}

func (c *reviewCmd) request() (review.Request, error) {
	zone, err := review.Zone(c.Timezone)
	if err != nil {
		return review.Request{}, fmt.Errorf("--timezone: %w", err)
	}
	request := review.Request{
		To: time.Now().In(zone), Period: time.Duration(c.Period), Only: c.Fleet, Namespaces: c.Namespace, Clusters: c.Cluster,
		Plans: c.Output != review.CSV, Charts: c.Output == review.HTML,
	}
	if err := review.CheckPeriod(request.Period); err != nil {
		return request, fmt.Errorf("--period: %w", err)
	}
	question := review.Question{Scale: c.Scale, Memory: c.Memory, MaxResidentCells: c.MaxResidentCells, Autoscale: c.Autoscale}
	if request.WhatIf, err = question.Parse(); err != nil {
		return request, fmt.Errorf("--%w", err)
	}
	if request.WhatIf != nil && (c.PostTo != nil || c.PatchDir != "" || c.ExitCode) {
		return request, errors.New("a what-if has no decisions, so it cannot go with --post-to, --patch-dir or --exit-code, or their variables")
	}
	if (c.Decisions || request.WhatIf != nil) && c.Output != review.JSON && c.Output != review.CSV {
		request.MostDetailed = poller.Known(0)
	}
	return request, nil
}

// deliver tries every way that was asked for, even if one fails.
func (c *reviewCmd) deliver(ctx context.Context, result *review.Review, hook *webhook.Webhook, logger *slog.Logger) error {
	var failures []error
	if c.PatchDir != "" {
		paths, err := result.WritePatches(c.PatchDir)
		if err != nil {
			failures = append(failures, fmt.Errorf("--patch-dir: %w", err))
		} else if len(paths) < len(result.Decisions()) {
			logger.Info("some decisions have no patch, since they change no size in Kubernetes", "patches", len(paths), "decisions", len(result.Decisions()))
		}
	}
	if hook != nil {
		ctx, cancel := context.WithTimeout(ctx, postTimeout)
		defer cancel()
		if err := hook.Post(ctx, result.Message(c.ExternalURL.String())); err != nil {
			failures = append(failures, fmt.Errorf("--post-to: %w", err))
		}
	}
	if len(failures) == 0 && c.ExitCode && len(result.Decisions()) > 0 {
		return errDecisionsPending
	}
	return errors.Join(failures...)
}

func (c *reviewCmd) build(ctx context.Context, request review.Request) (*review.Review, error) {
	search := fromprom.Options{From: request.To.Add(-request.Period), To: request.To, Wanted: request.Picks}
	if c.ConfigFile != "" {
		if c.Source.PrometheusURL == "" {
			return nil, app.Usage(errors.New("--config.file needs --prometheus-url, since a daemon's history has its own settings"))
		}
		var err error
		if search.Config, err = config.Load(config.Flags{ConfigFile: c.ConfigFile}); err != nil {
			return nil, app.Usage(err)
		}
	}
	sources, err := c.Source.open(ctx, search)
	if err != nil {
		return nil, err
	}
	defer sources.close()
	request.FlagOf = c.Source.flagOf
	result, err := review.Build(ctx, sources.Merged, request)
	if err == nil {
		result.Warnings = append(result.Warnings, sources.warnings()...)
	}
	return result, err
}
