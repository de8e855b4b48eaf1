package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
)

// machine is a Kubernetes node. A node, everywhere else here, is a celld process.
type machine struct {
	name   string
	labels labels.Set
	// taints are those that keep pods away, less the one for disk pressure.
	taints []corev1.Taint
	// schedulable is false when the machine is cordoned or not ready.
	schedulable  bool
	diskPressure bool
	memoryBytes  int64
}

func trimMachine(n *corev1.Node) *machine {
	m := &machine{name: n.Name, labels: n.Labels, schedulable: !n.Spec.Unschedulable, memoryBytes: n.Status.Allocatable.Memory().Value()}
	for _, taint := range n.Spec.Taints {
		if taint.Key == corev1.TaintNodeDiskPressure {
			m.diskPressure = true
		} else if taint.Effect != corev1.TaintEffectPreferNoSchedule {
			m.taints = append(m.taints, taint)
		}
	}
	for _, c := range n.Status.Conditions {
		switch c.Type {
		case corev1.NodeReady:
			m.schedulable = m.schedulable && c.Status == corev1.ConditionTrue
		case corev1.NodeDiskPressure:
			m.diskPressure = m.diskPressure || c.Status == corev1.ConditionTrue
		}
	}
	return m
}

// placement is the hard rules on where a workload's pods may run. Rules that
// it leaves out can only make us miss an obstacle, never invent one.
type placement struct {
	affinity    nodeaffinity.RequiredNodeAffinity
	tolerations []corev1.Toleration
	// antiAffinityKeys are the topology keys in which no two of the pods may share a value.
	antiAffinityKeys []string
}

func placementOf(pods *corev1.PodTemplateSpec) placement {
	affinity := pods.Spec.Affinity
	p := placement{affinity: nodeaffinity.NewRequiredNodeAffinity(pods.Spec.NodeSelector, affinity), tolerations: pods.Spec.Tolerations}
	if affinity != nil && affinity.PodAntiAffinity != nil {
		for _, term := range affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			if selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector); err == nil && selector.Matches(labels.Set(pods.Labels)) {
				p.antiAffinityKeys = append(p.antiAffinityKeys, term.TopologyKey)
			}
		}
	}
	return p
}

// admits reports whether one more pod may run on m, given the machines that the others run on.
func (p *placement) admits(m *machine, occupied []*machine) bool {
	matches, _ := p.affinity.Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: m.name, Labels: m.labels}})
	_, repelled := scheduling.FindMatchingUntoleratedTaint(klog.Background(), m.taints, p.tolerations, nil, true)
	crowded := slices.ContainsFunc(p.antiAffinityKeys, func(key string) bool {
		return m.labels.Has(key) && slices.ContainsFunc(occupied, func(other *machine) bool { return other.labels[key] == m.labels[key] })
	})
	return m.schedulable && matches && !repelled && !crowded
}
