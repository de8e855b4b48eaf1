package kube

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

const podsResource = "pods"

// informers are all that discovery reads. The chart's RBAC rules list the same resources.
type informers struct {
	pods                      *informer[pod]
	statefulSets, deployments *informer[workload]
	configMaps                *informer[configMap]
	hpas, scaledObjects       *informer[autoscaler]
	custom                    map[schema.GroupKind]*informer[customResource]
	machines                  *informer[machine]
	quotas                    *informer[quota]
	failedCreates             *informer[failedCreate]

	all     []runner
	changed func()
}

type runner interface {
	run(context.Context)
	status() status
}

func newInformers(client *Client, namespaces []string, changed func()) informers {
	whole := []string{""}
	if len(namespaces) == 0 {
		namespaces = whole
	}
	i := informers{changed: changed, custom: map[schema.GroupKind]*informer[customResource]{}}
	i.pods = add(&i, podsResource, namespaces, trimPod, builtIn(client.core, podsResource, "status.phase!=Failed,status.phase!=Succeeded"))
	i.statefulSets = add(&i, statefulSetKind.resource(), namespaces, trimStatefulSet, builtIn(client.apps, statefulSetKind.plural(), ""))
	i.deployments = add(&i, deploymentKind.resource(), namespaces, trimDeployment, builtIn(client.apps, deploymentKind.plural(), ""))
	i.configMaps = add(&i, "configmaps", namespaces, trimConfigMap, builtIn(client.core, "configmaps", ""))
	i.hpas = add(&i, hpaKind.resource(), namespaces, trimHPA, builtIn(client.autoscaling, hpaKind.plural(), ""))
	i.scaledObjects = add(&i, scaledObjectKind.resource(), namespaces, trimScaledObject, custom(client, scaledObjectKind))
	for _, o := range operators {
		scopes := namespaces
		if o.clusterScoped {
			scopes = whole
		}
		i.custom[o.groupKind()] = add(&i, o.resource(), scopes, o.trim, custom(client, o.kind))
	}
	i.machines = add(&i, "nodes", whole, trimMachine, builtIn(client.core, "nodes", ""))
	i.quotas = add(&i, "resourcequotas", namespaces, trimQuota, builtIn(client.core, "resourcequotas", ""))
	i.failedCreates = add(&i, "events", namespaces, trimFailedCreate, builtIn(client.core, "events", "reason=FailedCreate,involvedObject.kind=StatefulSet"))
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
		resource := client.Dynamic.Resource(schema.GroupVersionResource{Group: k.group, Version: k.version, Resource: k.plural()}).Namespace(namespace)
		return &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				return resource.List(ctx, options)
			},
			WatchFuncWithContext: resource.Watch,
		}
	}
}

func add[O runtime.Object, T any](to *informers, resource string, scopes []string, trim func(O) *T, open opener) *informer[T] {
	added := &informer[T]{
		resource: resource, scopes: scopes, open: open, changed: to.changed,
		trim:  func(object runtime.Object) *T { return trim(object.(O)) },
		items: map[objectKey]*T{}, health: map[string]health{},
	}
	for _, namespace := range scopes {
		added.health[namespace] = health{state: starting}
	}
	to.all = append(to.all, added)
	return added
}

func (i *informers) statuses() []status {
	statuses := make([]status, len(i.all))
	for n, each := range i.all {
		statuses[n] = each.status()
	}
	return statuses
}

// snapshot is the cluster as last seen.
type snapshot struct {
	pods                      view[pod]
	statefulSets, deployments view[workload]
	configMaps                view[configMap]
	hpas, scaledObjects       view[autoscaler]
	custom                    map[schema.GroupKind]view[customResource]
	machines                  view[machine]
	quotas                    view[quota]
	failedCreates             view[failedCreate]
}

func (i *informers) snapshot() *snapshot {
	s := &snapshot{
		pods: i.pods.view(), statefulSets: i.statefulSets.view(), deployments: i.deployments.view(),
		configMaps: i.configMaps.view(), hpas: i.hpas.view(), scaledObjects: i.scaledObjects.view(),
		machines: i.machines.view(), quotas: i.quotas.view(), failedCreates: i.failedCreates.view(),
		custom: map[schema.GroupKind]view[customResource]{},
	}
	for groupKind, each := range i.custom {
		s.custom[groupKind] = each.view()
	}
	return s
}
