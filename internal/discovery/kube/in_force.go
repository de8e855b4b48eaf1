package kube

import (
	"cmp"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A pod's spec says what is wished for, and may run ahead of the process. A
// container reads its variables once, when it starts, and celld reads its memory
// limit once too. This file works out what is in force.

// startup is what a celld process read when it started.
type startup struct {
	environment
	// memoryBytes is the limit that celld derived its own lines from; 0 for none.
	memoryBytes int64
	// memoryGuessed is true when the pod had been resized in place before we first saw it.
	memoryGuessed bool
}

// startups remembers each running process's startup from one look at the cluster to the next.
type startups struct{ before, now map[process]startup }

// process identifies one run of a pod's celld container.
type process struct {
	pod      objectKey
	started  int64
	restarts uint64
}

// turn forgets the processes that have not been read since the last turn.
func (s *startups) turn() { s.before, s.now = s.now, map[process]startup{} }

// read prefers what was first seen of a process to what the cluster says now. Workload may be nil.
func (s *startups) read(r environmentReader, w *workload) startup {
	p := r.pod
	key := process{objectKey{Namespace: r.namespace, Name: p.name}, p.started, p.status.Restarts}
	first, seen := s.before[key]
	if !seen {
		first = startup{memoryBytes: p.cgroup().memoryBytes, memoryGuessed: p.resizedSinceStart}
		if first.memoryGuessed && w != nil {
			first.memoryBytes = lowestLimit(first.memoryBytes, w.template.container.limits.memoryBytes)
		}
	}
	current := first
	current.environment = r.read(first.environment)
	// While the watch is down, our copy of a ConfigMap may be older than the one that the process read.
	if r.configMaps.in(r.namespace).state == live {
		first = current
	}
	if p.started != 0 {
		s.now[key] = first
	}
	return current
}

// cgroup returns the limits that the kernel holds the celld container to now.
func (p *pod) cgroup() amounts {
	wished := p.container.limits
	return amounts{cmp.Or(p.applied.memoryBytes, wished.memoryBytes), cmp.Or(p.applied.milliCPUs, wished.milliCPUs)}
}

// memoryInForce returns the lower of the kernel's limit and the one that celld read, and which it is.
func (p *pod) memoryInForce(start startup) (bytes int64, source string) {
	switch bytes = lowestLimit(p.cgroup().memoryBytes, start.memoryBytes); {
	case start.memoryGuessed:
		return bytes, "the lowest memory limit that the pod is known to have had, since it was resized in place"
	case bytes == p.container.limits.memoryBytes:
		return bytes, "the pod's memory limit"
	case bytes == p.applied.memoryBytes:
		return bytes, "the pod's memory limit, until its pending resize is applied"
	}
	return bytes, "the pod's memory limit when celld started, which celld keeps until it restarts"
}

// unsettledLimit says why a pod's capacity may be, or soon become, lower than the one in force.
func (p *pod) unsettledLimit(start startup) string {
	wished, now := p.container.limits, p.cgroup()
	switch {
	case start.memoryGuessed:
		return fmt.Sprintf("pod %s was resized in place, and celld keeps the memory limit that it started with; restart the pod", p.name)
	case wished.memoryBytes < now.memoryBytes && wished.memoryBytes > 0, wished.milliCPUs < now.milliCPUs && wished.milliCPUs > 0:
		return fmt.Sprintf("pod %s is waiting to be resized to lower limits", p.name)
	}
	return ""
}

// lowestLimit takes 0 for no limit.
func lowestLimit(a, b int64) int64 { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// memoryResizedAt returns the Unix time of the last request to change the memory limit of a container, or of its pod, in place, or 0.
func memoryResizedAt(p *corev1.Pod, container string) (at int64) {
	for _, entry := range p.ManagedFields {
		var owned map[string]any
		if entry.Subresource != "resize" || entry.Time == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) != nil {
			continue
		}
		_, ofContainer, _ := unstructured.NestedFieldNoCopy(owned,
			"f:spec", "f:containers", fmt.Sprintf(`k:{"name":%q}`, container), "f:resources", "f:limits", "f:memory")
		_, ofPod, _ := unstructured.NestedFieldNoCopy(owned, "f:spec", "f:resources", "f:limits", "f:memory")
		if ofContainer || ofPod {
			at = max(at, entry.Time.Unix())
		}
	}
	return at
}
