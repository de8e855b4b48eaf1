package kube

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/yaml"
)

// world is informers that a test fills by hand, and that never run. Every watch starts out live.
type world struct {
	*store
	t       *testing.T
	started startups
}

func newWorld(t *testing.T, objects ...string) *world {
	t.Helper()
	w := &world{store: newStore(func(schema.GroupVersionKind, string) cache.ListerWatcherWithContext { return nil }, nil), t: t}
	for _, scope := range w.scopes {
		w.setHealth(scope.resource(), health{state: live, listed: true})
	}
	w.put(objects...)
	return w
}

func (i *informer[T]) put(object runtime.Object) { i.set(i.keyOf(object), i.trim(object)) }

type fillable interface {
	setHealth(health)
	put(runtime.Object)
}

func (w *world) informerOf(resource string) fillable {
	w.t.Helper()
	for i, scope := range w.scopes {
		if scope.resource() == resource {
			return w.informers[i].(fillable)
		}
	}
	w.t.Fatalf("nothing watches %s", resource)
	return nil
}

func (w *world) setHealth(resource string, h health) { w.informerOf(resource).setHealth(h) }

// put adds objects, each written as "KIND: {...}" or "GROUP/VERSION/KIND: {...}".
func (w *world) put(objects ...string) {
	w.t.Helper()
	for _, text := range objects {
		head, body, _ := strings.Cut(text, ":")
		slash := strings.LastIndexByte(head, '/')
		apiVersion, kind := "v1", head[slash+1:]
		if slash >= 0 {
			apiVersion = head[:slash]
		}
		data, err := yaml.YAMLToJSON([]byte(strings.Replace(body, "{", "{apiVersion: "+apiVersion+", kind: "+kind+", ", 1)))
		if err != nil {
			w.t.Fatalf("%s: %v", text, err)
		}
		object, gvk, err := scheme.Codecs.UniversalDeserializer().Decode(data, nil, nil)
		if runtime.IsNotRegisteredError(err) {
			object, gvk, err = unstructured.UnstructuredJSONScheme.Decode(data, nil, nil)
		}
		if err != nil {
			w.t.Fatalf("%s: %v", text, err)
		}
		w.informerOf(strings.TrimSuffix(strings.ToLower(kind)+"s."+gvk.Group, ".")).put(object)
	}
}

func (w *world) fleets() []Fleet { return w.snapshot().fleets(&w.started, nil, nil) }

func (w *world) fleet() Fleet {
	w.t.Helper()
	fleets := w.fleets()
	if len(fleets) != 1 {
		w.t.Fatalf("found %d fleets, not one: %+v", len(fleets), fleets)
	}
	return fleets[0]
}

// running returns a pod of StatefulSet chat. Meta and container are more of their fields.
func running(name, meta, container string) string {
	return `Pod: {metadata: {name: ` + name + `, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: chat, controller: true}], ` + meta + `},
		spec: {restartPolicy: Always, containers: [{name: celld, ` + container + `}]},
		status: {phase: Running, podIP: 127.0.0.2, containerStatuses: [{name: celld, state: {running: {startedAt: "2026-03-02T12:00:00Z"}}}]}}`
}

// statefulSet returns StatefulSet chat, of two pods. Meta, labels and spec are more of its metadata, and of its pods' labels and spec.
func statefulSet(meta, labels, spec string) string {
	return `apps/v1/StatefulSet: {metadata: {name: chat, uid: chat, ` + meta + `}, spec: {replicas: 2, template: {metadata: {labels: {app: celld, ` + labels + `}},
		spec: {containers: [{name: celld, resources: {limits: {memory: 1Gi}}}], ` + spec + `}}}}`
}
