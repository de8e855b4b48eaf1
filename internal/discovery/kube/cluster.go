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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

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
	client    *Client
	options   Options
	informers *informers
	watchUp   *prometheus.Desc

	dirty, changed chan struct{}
	// settled is closed once every watch has succeeded or failed for the first time.
	settled chan struct{}
	fleets  atomic.Pointer[[]Fleet]
}

// NewCluster returns a Cluster that knows of no fleet until it is run.
func NewCluster(client *Client, options Options) *Cluster {
	c := &Cluster{
		client: client, options: options,
		watchUp: prometheus.NewDesc("celld_exporter_kubernetes_watch_up",
			"1 while the watch on a Kubernetes resource is live. Absent for an optional resource that is not installed or may not be read.",
			[]string{"resource"}, nil),
		dirty: make(chan struct{}, 1), changed: make(chan struct{}, 1), settled: make(chan struct{}),
	}
	c.fleets.Store(new([]Fleet))
	c.informers = newInformers(client, options.Namespaces, func() { signal(c.dirty) })
	return c
}

func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

// Run watches the cluster until ctx ends.
func (c *Cluster) Run(ctx context.Context) {
	var watches sync.WaitGroup
	defer watches.Wait()
	for _, each := range c.informers.all {
		for namespace := range each.status().scopes {
			watches.Go(func() { each.run(ctx, namespace) })
		}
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
		case <-c.dirty:
		case <-refresh.C:
		}
		// Fleets seen before their owners would start out with the wrong settings.
		statuses := c.informers.statuses()
		if slices.ContainsFunc(statuses, status.starting) {
			continue
		}
		log.update(statuses)
		began := time.Now()
		fleets := c.informers.snapshot().fleets(&started, c.options.Views(), c.options.Labels)
		log.warnOfUnknownLimits(fleets)
		if !reflect.DeepEqual(fleets, c.Details()) {
			c.fleets.Store(&fleets)
			signal(c.changed)
		}
		settle()
		// However busy the cluster, this takes about a twentieth of a core.
		select {
		case <-ctx.Done():
		case <-time.After(min(20*time.Since(began), 5*time.Second)):
		}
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
	for _, s := range c.informers.statuses() {
		for _, h := range s.scopes {
			if s.resource == podsResource && h.state == failing && !h.listed {
				return fmt.Errorf("cannot read the Kubernetes cluster: %s", h.problem)
			}
		}
	}
	return nil
}

// Client returns the client that the Cluster reads with.
func (c *Cluster) Client() *Client { return c.client }

// Details returns the fleets, in order, with what it takes to write manifests for them.
func (c *Cluster) Details() []Fleet { return *c.fleets.Load() }

// Fleets implements [discovery.Cluster].
func (c *Cluster) Fleets() []discovery.Found {
	details := c.Details()
	found := make([]discovery.Found, len(details))
	for i := range details {
		found[i] = details[i].Found
		found[i].OwnerFor = details[i].ownerFor
	}
	return found
}

// Changed implements [discovery.Cluster].
func (c *Cluster) Changed() <-chan struct{} { return c.changed }

// Describe implements [prometheus.Collector].
func (c *Cluster) Describe(descs chan<- *prometheus.Desc) { descs <- c.watchUp }

// Collect implements [prometheus.Collector].
func (c *Cluster) Collect(metrics chan<- prometheus.Metric) {
	for _, s := range c.informers.statuses() {
		if up, expected := s.up(); expected && !s.starting() {
			value := 0.0
			if up {
				value = 1
			}
			metrics <- prometheus.MustNewConstMetric(c.watchUp, prometheus.GaugeValue, value, s.resource)
		}
	}
}

const podsResource = "pods"

// snapshot is the cluster as last seen. The chart's RBAC rules list the same resources.
type snapshot struct {
	pods                      view[pod]
	statefulSets, deployments view[workload]
	configMaps                view[configMap]
	hpas, scaledObjects       view[autoscaler]
	custom                    map[schema.GroupKind]*view[customResource]
	machines                  view[machine]
	quotas                    view[quota]
	failedCreates             view[failedCreate]
}

