package kube

import (
	"fmt"
	"regexp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

// workload is a StatefulSet or a Deployment.
type workload struct {
	object
	replicas  int
	template  template
	selector  *metav1.LabelSelector
	placement placement
	// pods is what a patch of the pods' settings must know of their template.
	pods fleet.Pods

	// revision is the one that a StatefulSet's pods should have.
	revision string
	// rolling is true while the controller says that it has not finished with a new revision.
	rolling bool
	// lastPod is the pod with a StatefulSet's highest ordinal.
	lastPod string
	// failure is why a Deployment cannot create a pod.
	failure string
}

// celldChart is the one chart whose values we know.
var celldChart = regexp.MustCompile(`^celld-v?\d`)

func trimWorkload(o object, replicas *int32, selector *metav1.LabelSelector, pods *corev1.PodTemplateSpec) *workload {
	w := &workload{
		object: o, replicas: int(ptr.Deref(replicas, 1)), selector: selector,
		template: trimTemplate(&pods.ObjectMeta, &pods.Spec), placement: placementOf(pods),
	}
	w.owner.Path = "spec.replicas"
	if celldChart.MatchString(w.labels["helm.sh/chart"]) {
		w.owner.HelmValue = "replicaCount"
	}
	if w.hints.discover.Is(true) {
		w.template.labels = pods.Labels
	}
	index := max(findCelld(&pods.ObjectMeta, pods.Spec.Containers), 0)
	container := &pods.Spec.Containers[index]
	w.pods = fleet.Pods{
		Container: container.Name, ContainerIndex: index,
		ContainerMebibytes: uint64(amountsOf(container.Resources.Limits).memoryBytes >> 20), PodMebibytes: uint64(podLevelLimits(&pods.Spec).memoryBytes >> 20),
	}
	for _, v := range container.Env {
		w.pods.Env = append(w.pods.Env, listedVariable(v.Name, v.Value))
	}
	return w
}

func trimStatefulSet(s *appsv1.StatefulSet) *workload {
	w := trimWorkload(objectOf(statefulSetKind, s), s.Spec.Replicas, s.Spec.Selector, &s.Spec.Template)
	w.pods.OnDelete = s.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType
	w.pods.KeepsUnready = w.pods.OnDelete || s.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	if update := s.Spec.UpdateStrategy.RollingUpdate; update != nil && update.MaxUnavailable != nil {
		w.pods.MaxUnavailable = update.MaxUnavailable.String()
	}
	// Under OnDelete the current revision may never catch up, so only the pods can tell.
	w.revision, w.rolling = s.Status.UpdateRevision, !w.pods.OnDelete && s.Status.CurrentRevision != s.Status.UpdateRevision
	if w.replicas > 0 {
		w.lastPod = fmt.Sprintf("%s-%d", s.Name, int(ptr.Deref(s.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)+w.replicas-1)
	}
	return w
}

func trimDeployment(d *appsv1.Deployment) *workload {
	w := trimWorkload(objectOf(deploymentKind, d), d.Spec.Replicas, d.Spec.Selector, &d.Spec.Template)
	w.rolling = d.Status.UpdatedReplicas < d.Status.Replicas
	w.pods.Recreate = d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType
	if update := d.Spec.Strategy.RollingUpdate; update != nil && update.MaxUnavailable != nil {
		w.pods.MaxUnavailable = update.MaxUnavailable.String()
	}
	for _, c := range d.Status.Conditions {
		switch {
		case c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue:
			w.failure = c.Message
		case c.Type == appsv1.DeploymentProgressing && d.Annotations["deployment.kubernetes.io/revision"] != "1":
			// A resize leaves the reason at NewReplicaSetAvailable, and a first start replaces nothing.
			w.rolling = w.rolling || slices.Contains([]string{"NewReplicaSetCreated", "FoundNewReplicaSet", "ReplicaSetUpdated"}, c.Reason)
		}
	}
	return w
}

// rollout describes the change of revision in progress, if any. A change of size is not one.
func (g *group) rollout() string {
	revisions := map[string]int{}
	for _, p := range g.pods {
		revisions[p.revision]++
	}
	w := g.workload
	switch {
	case w != nil && w.revision != "" && revisions[w.revision] < len(g.pods):
		return fmt.Sprintf("%d of %d pods have the new revision", revisions[w.revision], len(g.pods))
	case len(revisions) > 1:
		return fmt.Sprintf("the pods have %d different revisions", len(revisions))
	case w != nil && w.rolling && w.replicas > 0:
		return fmt.Sprintf("the %s is moving to a new revision", g.controller.Kind)
	}
	return ""
}
