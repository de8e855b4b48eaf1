package kube

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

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

// amounts are a whole pod's memory and CPU; 0 where it states none.
type amounts struct{ memoryBytes, milliCPUs int64 }

func trimTemplate(meta *metav1.ObjectMeta, spec *corev1.PodSpec) template {
	t := template{
		service:  spec.RestartPolicy == corev1.RestartPolicyAlways,
		hints:    hintsOf(meta.Annotations),
		requests: podAmounts(spec, func(r *corev1.ResourceRequirements) corev1.ResourceList { return r.Requests }),
		limits:   podAmounts(spec, func(r *corev1.ResourceRequirements) corev1.ResourceList { return r.Limits }),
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
			return labelled && slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return wanted(v.Name) })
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

func (a amounts) plus(b amounts) amounts {
	return amounts{a.memoryBytes + b.memoryBytes, a.milliCPUs + b.milliCPUs}
}

func (a amounts) atLeast(b amounts) amounts {
	return amounts{max(a.memoryBytes, b.memoryBytes), max(a.milliCPUs, b.milliCPUs)}
}

// podAmounts adds up a pod as the scheduler does: containers and sidecars run
// together, and each other init container beside the sidecars before it.
func podAmounts(spec *corev1.PodSpec, pick func(*corev1.ResourceRequirements) corev1.ResourceList) amounts {
	var running, peak amounts
	for i := range spec.InitContainers {
		c := &spec.InitContainers[i]
		with := running.plus(amountsOf(pick(&c.Resources)))
		peak = peak.atLeast(with)
		if c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			running = with
		}
	}
	for i := range spec.Containers {
		running = running.plus(amountsOf(pick(&spec.Containers[i].Resources)))
	}
	if spec.Resources != nil {
		running = running.atLeast(amountsOf(pick(spec.Resources)))
	}
	return running.atLeast(peak).plus(amountsOf(spec.Overhead))
}
