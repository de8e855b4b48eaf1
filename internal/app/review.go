package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/approve"
	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history/fromprom"
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/internal/report/webhook"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/internal/web"
)

// postTimeout is how long a webhook has to answer.
const postTimeout = 15 * time.Second

// Review gives the weekly review, and delivers it. The flags with env:"-" share their names with
// the daemon's, whose variables would hide fleets from a review beside it, or turn that review into a what-if.
type Review struct {
	Source     SourceFlags     `embed:""`
	ConfigFile string          `name:"config.file" env:"-" placeholder:"FILE" help:"With --prometheus-url, a configuration to take prices, owners, labels, targets and calendars from."`
	Period     config.Duration `default:"7d" placeholder:"DURATION" help:"How far back to look, up to 366d (default: ${default})."`
	Output     report.Format   `enum:"text,markdown,json,csv,html" default:"text" help:"The format: ${enum}."`
	Timezone   string          `placeholder:"ZONE" help:"The zone of the times shown, such as Europe/Paris (default: this machine's)."`

	Fleet     []string       `sep:"none" env:"-" placeholder:"NAME" help:"Review only this fleet, in full: NAME or NAMESPACE/NAME. Repeatable."`
	Namespace []string       `sep:"none" env:"-" placeholder:"NAME" help:"Review only the fleets in this namespace. Repeatable."`
	Cluster   []string       `sep:"none" env:"-" placeholder:"NAME" help:"Review only the fleets of this cluster: a daemon's --cluster, or the label in Prometheus. Repeatable."`
	Label     fleet.Selector `sep:"none" env:"-" placeholder:"NAME=VALUE" help:"Review only the fleets with this label. Repeatable."`
	Decisions bool           `help:"Give only the decisions and their total."`
	All       bool           `help:"Give every fleet in full, with all of its advice and changes of size."`

	Scale            string `group:"What if" env:"-" placeholder:"FACTOR" help:"The load were this many times as high, such as 3."`
	Memory           string `group:"What if" env:"-" placeholder:"SIZE" help:"Each node had this much memory, such as 16Gi or 2x."`
	MaxResidentCells string `group:"What if" env:"-" placeholder:"N" help:"Each node had this cell cap, such as 2000 or 2x."`
	Autoscale        string `group:"What if" env:"-" placeholder:"MIN:MAX:TARGET" help:"The fleet had these bounds and this target percentage, such as 2:20:60."`

	PostTo      *string         `group:"Delivery" placeholder:"FILE|URL" help:"Post the review to a Slack-style webhook. Its URL is a secret, so name a file that holds it, or set the variable."`
	ExternalURL web.ExternalURL `group:"Delivery" name:"web.external-url" placeholder:"URL" help:"Where the posted links lead (default: each server's external URL, or else the server)."`
	PatchDir    string          `group:"Delivery" placeholder:"DIR" help:"Write each decision's patch to this folder, which kustomize takes as a component. Helm's values go under helm/."`
	ExitCode    bool            `group:"Delivery" help:"Exit with 3 if any fleet needs a decision."`
}

// Run prints the review, and delivers it. If one of several daemons is down, it does both for the rest, and then fails.
func (c *Review) Run(ctx context.Context, logger *slog.Logger) error {
	request, notes, err := c.request()
	if err != nil {
		return Usage(err)
	}
	var hook *webhook.Webhook
	if c.PostTo != nil {
		if hook, err = webhook.New(*c.PostTo); err != nil {
			return Usage(fmt.Errorf("--post-to: %w", err))
		}
	}
	defaultGOGC(250) // It reads much, and keeps little.
	result, gap := c.build(ctx, request)
	if result == nil {
		return gap
	}
	if err := result.Missing(); err != nil {
		return errors.Join(gap, err)
	}
	result.Warnings = append(result.Warnings, notes...)
	if c.Output == report.CSV { // Every other format carries them.
		for _, warning := range result.Warnings {
			logger.Warn(warning)
		}
	}
	if err := result.Write(os.Stdout, terminal()); err != nil {
		return err
	}
	if err := errors.Join(gap, c.writePatches(result, logger), c.post(ctx, hook, result)); err != nil {
		return err
	}
	if c.ExitCode && len(result.Decisions()) > 0 {
		return ErrDecisionsPending
	}
	return nil
}

