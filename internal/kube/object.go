package kube

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/celld-exporter/celld-exporter/internal/apply"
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

// resource includes the group, because two operators share the plural "celldfleets".
func (k kind) resource() string { return k.plural() + "." + k.group }

func (k kind) endpoint(client *Client) func(namespace string) endpoint {
	resource := client.Dynamic.Resource(schema.GroupVersionResource{Group: k.group, Version: k.version, Resource: k.plural()})
	return func(namespace string) endpoint { return endpointOf(resource.Namespace(namespace), "") }
}

// owner returns an owner that names an object of this kind, and no field yet.
func (k kind) owner(namespace, name, managedBy string) apply.Owner {
	return apply.Owner{
		Resource: k.resource() + "/" + name, Namespace: namespace, ClusterScoped: k.clusterScoped,
		APIVersion: k.apiVersion(), Kind: k.name, ManagedBy: managedBy,
	}
}

// reference names another object in the same namespace. The zero reference is none.
type reference struct {
	schema.GroupKind
	name string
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

// The annotations that steer discovery.
const (
	discoverAnnotation  = "celld-exporter/discover"
	portAnnotation      = "celld-exporter/port"
	containerAnnotation = "celld-exporter/container"
)

// hints are our annotations on a pod, a workload or an operator's resource.
type hints struct {
	discover poller.Optional[bool]
	// port is a number, or the name of a container port.
	port string
}

func hintsOf(annotations map[string]string) hints {
	h := hints{port: strings.TrimSpace(annotations[portAnnotation])}
	if discover, err := strconv.ParseBool(strings.TrimSpace(annotations[discoverAnnotation])); err == nil {
		h.discover = poller.Known(discover)
	}
	return h
}

func (h hints) or(fallback hints) hints {
	return hints{h.discover.Else(fallback.discover), cmp.Or(h.port, fallback.port)}
}

// managerOf names the tool that applies an object from a source of its own, if
// any. Argo CD and Flux come before Helm, because they may be what runs it.
func managerOf(object metav1.Object) string {
	labels, annotations := object.GetLabels(), object.GetAnnotations()
	application, _, _ := strings.Cut(annotations["argocd.argoproj.io/tracking-id"], ":")
	// Argo CD's older tracking label is one that charts set too, so it takes the field manager to tell.
	if slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == "argocd-controller" || entry.Manager == "argocd-application-controller"
	}) {
		application = cmp.Or(application, labels["argocd.argoproj.io/instance"], labels["app.kubernetes.io/instance"])
	}
	for _, m := range []struct{ tool, namespace, name string }{
		{"Argo CD application", "", cmp.Or(application, labels["argocd.argoproj.io/instance"])},
		{"Flux HelmRelease", labels["helm.toolkit.fluxcd.io/namespace"], labels["helm.toolkit.fluxcd.io/name"]},
		{"Flux Kustomization", labels["kustomize.toolkit.fluxcd.io/namespace"], labels["kustomize.toolkit.fluxcd.io/name"]},
		{"Helm release", annotations["meta.helm.sh/release-namespace"], annotations["meta.helm.sh/release-name"]},
	} {
		if m.name != "" {
			return m.tool + " " + strings.TrimPrefix(m.namespace+"/"+m.name, "/")
		}
	}
	if labels["app.kubernetes.io/managed-by"] == "Helm" {
		return "Helm"
	}
	return ""
}

var celldChart = regexp.MustCompile(`^celld-v?\d`)

// helmValueOf returns the value that sets a workload's size, in the one chart whose values we know.
func helmValueOf(object metav1.Object) string {
	if celldChart.MatchString(object.GetLabels()["helm.sh/chart"]) {
		return "replicaCount"
	}
	return ""
}
