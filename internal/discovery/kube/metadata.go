package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/celld-exporter/celld-exporter/internal/input"
	"github.com/celld-exporter/celld-exporter/poller"
)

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

// CopiedLabels are the labels that a fleet takes from its objects: for each name on its alerts, the Kubernetes label's key.
type CopiedLabels map[string]string

// ParseCopiedLabels reads a list whose items are KEY or NAME=KEY.
func ParseCopiedLabels(list []string) (CopiedLabels, error) {
	copied := CopiedLabels{}
	for _, item := range list {
		name, key, renamed := strings.Cut(item, "=")
		name, key = strings.TrimSpace(name), strings.TrimSpace(key)
		if !renamed {
			if key = name; key == "" {
				continue
			}
		}
		if len(validation.IsQualifiedName(key)) > 0 {
			return nil, fmt.Errorf("%q cannot be the key of a Kubernetes label", key)
		}
		if err := input.CheckLabelName(name); err != nil {
			return nil, fmt.Errorf("%w; NAME=%s gives it that name", err, key)
		}
		if other, twice := copied[name]; twice && other != key {
			return nil, fmt.Errorf("both %s and %s would be named %s", other, key, name)
		}
		copied[name] = key
	}
	return copied, nil
}

// of returns a group's values. The highest object wins, since it can be labelled without restarting a pod.
func (c CopiedLabels) of(g *group) map[string]string {
	lowestFirst := []map[string]string{g.newest().labels, g.labels(), cmp.Or(g.workload, &workload{}).labels}
	for _, o := range g.owners {
		lowestFirst = append(lowestFirst, o.labels)
	}
	var copied map[string]string
	for _, object := range lowestFirst {
		for name, key := range c {
			if object[key] != "" {
				copied = labels.Merge(copied, labels.Set{name: object[key]})
			}
		}
	}
	return copied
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
