package kube

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
)

// kind is a type of object whose resource we know.
type kind struct {
	group, version, name string
	clusterScoped        bool
}

var (
	statefulSetKind  = kind{group: "apps", version: "v1", name: "StatefulSet"}
	deploymentKind   = kind{group: "apps", version: "v1", name: "Deployment"}
	hpaKind          = kind{group: "autoscaling", version: "v2", name: "HorizontalPodAutoscaler"}
	scaledObjectKind = kind{group: "keda.sh", version: "v1alpha1", name: "ScaledObject"}
)

func (k kind) plural() string              { return strings.ToLower(k.name) + "s" }
func (k kind) apiVersion() string          { return k.group + "/" + k.version }
func (k kind) groupKind() schema.GroupKind { return schema.GroupKind{Group: k.group, Kind: k.name} }

func (k kind) groupVersionResource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: k.group, Version: k.version, Resource: k.plural()}
}

// resource includes the group, because two operators share the plural "celldfleets".
func (k kind) resource() string { return k.plural() + "." + k.group }

// owner returns an owner that names an object of this kind, and no field yet.
func (k kind) owner(namespace, name string, uid types.UID, managedBy string) fleet.Owner {
	return fleet.Owner{
		Resource: k.resource() + "/" + name, Namespace: namespace, ClusterScoped: k.clusterScoped,
		APIVersion: k.apiVersion(), Kind: k.name, UID: string(uid), ManagedBy: managedBy,
	}
}

// reference names another object in the same namespace. The zero reference is none.
type reference struct {
	schema.GroupKind
	name string
}

// namespaced is a reference that holds from anywhere in the cluster.
type namespaced struct {
	namespace string
	reference
}

func referenceTo(apiVersion, kind, name string) reference {
	return reference{schema.FromAPIVersionAndKind(apiVersion, kind).GroupKind(), name}
}

func controllerOf(object metav1.Object) reference {
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		return referenceTo(owner.APIVersion, owner.Kind, owner.Name)
	}
	return reference{}
}

// fields reads an object that has no Go type, by dotted path. A field of the wrong type reads as absent.
type fields map[string]any

func field[T comparable](f fields, path string) poller.Optional[T] {
	found, _, _ := unstructured.NestedFieldNoCopy(f, strings.Split(path, ".")...)
	if value, ok := found.(T); ok {
		return poller.Known(value)
	}
	return poller.Optional[T]{}
}

func (f fields) text(path string) string                { return field[string](f, path).Or("") }
func (f fields) flag(path string) poller.Optional[bool] { return field[bool](f, path) }

func (f fields) number(path string) poller.Optional[int] {
	if number, ok := field[int64](f, path).Get(); ok {
		return poller.Known(int(number))
	}
	return poller.Optional[int]{}
}

func (f fields) positive(path string) poller.Optional[int] {
	if number := f.number(path); number.Or(0) > 0 {
		return number
	}
	return poller.Optional[int]{}
}

func (f fields) bound(path string, fallback int) fleet.Bound {
	number := f.number(path)
	return fleet.Bound{Path: path, Value: number.Or(fallback), Unset: !number.IsKnown()}
}

func (f fields) list(path string) []fields {
	entries, _, _ := unstructured.NestedSlice(f, strings.Split(path, ".")...)
	var list []fields
	for _, entry := range entries {
		if object, ok := entry.(map[string]any); ok {
			list = append(list, object)
		}
	}
	return list
}

func (f fields) condition(name string) fields {
	for _, condition := range f.list("status.conditions") {
		if condition.text("type") == name {
			return condition
		}
	}
	return nil
}
