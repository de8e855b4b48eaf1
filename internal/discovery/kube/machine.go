package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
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
	nodeSelector map[string]string
	// affinity holds alternatives, of which a machine must match one.
	affinity    []labels.Selector
	tolerations []corev1.Toleration
	// antiAffinityKeys holds the topology keys in which no two of the pods may share a value.
	antiAffinityKeys []string
}

func placementOf(pods *corev1.PodTemplateSpec) *placement {
	p := &placement{nodeSelector: pods.Spec.NodeSelector, tolerations: pods.Spec.Tolerations}
	affinity := pods.Spec.Affinity
	if affinity == nil {
		return p
	}
	if a := affinity.NodeAffinity; a != nil && a.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		for _, term := range a.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			p.affinity = append(p.affinity, selectorOf(term))
		}
	}
	if a := affinity.PodAntiAffinity; a != nil {
		for _, term := range a.RequiredDuringSchedulingIgnoredDuringExecution {
			if selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector); err == nil && selector.Matches(labels.Set(pods.Labels)) {
				p.antiAffinityKeys = append(p.antiAffinityKeys, term.TopologyKey)
			}
		}
	}
	return p
}

func selectorOf(term corev1.NodeSelectorTerm) labels.Selector {
	operators := map[corev1.NodeSelectorOperator]selection.Operator{
		corev1.NodeSelectorOpIn: selection.In, corev1.NodeSelectorOpNotIn: selection.NotIn,
		corev1.NodeSelectorOpExists: selection.Exists, corev1.NodeSelectorOpDoesNotExist: selection.DoesNotExist,
		corev1.NodeSelectorOpGt: selection.GreaterThan, corev1.NodeSelectorOpLt: selection.LessThan,
	}
	selector := labels.NewSelector()
	for _, e := range term.MatchExpressions {
		if requirement, err := labels.NewRequirement(e.Key, operators[e.Operator], e.Values); err == nil {
			selector = selector.Add(*requirement)
		}
	}
	return selector
}

// admits reports whether one more pod may run on m, given the machines that the others run on.
func (p *placement) admits(m *machine, occupied []*machine) bool {
	if !m.schedulable || !labels.SelectorFromValidatedSet(p.nodeSelector).Matches(m.labels) {
		return false
	}
	if len(p.affinity) > 0 && !slices.ContainsFunc(p.affinity, func(s labels.Selector) bool { return s.Matches(m.labels) }) {
		return false
	}
	for _, taint := range m.taints {
		if !slices.ContainsFunc(p.tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(klog.Background(), &taint, true) }) {
			return false
		}
	}
	for _, key := range p.antiAffinityKeys {
		if m.labels.Has(key) && slices.ContainsFunc(occupied, func(other *machine) bool { return other.labels[key] == m.labels[key] }) {
			return false
		}
	}
	return true
}
