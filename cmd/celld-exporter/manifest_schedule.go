package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/app"
	"github.com/celld-exporter/celld-exporter/internal/approve/manifest"
	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/discovery/kube"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/history/fromprom"
	"github.com/celld-exporter/celld-exporter/internal/review"
)

type scheduleCmd struct {
	Fleets config.Flags `embed:""`

	DataDir      string   `default:"data" placeholder:"DIR" help:"The daemon's data folder, which may be in use (default: ${default})."`
	Server       []string `sep:"none" placeholder:"URL" help:"Ask the daemon at this URL for history instead."`
	FromCalendar bool     `help:"Print the weekly entries of the fleet's calendar, even if the review offers a new schedule."`

	PrometheusURL kedaURL `placeholder:"URL" help:"The Prometheus that scrapes the exporter, as KEDA reaches it. Required on Kubernetes."`
	Job           string  `default:"celld-exporter" help:"The job label of the exporter's metrics."`
}

func (c *scheduleCmd) Run(ctx context.Context, logger *slog.Logger) error {
	sources, recorded, err := c.readHistory(ctx)
	if err != nil {
		return err
	}
	defer sources.close()
	specs, cluster, err := c.findFleets(ctx, recorded, logger)
	if err != nil {
		return err
	}

	var documents []manifest.Document
	var problems, without []error
	for _, spec := range specs {
		schedule, err := c.scheduleFor(ctx, spec, sources.Merged)
		if err != nil {
			without = append(without, fmt.Errorf("fleet %s: %w", spec.ID, err))
		} else if document, err := c.document(ctx, cluster, spec, schedule); err != nil {
			problems = append(problems, err)
		} else {
			documents = append(documents, document)
		}
	}
	if len(documents) == 0 {
		return errors.Join(slices.Concat(problems, without)...)
	}
	for _, why := range without {
		logger.Info("a fleet is left out", "why", why)
	}
	return errors.Join(append(problems, manifest.Write(os.Stdout, documents))...)
}

// readHistory takes a missing folder for no history, since a calendar may have the schedule.
func (c *scheduleCmd) readHistory(ctx context.Context) (*openSources, []history.Entry, error) {
	sources, err := (&sourceFlags{DataDir: c.DataDir, Server: c.Server}).open(ctx, fromprom.Options{})
	if errors.Is(err, history.ErrNoHistory) {
		return &openSources{close: func() {}}, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	recorded, err := history.List(ctx, sources.Merged)
	if err != nil {
		sources.close()
		return nil, nil, err
	}
	return sources, slices.DeleteFunc(recorded, func(e history.Entry) bool { return e.Live.Removed || !c.wants(e.ID()) }), nil
}

func (c *scheduleCmd) wants(id fleet.ID) bool {
	return c.Fleets.Fleet == "" || id.Matches(c.Fleets.Fleet)
}

// findFleets looks in the configuration and the cluster. With neither named, history alone serves for fleets outside Kubernetes.
func (c *scheduleCmd) findFleets(ctx context.Context, recorded []history.Entry, logger *slog.Logger) (specs []fleet.Spec, _ *kube.Cluster, _ error) {
	flags := &c.Fleets
	unnamed := flags.Kubernetes == nil && flags.ConfigFile == "" && len(flags.Targets) == 0
	if unnamed && len(recorded) > 0 && !slices.ContainsFunc(recorded, func(e history.Entry) bool { return e.Profile.Owner.Resource != "" }) {
		for _, e := range recorded {
			specs = append(specs, fleet.Spec{ID: e.ID(), Timezone: e.Profile.Timezone.Location(), Floors: e.Profile.Floors})
		}
		return specs, nil, nil
	}
	if unnamed {
		flags.Kubernetes = new(config.Switch(true))
	}
	fleets, err := app.FindFleets(ctx, *flags, logger)
	if err != nil && unnamed && len(recorded) == 0 {
		return nil, nil, fmt.Errorf("history has no such fleet; check --fleet, and give the daemon's --data-dir, --server or --config.file. Kubernetes was tried too: %w", err)
	} else if err != nil {
		return nil, nil, err
	}
	if specs = slices.DeleteFunc(fleets.Fleets(), func(spec fleet.Spec) bool { return !c.wants(spec.ID) }); len(specs) == 0 {
		return nil, nil, fmt.Errorf("no fleet matches; %s status lists those that there are", program)
	}
	return specs, fleets.Cluster, nil
}

// scheduleFor returns the schedule that the review offers, or else the one in the fleet's calendar.
func (c *scheduleCmd) scheduleFor(ctx context.Context, spec fleet.Spec, sources history.Merged) (manifest.Schedule, error) {
	why := "There is no history of it to plan from: give the daemon's --data-dir, or its URL as --server."
	if c.FromCalendar {
		why = "Without --from-calendar, the review may offer one."
	} else if len(sources) > 0 {
		result, err := review.Build(ctx, sources, review.Request{To: time.Now(), Period: 7 * 24 * time.Hour, Only: []string{spec.ID.String()}, Plans: true})
		if err != nil {
			return manifest.Schedule{}, err
		}
		for _, f := range result.Fleets {
			if f.ID() != spec.ID || f.Schedule == nil {
				continue
			}
			if why = f.Schedule.Summary; f.Schedule.Offered {
				zone, err := time.LoadLocation(f.Schedule.Timezone)
				return manifest.Schedule{Fleet: spec.ID, Week: f.Schedule.Steps, Zone: zone, Origin: why}, err
			}
		}
	}
	// Entries that a person wrote replace those that were read back, which they are to become.
	steps := spec.Calendar().Only((*calendar.Entry).IsStep)
	if written := steps.Only(func(e *calendar.Entry) bool { return !e.Automatic }); len(written.Entries) > 0 {
		steps = written
	}
	if len(steps.Entries) == 0 {
		return manifest.Schedule{}, fmt.Errorf("its calendar has no weekly entry with nodes. %s", why)
	}
	zone := cmp.Or(steps.Entries[0].Zone.Location(), steps.Location())
	return manifest.Schedule{Fleet: spec.ID, Week: steps.Week(), Zone: zone, Origin: "It has the weekly entries of the fleet's calendar."}, nil
}

func (c *scheduleCmd) document(ctx context.Context, cluster *kube.Cluster, spec fleet.Spec, schedule manifest.Schedule) (manifest.Document, error) {
	var found []kube.Fleet
	if cluster != nil {
		found = cluster.Details()
	}
	i := slices.IndexFunc(found, func(f kube.Fleet) bool { return f.ID == spec.ID })
	if i < 0 {
		return schedule.ConfigDocument(), nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	existing, err := cluster.Client().ScaledObject(ctx, &found[i])
	if err != nil {
		return manifest.Document{}, err
	}
	prometheus := manifest.Prometheus{Job: c.Job}
	if c.PrometheusURL != "" {
		prometheus.URL = string(c.PrometheusURL)
	}
	document, err := schedule.ScaledObject(spec, &found[i], existing, prometheus, time.Now())
	if err == nil && prometheus.URL == "" {
		err = app.Usage(fmt.Errorf("fleet %s is on Kubernetes, so give --prometheus-url: KEDA asks it whether a removal is safe", spec.ID))
	}
	return document, err
}