func (c *Review) request() (request review.Request, notes []string, err error) {
	zone := time.Local
	if c.Timezone != "" {
		if zone, err = calendar.ParseZone(c.Timezone); err != nil {
			return request, nil, fmt.Errorf("--timezone: %w", err)
		}
	}
	request = review.Request{
		To: time.Now().In(zone), Period: time.Duration(c.Period), Only: c.Fleet, Namespaces: c.Namespace, Clusters: c.Cluster, Labels: c.Label, Plans: true,
	}
	if err := review.CheckPeriod(request.Period); err != nil {
		return request, nil, fmt.Errorf("--period: %w", err)
	}
	question := report.Question{Scale: c.Scale, Memory: c.Memory, MaxResidentCells: c.MaxResidentCells, Autoscale: c.Autoscale}
	switch request.WhatIf, notes, err = question.Parse(); {
	case err != nil:
		err = fmt.Errorf("--%w", err)
	case request.WhatIf != nil && (c.PostTo != nil || c.PatchDir != "" || c.ExitCode):
		err = errors.New("a what-if has no decisions, so it cannot go with --post-to, --patch-dir or --exit-code, or their variables")
	case c.ConfigFile != "" && c.Source.PrometheusURL == "":
		err = errors.New("--config.file needs --prometheus-url, since a daemon's history has its own settings")
	}
	return request, notes, err
}

// build returns both a review and an error if some of the daemons are down.
func (c *Review) build(ctx context.Context, request review.Request) (_ *report.Review, err error) {
	search := fromprom.Options{From: request.To.Add(-request.Period), To: request.To, Wanted: request.PicksName, NeedsClusters: len(request.Clusters) > 0}
	if c.ConfigFile != "" {
		file, err := config.Load(config.Flags{ConfigFile: c.ConfigFile})
		if err != nil {
			return nil, Usage(err)
		}
		search.Configure = file.OverRecorded
	}
	sources, err := c.Source.open(ctx, search)
	if err != nil {
		return nil, err
	}
	defer sources.close()
	for _, daemon := range sources.daemons {
		daemon.Optional = true
	}
	request.Progress = sources.progress.of("Reviewed %d of %d fleets")
	result, err := report.NewReview(ctx, sources.Merged, request, report.ReviewOptions{Format: c.Output, All: c.All, Decisions: c.Decisions, FlagOf: c.Source.flagOf})
	if err != nil {
		return nil, err
	}
	var gaps []string
	var failures []error
	for _, daemon := range sources.daemons {
		result.Warnings = append(result.Warnings, daemon.Warnings...)
		if daemon.Failure != nil {
			gaps = append(gaps, fmt.Sprintf("The history of %s is missing: %v.", daemon.Client, daemon.Failure))
			failures = append(failures, daemon.Failure)
		}
	}
	if len(failures) > 0 && len(failures) == len(sources.daemons) {
		return nil, errors.Join(failures...)
	}
	result.Warnings = slices.Insert(result.Warnings, 0, gaps...)
	return result, errors.Join(failures...)
}

func (c *Review) writePatches(result *report.Review, logger *slog.Logger) error {
	if c.PatchDir == "" {
		return nil
	}
	changes, patched := make([]approve.FleetChange, len(result.Fleets)), 0
	for i := range result.Fleets {
		f := &result.Fleets[i]
		changes[i] = approve.FleetChange{Cluster: f.Cluster.Or(""), ID: f.ID(), Change: f.NextChange()}
		if change := f.NextChange(); change != nil && len(change.Files) > 0 {
			patched++
		}
	}
	if err := approve.WritePatches(c.PatchDir, changes); err != nil {
		return fmt.Errorf("--patch-dir: %w", err)
	}
	if patched < len(result.Decisions()) {
		logger.Info("some decisions have no patch, since they change no size in Kubernetes", "patches", patched, "decisions", len(result.Decisions()))
	}
	return nil
}

func (c *Review) post(ctx context.Context, hook *webhook.Webhook, result *report.Review) error {
	if hook == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, postTimeout)
	defer cancel()
	if err := hook.Post(ctx, result.Message(c.ExternalURL.String())); err != nil {
		return fmt.Errorf("--post-to: %w", err)
	}
	return nil
}
