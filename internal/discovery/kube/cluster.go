package kube

import (
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/celld-exporter/celld-exporter/internal/discovery"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

// Options configure a [Cluster].
type Options struct {
	// Namespaces limits discovery. With none, the whole cluster is watched.
	Namespaces []string
	Labels     CopiedLabels
	// Views returns the latest polls. The capacity guard takes a pod's memory
	// from them when the pod states neither request nor limit.
	Views  func() []fleet.View
	Logger *slog.Logger
}

// ParseNamespaces returns the namespaces that a person listed, each once.
func ParseNamespaces(list []string) ([]string, error) {
	var namespaces []string
	for _, name := range list {
		if name = strings.TrimSpace(name); name == "" {
			continue
		}
		if len(validation.IsDNS1123Label(name)) > 0 {
			return nil, fmt.Errorf("%q cannot be a namespace, whose name has only lower-case letters, digits and dashes", name)
		}
		namespaces = append(namespaces, name)
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces), nil
}

// Cluster implements [discovery.Cluster], and collects the health of its watches.
type Cluster struct {
	client  *Client
	options Options
	store   *store
	watchUp *prometheus.Desc

	changed chan struct{}
	// settled is closed once every watch has succeeded or failed for the first time.
	settled chan struct{}
	fleets  atomic.Pointer[[]Fleet]
}

// NewCluster returns a Cluster that knows of no fleet until it is run.
func NewCluster(client *Client, options Options) *Cluster {
	c := &Cluster{
		client: client, options: options, store: newStore(client.listWatch, options.Namespaces),
		watchUp: prometheus.NewDesc("celld_exporter_kubernetes_watch_up",
			"1 while the watch on a Kubernetes resource is live. Absent for an optional resource that is not installed or may not be read.",
			[]string{"resource"}, nil),
		changed: make(chan struct{}, 1), settled: make(chan struct{}),
	}
	c.fleets.Store(new([]Fleet))
	return c
}

// Run watches the cluster until ctx ends.
func (c *Cluster) Run(ctx context.Context) {
	var watches sync.WaitGroup
	defer watches.Wait()
	for _, each := range c.store.informers {
		watches.Go(func() { each.run(ctx) })
	}
	settle := sync.OnceFunc(func() { close(c.settled) })
	log := healthLog{logger: c.options.Logger}
	var started startups
	// Observed memory changes with no event from the cluster.
	refresh := time.NewTicker(5 * time.Second)
	defer refresh.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.store.dirty:
		case <-refresh.C:
		}
		// Fleets seen before their owners would start out with the wrong settings.
		statuses := c.store.statuses()
		if slices.ContainsFunc(statuses, func(s status) bool { return s.state == starting }) {
			continue
		}
		log.update(statuses)
		began := time.Now()
		fleets := c.store.snapshot().fleets(&started, c.options.Views(), c.options.Labels)
		log.warnOfUnknownLimits(fleets)
		if !reflect.DeepEqual(fleets, c.Details()) {
			c.fleets.Store(&fleets)
			discovery.Notify(c.changed)
		}
		settle()
		// However busy the cluster, this takes about a twentieth of a core.
		discovery.Sleep(ctx, min(20*time.Since(began), 5*time.Second))
	}
}

// Wait returns once a running Cluster has had its first look, with an error if
// pods could not be listed. The Cluster keeps trying either way.
func (c *Cluster) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-c.settled:
	}
	for _, s := range c.store.statuses() {
		if s.resource == podsResource && s.neverListed() {
			return fmt.Errorf("cannot read the Kubernetes cluster: %s", s.problem)
		}
	}
	return nil
}

// Client returns the client that the Cluster reads with.
func (c *Cluster) Client() *Client { return c.client }

// Details returns the fleets, in order, with what it takes to write manifests for them.
func (c *Cluster) Details() []Fleet { return *c.fleets.Load() }

// Fleets implements [discovery.Cluster].
func (c *Cluster) Fleets() (found []discovery.Found) {
	for _, f := range c.Details() {
		found = append(found, f.Found)
	}
	return found
}

// Changed implements [discovery.Cluster].
func (c *Cluster) Changed() <-chan struct{} { return c.changed }

// Describe implements [prometheus.Collector].
func (c *Cluster) Describe(descs chan<- *prometheus.Desc) { descs <- c.watchUp }

// Collect implements [prometheus.Collector].
func (c *Cluster) Collect(metrics chan<- prometheus.Metric) {
	up, pending := map[string]float64{}, map[string]bool{}
	for _, s := range c.store.statuses() {
		switch _, seen := up[s.resource]; {
		case s.state == starting:
			pending[s.resource] = true
		case s.state == failing, s.state == forbidden && s.resource == podsResource:
			up[s.resource] = 0
		case s.state == live && !seen:
			up[s.resource] = 1
		}
	}
	for resource, value := range up {
		if !pending[resource] {
			metrics <- prometheus.MustNewConstMetric(c.watchUp, prometheus.GaugeValue, value, resource)
		}
	}
}
