package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/app"
	"github.com/celld-exporter/celld-exporter/internal/approve/manifest"
	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/discovery/kube"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/input"
	"github.com/celld-exporter/celld-exporter/internal/promapi"
)

type manifestCmd struct {
	Access   accessCmd   `cmd:"" help:"Print the NetworkPolicy and Istio policy that let the exporter reach each fleet that a policy already guards."`
	KEDA     kedaCmd     `cmd:"" name:"keda" help:"Print a KEDA ScaledObject that sizes a fleet by the same targets, with nobody's approval."`
	Schedule scheduleCmd `cmd:"" help:"Print what approves a fleet's weekly schedule: its calendar entries and, on Kubernetes, a KEDA ScaledObject."`
}

type accessCmd struct {
	Fleets config.Flags `embed:""`

	ExporterNamespace      string            `placeholder:"NAME" help:"The exporter's namespace (default: that of its pods)."`
	ExporterServiceAccount string            `placeholder:"NAME" help:"The exporter's service account, for Istio (default: that of its pods, else celld-exporter)."`
	ExporterLabels         map[string]string `default:"app.kubernetes.io/name=celld-exporter" mapsep:"," placeholder:"KEY=VALUE" help:"The labels of the exporter's pods (default: ${default})."`
	TrustDomain            string            `name:"istio.trust-domain" default:"cluster.local" placeholder:"DOMAIN" help:"The mesh's trust domain (default: ${default})."`
	RootNamespace          string            `name:"istio.root-namespace" default:"istio-system" placeholder:"NAME" help:"Where mesh-wide policies are (default: ${default})."`
}

func (c *accessCmd) Run(ctx context.Context, logger *slog.Logger) error {
	if len(c.ExporterLabels) == 0 {
		return app.Usage(errors.New("--exporter-labels is empty, which would admit every pod in the exporter's namespace"))
	}
	c.Fleets.Kubernetes = new(config.Switch(true))
	fleets, err := app.FindFleets(ctx, c.Fleets, logger)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	exporter, err := manifest.Exporter{
		Namespace: c.ExporterNamespace, ServiceAccount: c.ExporterServiceAccount, Labels: c.ExporterLabels,
		TrustDomain: c.TrustDomain, MeshRoot: c.RootNamespace,
	}.Locate(ctx, fleets.Cluster.Client())
	if err != nil {
		return app.Usage(err)
	}
	documents, err := manifest.Access(ctx, fleets.Cluster.Client(), fleets.Cluster.Details(), exporter, logger)
	if err != nil {
		return err
	}
	if len(documents) == 0 {
		logger.Info("nothing to apply", "fleets", len(fleets.Cluster.Details()))
	}
	return manifest.Write(os.Stdout, documents)
}

type kedaCmd struct {
	Fleets config.Flags `embed:""`

	PrometheusURL kedaURL `required:"" placeholder:"URL" help:"The Prometheus that scrapes the exporter, as KEDA reaches it."`
	Job           string  `default:"celld-exporter" help:"The job label of the exporter's metrics."`
}

// kedaURL is a Prometheus's URL that holds no secret, since it is printed in a manifest.
type kedaURL string

func (u *kedaURL) UnmarshalText(text []byte) error {
	address, err := promapi.ParseURL(string(text))
	if err != nil {
		return err
	}
	if *u = kedaURL(input.ShowURL(address)); string(*u) != address.String() {
		return errors.New("give it with no password or query: KEDA takes credentials from a TriggerAuthentication")
	}
	return nil
}

func (c *kedaCmd) Run(ctx context.Context, logger *slog.Logger) error {
	if flags := &c.Fleets; flags.Kubernetes == nil && flags.ConfigFile == "" && len(flags.Targets) == 0 {
		flags.Kubernetes = new(config.Switch(true))
	}
	fleets, err := app.FindFleets(ctx, c.Fleets, logger)
	if err != nil {
		return err
	}
	found := map[fleet.ID]*kube.Fleet{}
	if fleets.Cluster != nil {
		for _, f := range fleets.Cluster.Details() {
			found[f.ID] = &f
		}
	}
	name := c.Fleets.Fleet
	specs := slices.DeleteFunc(fleets.Fleets(), func(spec fleet.Spec) bool { return name != "" && !spec.ID.Matches(name) })
	if len(specs) == 0 {
		return fmt.Errorf("no fleet matches; %s status lists those that there are", program)
	}
	var documents []manifest.Document
	var problems []error
	for _, spec := range specs {
		document, err := manifest.ScaledObject(spec, found[spec.ID], manifest.Prometheus{URL: string(c.PrometheusURL), Job: c.Job})
		if err != nil {
			problems = append(problems, err)
			continue
		}
		documents = append(documents, document)
		if f := found[spec.ID]; f != nil && f.Rival != "" {
			logger.Warn("a ScaledObject is printed paused", "namespace", spec.ID.Namespace, "fleet", spec.ID.Name, "why", f.Rival)
		}
	}
	return errors.Join(append(problems, manifest.Write(os.Stdout, documents))...)
}
