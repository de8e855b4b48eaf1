package kube

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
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
	core, apps := client.Core, client.Apps
	i := informers{changed: changed, custom: map[schema.GroupKind]*informer[customResource]{}}
	i.pods = add(&i, podsResource, namespaces, trimPod, func(ns string) endpoint {
		return endpointOf(core.Pods(ns), "status.phase!=Failed,status.phase!=Succeeded")
	})
	i.statefulSets = add(&i, statefulSetKind.resource(), namespaces, trimStatefulSet, func(ns string) endpoint {
		return endpointOf(apps.StatefulSets(ns), "")
	})
	i.deployments = add(&i, deploymentKind.resource(), namespaces, trimDeployment, func(ns string) endpoint {
		return endpointOf(apps.Deployments(ns), "")
	})
	i.configMaps = add(&i, "configmaps", namespaces, trimConfigMap, func(ns string) endpoint {
		return endpointOf(core.ConfigMaps(ns), "")
	})
	i.hpas = add(&i, hpaKind.resource(), namespaces, trimHPA, func(ns string) endpoint {
		return endpointOf(client.Autoscaling.HorizontalPodAutoscalers(ns), "")
	})
	i.scaledObjects = add(&i, scaledObjectKind.resource(), namespaces, trimScaledObject, scaledObjectKind.endpoint(client))
	for _, o := range operators {
		scopes := namespaces
		if o.clusterScoped {
			scopes = whole
		}
		i.custom[o.groupKind()] = add(&i, o.resource(), scopes, o.trim, o.endpoint(client))
	}
	i.machines = add(&i, "nodes", whole, trimMachine, func(string) endpoint {
		return endpointOf(core.Nodes(), "")
	})
	i.quotas = add(&i, "resourcequotas", namespaces, trimQuota, func(ns string) endpoint {
		return endpointOf(core.ResourceQuotas(ns), "")
	})
	i.failedCreates = add(&i, "events", namespaces, trimFailedCreate, func(ns string) endpoint {
		return endpointOf(core.Events(ns), "reason=FailedCreate,involvedObject.kind=StatefulSet")
	})
	return i
}

func add[O runtime.Object, T any](to *informers, resource string, scopes []string, trim func(O) *T, open func(string) endpoint) *informer[T] {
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
