package kube

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

const mayMakeRoom = "; a cluster autoscaler may still make room"

// failedCreate is an event, which is the only place where a StatefulSet says that it could not create a pod.
type failedCreate struct {
	workload string
	message  string
	at       int64
}

func trimFailedCreate(e *corev1.Event) *failedCreate {
	at := max(e.LastTimestamp.Unix(), e.CreationTimestamp.Unix())
	if e.Series != nil {
		at = max(at, e.Series.LastObservedTime.Unix())
	}
	return &failedCreate{string(e.InvolvedObject.UID), e.Message, at}
}

// capacityGuard tells what would keep one more pod from starting.
type capacityGuard struct {
	*snapshot
	// emptiestFirst has no machine unless their watch is live.
	emptiestFirst []*machine
	free          map[string]int64
	// observed is the mean memory in use on each fleet's nodes.
	observed map[fleet.ID]int64
}

func (s *snapshot) capacityGuard(views []fleet.View) *capacityGuard {
	g := &capacityGuard{snapshot: s, free: map[string]int64{}, observed: map[fleet.ID]int64{}}
	for i := range views {
		if load := views[i].Advice.Load; load.Answered > 0 {
			g.observed[views[i].Spec.ID] = int64(min(load.MemoryBytes.Or(0)/uint64(load.Answered), math.MaxInt64))
		}
	}
	if s.health(machineKind.GroupKind(), "").state == live {
		for _, m := range s.machines {
			g.emptiestFirst, g.free[m.name] = append(g.emptiestFirst, m), m.memoryBytes
		}
	}
	for _, p := range s.pods {
		g.free[p.machine] -= p.requests.memoryBytes
	}
	slices.SortFunc(g.emptiestFirst, func(a, b *machine) int {
		return cmp.Or(cmp.Compare(g.free[b.name], g.free[a.name]), cmp.Compare(a.name, b.name))
	})
	return g
}

// obstacle reports a failure that has happened, and otherwise one that it predicts.
func (g *capacityGuard) obstacle(id fleet.ID, pods *group, autoscalerFailure string) *recommend.Blocked {
	if failure := g.creationFailure(pods); strings.Contains(failure, "exceeded quota") || strings.Contains(failure, "failed quota") {
		return &recommend.Blocked{Reason: recommend.BlockedQuota, Detail: failure}
	} else if failure = cmp.Or(failure, autoscalerFailure); failure != "" {
		return &recommend.Blocked{Reason: recommend.BlockedScaleFailed, Detail: failure}
	}
	blocked := g.room(id, pods)
	if index := slices.IndexFunc(pods.pods, func(p *pod) bool { return p.unschedulable != "" && !p.status.Terminating }); index >= 0 {
		blocked = unschedulable(pods.pods[index], blocked)
	} else if detail := g.quotaShortage(pods); detail != "" {
		return &recommend.Blocked{Reason: recommend.BlockedQuota, Detail: detail}
	}
	if blocked != nil {
		blocked.Detail += mayMakeRoom
	}
	return blocked
}

// creationFailure says why the workload could not create a pod. It is empty once the workload has its pods, or has made one since.
func (g *capacityGuard) creationFailure(pods *group) string {
	w := pods.workload
	if w == nil || len(pods.pods) >= w.replicas {
		return ""
	}
	var event failedCreate
	for _, e := range g.failedCreates {
		if e.workload == w.owner.UID && cmp.Or(cmp.Compare(e.at, event.at), cmp.Compare(e.message, event.message)) > 0 {
			event = *e
		}
	}
	if slices.ContainsFunc(pods.pods, func(p *pod) bool { return p.created > event.at }) {
		return w.failure
	}
	return cmp.Or(w.failure, event.message)
}

func (g *capacityGuard) quotaShortage(pods *group) string {
	if slices.ContainsFunc(pods.owners, func(o customResource) bool { return o.SizesQuota }) {
		return ""
	}
	var shortages []string
	for key, q := range g.quotas {
		if key.namespace == pods.controller.namespace {
			shortages = append(shortages, shortage(key.name, q, pods.newest()))
		}
	}
	slices.Sort(shortages)
	return cmp.Or(shortages...)
}