// informers each keep one resource up to date, and copy it to a field of latest when asked.
type informers struct {
	all     []anyInformer
	latest  snapshot
	changed func()
}

type anyInformer interface {
	run(ctx context.Context, namespace string)
	status() status
	publish()
}

func newInformers(client *Client, namespaces []string, changed func()) *informers {
	whole := []string{""}
	if len(namespaces) == 0 {
		namespaces = whole
	}
	i := &informers{changed: changed}
	s := &i.latest
	add(i, &s.pods, podsResource, namespaces, trimPod, builtIn(client.core, podsResource, "status.phase!=Failed,status.phase!=Succeeded"))
	add(i, &s.statefulSets, statefulSetKind.resource(), namespaces, trimStatefulSet, builtIn(client.apps, statefulSetKind.plural(), ""))
	add(i, &s.deployments, deploymentKind.resource(), namespaces, trimDeployment, builtIn(client.apps, deploymentKind.plural(), ""))
	add(i, &s.configMaps, "configmaps", namespaces, trimConfigMap, builtIn(client.core, "configmaps", ""))
	add(i, &s.hpas, hpaKind.resource(), namespaces, trimHPA, builtIn(client.autoscaling, hpaKind.plural(), ""))
	add(i, &s.scaledObjects, scaledObjectKind.resource(), namespaces, trimScaledObject, custom(client, scaledObjectKind))
	s.custom = map[schema.GroupKind]*view[customResource]{}
	for _, o := range operators {
		scopes := namespaces
		if o.clusterScoped {
			scopes = whole
		}
		s.custom[o.groupKind()] = &view[customResource]{}
		add(i, s.custom[o.groupKind()], o.resource(), scopes, o.trim, custom(client, o.kind))
	}
	add(i, &s.machines, "nodes", whole, trimMachine, builtIn(client.core, "nodes", ""))
	add(i, &s.quotas, "resourcequotas", namespaces, trimQuota, builtIn(client.core, "resourcequotas", ""))
	add(i, &s.failedCreates, "events", namespaces, trimFailedCreate, builtIn(client.core, "events", "reason=FailedCreate,involvedObject.kind=StatefulSet"))
	return i
}

// opener gives the way to list and watch one resource in a namespace.
type opener func(namespace string) cache.ListerWatcherWithContext

func builtIn(group rest.Interface, resource, fieldSelector string) opener {
	return func(namespace string) cache.ListerWatcherWithContext {
		return cache.NewFilteredListWatchFromClient(group, resource, namespace, func(options *metav1.ListOptions) { options.FieldSelector = fieldSelector })
	}
}

func custom(client *Client, k kind) opener {
	return func(namespace string) cache.ListerWatcherWithContext {
		resource := client.Dynamic.Resource(k.groupVersionResource()).Namespace(namespace)
		return &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				return resource.List(ctx, options)
			},
			WatchFuncWithContext: resource.Watch,
		}
	}
}

func add[O runtime.Object, T any](to *informers, into *view[T], resource string, scopes []string, trim func(O) *T, open opener) {
	added := &informer[T]{
		resource: resource, open: open, changed: to.changed, published: into,
		trim:  func(object runtime.Object) *T { return trim(object.(O)) },
		items: map[objectKey]*T{}, health: map[string]health{},
	}
	for _, namespace := range scopes {
		added.health[namespace] = health{state: starting}
	}
	to.all = append(to.all, added)
}

func (i *informers) statuses() (statuses []status) {
	for _, each := range i.all {
		statuses = append(statuses, each.status())
	}
	return statuses
}

// snapshot's result is valid until the next call.
func (i *informers) snapshot() *snapshot {
	for _, each := range i.all {
		each.publish()
	}
	return &i.latest
}
