package kube

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	podresources "k8s.io/component-helpers/resource"

	"github.com/celld-exporter/celld-exporter/poller"
)

// selfFencedExit is celld's exit code on losing its lease.
const selfFencedExit = 3

// pod is kept for every live pod, celld or not: each takes room on a machine,
// and an annotation on its workload may opt it in at any time.
type pod struct {
	name       string
	controller reference
	revision   string
	// created and started are Unix times; started is that of the celld container, and 0 while it is not running.
	created, started int64
	// applied are the celld container's limits as the kubelet reports them. They lag the spec's in a resize.
	applied amounts
	// resizedSinceStart is true when the container's memory limit was changed in place after it started.
	resizedSinceStart bool
	machine           string
	hostNetwork       bool
	// ip is empty unless the pod is running.
	ip string
	// unschedulable is the scheduler's message, if the pod fits nowhere.
	unschedulable string
	status        poller.Pod
	template
}

func trimPod(p *corev1.Pod) *pod {
	trimmed := &pod{
		name: p.Name, controller: podController(p), created: p.CreationTimestamp.Unix(), machine: p.Spec.NodeName, hostNetwork: p.Spec.HostNetwork,
		revision: cmp.Or(p.Labels[appsv1.StatefulSetRevisionLabel], p.Labels[appsv1.DefaultDeploymentUniqueLabelKey]),
		template: trimTemplate(&p.ObjectMeta, &p.Spec),
		status:   poller.Pod{Terminating: p.DeletionTimestamp != nil},
	}
	if p.Status.Phase == corev1.PodRunning {
		// Until the container has a status of its own, the pod's age is the most that it can have.
		trimmed.ip, trimmed.started = p.Status.PodIP, trimmed.created
	}
	if seconds := p.Spec.TerminationGracePeriodSeconds; seconds != nil {
		trimmed.status.GracePeriod = poller.Known(time.Duration(*seconds) * time.Second)
	}
	for _, c := range p.Status.Conditions {
		switch {
		case c.Type == corev1.PodReady:
			trimmed.status.Ready = c.Status == corev1.ConditionTrue
		case c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable && p.Spec.NodeName == "":
			trimmed.unschedulable = cmp.Or(c.Message, "no machine fits")
		}
	}
	for _, c := range p.Status.ContainerStatuses {
		if c.Name != trimmed.container.name {
			continue
		}
		exit := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
		trimmed.status.SelfFenced = exit != nil && exit.ExitCode == selfFencedExit
		trimmed.status.Restarts = uint64(max(c.RestartCount, 0))
		if c.State.Running != nil {
			trimmed.started = max(c.State.Running.StartedAt.Unix(), trimmed.created)
		} else if c.State.Waiting != nil || c.State.Terminated != nil {
			trimmed.started = 0
		}
		if c.Resources != nil {
			trimmed.applied = amountsOf(c.Resources.Limits)
		}
	}
	if p.Status.Resources != nil && p.Spec.Resources != nil {
		// The status also adds up the containers' limits, for a resource that the pod does not limit itself.
		applied := corev1.ResourceList{}
		for name := range p.Spec.Resources.Limits {
			applied[name] = p.Status.Resources.Limits[name]
		}
		trimmed.applied = trimmed.applied.within(amountsOf(applied))
	}
	// Times are in whole seconds. A restart in the second of a resize is taken to be its result.
	if resized := memoryResizedAt(p, trimmed.container.name); resized != 0 && trimmed.started != 0 {
		trimmed.resizedSinceStart = resized > trimmed.started || resized == trimmed.started && trimmed.status.Restarts == 0
	}
	return trimmed
}