// unschedulable explains a pod that the scheduler cannot place. It prefers our own prediction, if any, which has the figures.
func unschedulable(p *pod, predicted *recommend.Blocked) *recommend.Blocked {
	proof := fmt.Sprintf("pod %s is unschedulable", p.name)
	if predicted != nil {
		return &recommend.Blocked{Reason: predicted.Reason, Detail: proof + ": " + predicted.Detail}
	}
	reason := recommend.BlockedNoRoom
	if strings.Contains(p.unschedulable, corev1.TaintNodeDiskPressure) && !strings.Contains(p.unschedulable, "Insufficient") {
		reason = recommend.BlockedDiskPressure
	}
	return &recommend.Blocked{Reason: reason, Detail: proof + ": " + strings.TrimRight(p.unschedulable, ". ")}
}

// room looks for a machine that would take one more pod.
func (g *capacityGuard) room(id fleet.ID, pods *group) *recommend.Blocked {
	if len(g.emptiestFirst) == 0 || pods.workload == nil {
		return nil
	}
	need := cmp.Or(pods.newest().effectiveRequests().memoryBytes, g.observed[id])
	var occupied []*machine
	for _, p := range pods.pods {
		if m := g.machines[reference{machineKind.GroupKind(), "", p.machine}]; m != nil && !p.status.Terminating {
			occupied = append(occupied, m)
		}
	}
	var emptiest *machine
	var underPressure []string
	for _, m := range g.emptiestFirst {
		fits := max(g.free[m.name], 0) >= need
		switch {
		case !pods.workload.placement.admits(m, occupied):
		case m.diskPressure && fits:
			underPressure = append(underPressure, m.name)
		case fits:
			return nil
		case emptiest == nil:
			emptiest = m
		}
	}
	if len(underPressure) > 0 {
		return &recommend.Blocked{Reason: recommend.BlockedDiskPressure,
			Detail: fmt.Sprintf("every machine with room for a pod is under disk pressure: %d of them, such as %s", len(underPressure), underPressure[0])}
	}
	return &recommend.Blocked{Reason: recommend.BlockedNoRoom, Detail: g.noRoom(need, emptiest)}
}

func (g *capacityGuard) noRoom(need int64, emptiest *machine) string {
	if emptiest == nil {
		return fmt.Sprintf("none of the %d machines may take another pod, for cordons, readiness, taints, selectors or anti-affinity", len(g.machines))
	}
	// The need rounds up and the room down, so that the two never print alike.
	detail := fmt.Sprintf("no machine has %s free; the most is %s, on %s",
		gibibytes(need, math.Ceil), gibibytes(max(g.free[emptiest.name], 0), math.Floor), emptiest.name)
	if !g.health(podKind.GroupKind(), "").listed {
		detail += ", before pods in other namespaces"
	}
	return detail
}

func gibibytes(bytes int64, round func(float64) float64) string {
	return humanize.Ftoa(round(float64(bytes)/humanize.GiByte*10)/10) + " GiB"
}

func trimQuota(q *corev1.ResourceQuota) *corev1.ResourceQuotaStatus {
	// A scoped quota may not cover our pods. Where it does, a failed creation will say so.
	if len(q.Spec.Scopes) > 0 || q.Spec.ScopeSelector != nil {
		return nil
	}
	return new(q.Status)
}

// shortage says how a quota would refuse one more pod, if it would.
func shortage(name string, q *corev1.ResourceQuotaStatus, next *template) string {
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
		hard, limited := q.Hard[need.name]
		used := q.Used[need.name]
		total := used.DeepCopy()
		total.Add(*need.amount)
		if limited && !need.amount.IsZero() && total.Cmp(hard) > 0 {
			return fmt.Sprintf("ResourceQuota %s has used %s of its %s %s, and one more pod takes %s", name, &used, &hard, need.name, need.amount)
		}
	}
	return ""
}

// effectiveRequests takes a limit for a missing request, as Kubernetes does when it makes a pod from a template.
func (t *template) effectiveRequests() amounts {
	return amounts{cmp.Or(t.requests.memoryBytes, t.limits.memoryBytes), cmp.Or(t.requests.milliCPUs, t.limits.milliCPUs)}
}
