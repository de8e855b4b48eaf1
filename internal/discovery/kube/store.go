package kube

import (
	"cmp"
	"context"
	"maps"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
)

// snapshot is the cluster as last seen. No object in it is ever changed.
type snapshot struct {
	// watches has the health of each informer, by its scope.
	watches         map[reference]health
	pods            map[reference]*pod
	workloads       map[reference]*workload
	configMaps      map[reference]*configMap
	autoscalers     map[reference]*autoscaler
	customResources map[reference]*customResource
	machines        map[reference]*machine
	quotas          map[reference]*corev1.ResourceQuotaStatus
	failedCreates   map[reference]*failedCreate
}

// health returns that of the watch which covers a namespace.
func (s *snapshot) health(kind schema.GroupKind, namespace string) health {
	return cmp.Or(s.watches[reference{GroupKind: kind}], s.watches[reference{kind, namespace, ""}])
}

// store is a snapshot that informers keep up to date.
type store struct {
	informers []interface{ run(context.Context) }
	scopes    []reference
	// dirty receives a value when latest has changed.
	dirty chan struct{}

	mu     sync.Mutex
	latest snapshot
}

// opener gives the way to list and watch one kind in a namespace.
type opener func(kind schema.GroupVersionKind, namespace string) cache.ListerWatcherWithContext

// newStore watches the resources that the chart's RBAC rules list.
func newStore(open opener, namespaces []string) *store {
	s := &store{dirty: make(chan struct{}, 1), latest: snapshot{watches: map[reference]health{}}}
	// A pod that has ended keeps its address in its status, though another may have it by now.
	inform(s, open, podKind, namespaces, "status.phase!=Failed,status.phase!=Succeeded", &s.latest.pods, trimPod)
	inform(s, open, statefulSetKind, namespaces, "", &s.latest.workloads, trimStatefulSet)
	inform(s, open, deploymentKind, namespaces, "", &s.latest.workloads, trimDeployment)
	inform(s, open, configMapKind, namespaces, "", &s.latest.configMaps, trimConfigMap)
	inform(s, open, hpaKind, namespaces, "", &s.latest.autoscalers, trimHPA)
	inform(s, open, scaledObjectKind, namespaces, "", &s.latest.autoscalers, trimScaledObject)
	for _, o := range operators {
		scopes := namespaces
		if o.ClusterScoped {
			scopes = nil
		}
		inform(s, open, o.GroupVersionKind, scopes, "", &s.latest.customResources, func(u *unstructured.Unstructured) *customResource { return trimCustomResource(o, u) })
	}
	inform(s, open, machineKind, nil, "", &s.latest.machines, trimMachine)
	inform(s, open, quotaKind, namespaces, "", &s.latest.quotas, trimQuota)
	inform(s, open, eventKind, namespaces, "reason=FailedCreate,involvedObject.kind=StatefulSet", &s.latest.failedCreates, trimFailedCreate)
	return s
}

// inform adds an informer for each namespace or, with none, one for the whole cluster.
func inform[O runtime.Object, T any](s *store, open opener, kind schema.GroupVersionKind, namespaces []string, fieldSelector string, items *map[reference]*T, trim func(O) *T) {
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	if *items == nil {
		*items = map[reference]*T{}
	}
	for _, namespace := range namespaces {
		scope := reference{kind.GroupKind(), namespace, ""}
		s.scopes = append(s.scopes, scope)
		s.informers = append(s.informers, &informer[T]{
			store: s, scope: scope, source: open(kind, namespace), fieldSelector: fieldSelector,
			items: *items, trim: func(object runtime.Object) *T { return trim(object.(O)) },
		})
	}
}

func (s *store) statuses() (statuses []status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, scope := range s.scopes {
		statuses = append(statuses, status{scope.resource(), scope.namespace, s.latest.watches[scope]})
	}
	return statuses
}

func (s *store) snapshot() *snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := &s.latest
	return &snapshot{
		maps.Clone(l.watches), maps.Clone(l.pods), maps.Clone(l.workloads), maps.Clone(l.configMaps), maps.Clone(l.autoscalers),
		maps.Clone(l.customResources), maps.Clone(l.machines), maps.Clone(l.quotas), maps.Clone(l.failedCreates),
	}
}
