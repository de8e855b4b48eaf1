package kube

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
)

var (
	podKind          = corev1.SchemeGroupVersion.WithKind("Pod")
	configMapKind    = corev1.SchemeGroupVersion.WithKind("ConfigMap")
	machineKind      = corev1.SchemeGroupVersion.WithKind("Node")
	quotaKind        = corev1.SchemeGroupVersion.WithKind("ResourceQuota")
	eventKind        = corev1.SchemeGroupVersion.WithKind("Event")
	statefulSetKind  = appsv1.SchemeGroupVersion.WithKind("StatefulSet")
	deploymentKind   = appsv1.SchemeGroupVersion.WithKind("Deployment")
	hpaKind          = autoscalingv2.SchemeGroupVersion.WithKind("HorizontalPodAutoscaler")
	scaledObjectKind = schema.FromAPIVersionAndKind("keda.sh/v1alpha1", "ScaledObject")
)

func resourceOf(kind schema.GroupVersionKind) schema.GroupVersionResource {
	plural, _ := meta.UnsafeGuessKindToResource(kind) // The guess is right for each kind that we read.
	return plural
}

// reference names an object or, with no name, all those of a kind in a namespace. The zero reference is none.
type reference struct {
	schema.GroupKind
	namespace, name string
}

func referenceTo(apiVersion, kind, namespace, name string) reference {
	return reference{schema.FromAPIVersionAndKind(apiVersion, kind).GroupKind(), namespace, name}
}

func controllerOf(object metav1.Object) reference {
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		return referenceTo(owner.APIVersion, owner.Kind, object.GetNamespace(), owner.Name)
	}
	return reference{}
}

// resource includes the group, because two operators share the plural "celldfleets".
func (r reference) resource() string { return resourceOf(r.WithVersion("")).GroupResource().String() }

func (r reference) isWorkload() bool {
	return r.GroupKind == statefulSetKind.GroupKind() || r.GroupKind == deploymentKind.GroupKind()
}

// object is what we keep of the metadata of anything above a pod.
type object struct {
	name string
	// owner names the object, and no field of it yet.
	owner      fleet.Owner
	controller reference
	hints      hints
	labels     map[string]string
}

func objectOf(kind schema.GroupVersionKind, o metav1.Object) object {
	return object{
		name: o.GetName(), controller: controllerOf(o), hints: hintsOf(o.GetAnnotations()), labels: o.GetLabels(),
		owner: fleet.Owner{
			Resource: resourceOf(kind).GroupResource().String() + "/" + o.GetName(), Namespace: o.GetNamespace(),
			APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, UID: string(o.GetUID()), ManagedBy: managerOf(o),
		},
	}
}

// Fields reads an object that has no Go type, by dotted path. A field of the wrong type reads as absent.
type Fields map[string]any

// Get returns nil for an absent field.
func (f Fields) Get(path string) any {
	found, _, _ := unstructured.NestedFieldNoCopy(f, strings.Split(path, ".")...)
	return found
}

// Text is empty for an absent field.
func (f Fields) Text(path string) string {
	text, _ := f.Get(path).(string)
	return text
}

// Number reads an integer.
func (f Fields) Number(path string) poller.Optional[int] {
	if number, ok := f.Get(path).(int64); ok {
		return poller.Known(int(number))
	}
	return poller.Optional[int]{}
}

func (f Fields) positive(path string) poller.Optional[int] {
	if number := f.Number(path); number.Or(0) > 0 {
		return number
	}
	return poller.Optional[int]{}
}

func (f Fields) bound(path string, fallback int) fleet.Bound {
	number := f.Number(path)
	return fleet.Bound{Path: path, Value: number.Or(fallback), Unset: !number.IsKnown()}
}

// List reads a list of objects.
func (f Fields) List(path string) (list []Fields) {
	entries, _ := f.Get(path).([]any)
	for _, entry := range entries {
		if object, ok := entry.(map[string]any); ok {
			list = append(list, object)
		}
	}
	return list
}

func (f Fields) condition(name string) Fields {
	for _, condition := range f.List("status.conditions") {
		if condition.Text("type") == name {
			return condition
		}
	}
	return nil
}