// podController skips over a Deployment's ReplicaSet, whose name is the
// Deployment's and a hash. That saves watching ReplicaSets, and the right to.
func podController(p *corev1.Pod) reference {
	controller := controllerOf(p)
	if controller.GroupKind == (schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}) {
		if name, ok := strings.CutSuffix(controller.name, "-"+p.Labels[appsv1.DefaultDeploymentUniqueLabelKey]); ok {
			return reference{deploymentKind.GroupKind(), p.Namespace, name}
		}
		// Argo Rollouts names its ReplicaSets in the same way.
		if name, ok := strings.CutSuffix(controller.name, "-"+p.Labels["rollouts-pod-template-hash"]); ok {
			return referenceTo("argoproj.io/v1alpha1", "Rollout", p.Namespace, name)
		}
	}
	return controller
}

// template is what a pod and a workload's pod template have in common.
type template struct {
	// celld is true when the pod runs celld, by the look of it.
	celld bool
	// service is false for a pod that runs to an end, as "celld deploy" does.
	service bool
	hints   hints
	// labels are nil unless the pod looks like celld or has opted in.
	labels map[string]string
	// container is the celld container, or else the first.
	container        container
	requests, limits amounts
}

// amounts are memory and CPU. Each is 0 where none is stated.
type amounts struct{ memoryBytes, milliCPUs int64 }

func trimTemplate(meta *metav1.ObjectMeta, spec *corev1.PodSpec) template {
	whole := &corev1.Pod{Spec: *spec}
	t := template{
		service:  spec.RestartPolicy == corev1.RestartPolicyAlways,
		hints:    hintsOf(meta.Annotations),
		requests: amountsOf(podresources.PodRequests(whole, podresources.PodResourcesOptions{})),
		limits:   amountsOf(podresources.PodLimits(whole, podresources.PodResourcesOptions{})),
	}
	index := findCelld(meta, spec.Containers)
	if t.celld = index >= 0; t.celld || t.hints.discover.Is(true) {
		t.labels = meta.Labels
	}
	if len(spec.Containers) > 0 {
		t.container = trimContainer(&spec.Containers[max(index, 0)])
	}
	t.container.limits = t.container.limits.within(podLevelLimits(spec))
	return t
}

// podLevelLimits are those on the pod as a whole, which hold each of its containers too.
func podLevelLimits(spec *corev1.PodSpec) amounts {
	if spec.Resources == nil {
		return amounts{}
	}
	return amountsOf(spec.Resources.Limits)
}

// within returns the lower of two sets of limits.
func (a amounts) within(b amounts) amounts {
	return amounts{lowestLimit(a.memoryBytes, b.memoryBytes), lowestLimit(a.milliCPUs, b.milliCPUs)}
}

// findCelld returns the index of the celld container, or -1. A label is not
// enough, because charts put the same labels on a fleet's helper services.
func findCelld(meta *metav1.ObjectMeta, containers []corev1.Container) int {
	operator, _ := operatorByLabel(meta.Labels)
	labelled := operator != nil || meta.Labels["app.kubernetes.io/name"] == "celld" || meta.Labels["app"] == "celld"
	for _, test := range []func(corev1.Container) bool{
		func(c corev1.Container) bool { return c.Name == meta.Annotations[containerAnnotation] },
		func(c corev1.Container) bool { return c.Name == "celld" },
		func(c corev1.Container) bool {
			line := commandLine(&c)
			return slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == listenVariable }) ||
				strings.Contains(line, listenFlag) && (labelled || strings.Contains(c.Image+line, "celld"))
		},
		func(c corev1.Container) bool { return labelled && imageName(c.Image) == "celld" },
		func(c corev1.Container) bool {
			return labelled && slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return isCelldSetting(v.Name) })
		},
	} {
		if index := slices.IndexFunc(containers, test); index >= 0 {
			return index
		}
	}
	return -1
}

func imageName(image string) string {
	image, _, _ = strings.Cut(image, "@")
	name, _, _ := strings.Cut(path.Base(image), ":")
	return name
}

func amountsOf(list corev1.ResourceList) amounts {
	return amounts{list.Memory().Value(), list.Cpu().MilliValue()}
}
