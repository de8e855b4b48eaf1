package kube

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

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
