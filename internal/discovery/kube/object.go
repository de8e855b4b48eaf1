package kube

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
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
