package kube

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// quota is a ResourceQuota that covers every pod in its namespace.
type quota struct {
	name       string
	hard, used corev1.ResourceList
}

func trimQuota(q *corev1.ResourceQuota) *quota {
	// A scoped quota may not cover our pods. Where it does, a failed creation will say so.
	if len(q.Spec.Scopes) > 0 || q.Spec.ScopeSelector != nil {
		return nil
	}
	return &quota{q.Name, q.Status.Hard, q.Status.Used}
}

// shortage says how the quota would refuse one more pod, if it would.
func (q *quota) shortage(next *template) string {
	memory := func(bytes int64) *resource.Quantity { return resource.NewQuantity(bytes, resource.BinarySI) }
	cpu := func(milli int64) *resource.Quantity { return resource.NewMilliQuantity(milli, resource.DecimalSI) }
	requests := next.effectiveRequests()
	for _, need := range []struct {
		name   corev1.ResourceName
		amount *resource.Quantity
	}{
		{corev1.ResourcePods, resource.NewQuantity(1, resource.DecimalSI)},
		{"count/pods", resource.NewQuantity(1, resource.DecimalSI)},
		{corev1.ResourceRequestsMemory, memory(requests.memoryBytes)},
		{corev1.ResourceMemory, memory(requests.memoryBytes)},
		{corev1.ResourceLimitsMemory, memory(next.limits.memoryBytes)},
		{corev1.ResourceRequestsCPU, cpu(requests.milliCPUs)},
		{corev1.ResourceCPU, cpu(requests.milliCPUs)},
		{corev1.ResourceLimitsCPU, cpu(next.limits.milliCPUs)},
	} {
		hard, limited := q.hard[need.name]
		used := q.used[need.name]
		total := used.DeepCopy()
		total.Add(*need.amount)
		if limited && !need.amount.IsZero() && total.Cmp(hard) > 0 {
			return fmt.Sprintf("ResourceQuota %s has used %s of its %s %s, and one more pod takes %s", q.name, &used, &hard, need.name, need.amount)
		}
	}
	return ""
}

// effectiveRequests takes a limit for a missing request, as Kubernetes does when it makes a pod from a template.
func (t *template) effectiveRequests() amounts {
	return amounts{cmp.Or(t.requests.memoryBytes, t.limits.memoryBytes), cmp.Or(t.requests.milliCPUs, t.limits.milliCPUs)}
}
