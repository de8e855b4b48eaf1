package kube

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/celld-exporter/celld-exporter/poller"
)

// This file works out the limits that a running celld has. They can differ from the pod's
// spec, because a container reads its variables, and celld its memory limit, only at the start.

// startup is what a celld process read when it started.
type startup struct {
	environment
	// memoryBytes is the limit that celld derived its thresholds from; 0 for none.
	memoryBytes int64
	// memoryGuessed is true when the pod had been resized in place before we first saw it.
	memoryGuessed bool
}

// startups remembers each running process's startup from one look at the cluster to the next.
type startups struct{ before, now map[process]startup }

// process identifies one run of a pod's celld container.
type process struct {
	namespace, pod string
	started        int64
	restarts       uint64
}

// nextRound forgets the processes that have not been read in the last round.
func (s *startups) nextRound() { s.before, s.now = s.now, map[process]startup{} }

// read prefers what was first seen of a process to what the cluster says now. Workload may be nil.
func (s *startups) read(r environmentReader, w *workload) startup {
	p := r.pod
	key := process{r.namespace, p.name, p.started, p.status.Restarts}
	first, seen := s.before[key]
	if !seen {
		first = startup{memoryBytes: p.appliedLimits().memoryBytes, memoryGuessed: p.resizedSinceStart}
		if first.memoryGuessed && w != nil {
			first.memoryBytes = lowestLimit(first.memoryBytes, w.template.container.limits.memoryBytes)
		}
	}
	current := first
	current.environment = r.read(first.environment)
	// While the watch is down, our copy of a ConfigMap may be older than the one that the process read.
	if r.health(configMapKind.GroupKind(), r.namespace).state == live {
		first = current
	}
	if p.started != 0 {
		s.now[key] = first
	}
	return current
}

// appliedLimits returns the limits that the kernel holds the celld container to now.
func (p *pod) appliedLimits() amounts {
	requested := p.container.limits
	return amounts{cmp.Or(p.applied.memoryBytes, requested.memoryBytes), cmp.Or(p.applied.milliCPUs, requested.milliCPUs)}
}

// memoryInForce returns the lower of the kernel's limit and the one that celld read, and which it is.
func (p *pod) memoryInForce(start startup) (bytes int64, source string) {
	switch bytes = lowestLimit(p.appliedLimits().memoryBytes, start.memoryBytes); {
	case start.memoryGuessed:
		return bytes, "the lowest memory limit that the pod is known to have had, since it was resized in place"
	case bytes == p.container.limits.memoryBytes:
		return bytes, "the pod's memory limit"
	case bytes == p.applied.memoryBytes:
		return bytes, "the pod's memory limit, until its pending resize is applied"
	}
	return bytes, "the pod's memory limit when celld started, which celld keeps until it restarts"
}

// pendingLimit says why a pod's capacity may be, or soon become, lower than the one in force.
func (p *pod) pendingLimit(start startup) string {
	requested, now := p.container.limits, p.appliedLimits()
	switch {
	case start.memoryGuessed:
		return fmt.Sprintf("pod %s was resized in place, and celld keeps the memory limit that it started with; restart the pod", p.name)
	case requested.memoryBytes < now.memoryBytes && requested.memoryBytes > 0, requested.milliCPUs < now.milliCPUs && requested.milliCPUs > 0:
		return fmt.Sprintf("pod %s is waiting to be resized to lower limits", p.name)
	}
	return ""
}

// lowestLimit takes 0 for no limit.
func lowestLimit(a, b int64) int64 { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// memoryResizedAt returns the Unix time of the last request to change the memory limit of a container, or of its pod, in place, or 0.
func memoryResizedAt(p *corev1.Pod, container string) (at int64) {
	for _, entry := range p.ManagedFields {
		var owned Fields
		if entry.Subresource != "resize" || entry.Time == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) != nil {
			continue
		}
		const limit = "f:resources.f:limits.f:memory"
		if owned.Get(fmt.Sprintf(`f:spec.f:containers.k:{"name":%q}.%s`, container, limit)) != nil || owned.Get("f:spec."+limit) != nil {
			at = max(at, entry.Time.Unix())
		}
	}
	return at
}

// target returns a running pod as a node to poll, and where each of its limits came from.
func (p *pod) target(port int, start startup) (poller.Target, map[string]string) {
	env := start.environment
	cellCap, threshold, idle, gate := env[capVariable], env[thresholdVariable], env[idleVariable], env[gateVariable]
	sources := map[string]string{
		"resources.maxResidentCells": cellCap.source, "resources.maxRSSMB": threshold.source,
		"resources.idleEviction": idle.source, "resources.readinessGate": gate.source,
	}
	limits := poller.Limits{MaxResidentCells: cellCap.number()}
	if mebibytes, ok := threshold.number().Get(); ok {
		limits.MaxRSSBytes = poller.Known(mebibytes << 20)
	}
	// A known memory limit implies celld's default threshold. That is a fair guess beside a Secret in
	// envFrom, which nearly always holds credentials, but not when the threshold is set out of our sight.
	if threshold.certainty != unset && threshold.certainty != perhapsInSecret && !limits.MaxRSSBytes.IsKnown() {
		sources["resources.memory"] = "left unknown, because " + threshold.source
	} else if bytes, source := p.memoryInForce(start); bytes > 0 {
		limits.MemoryBytes, sources["resources.memory"] = poller.Known(uint64(bytes)), source
	}
	if milli := p.appliedLimits().milliCPUs; milli > 0 {
		limits.MilliCPUs, sources["resources.cpus"] = poller.Known(uint64(milli)), "the pod's CPU limit"
	}
	if idle.certainty == unset {
		limits.IdleEviction = poller.Known(false)
	} else if idle.number().Or(0) > 0 {
		limits.IdleEviction = poller.Known(true)
	}
	if milliseconds, ok := gate.number().Get(); ok || gate.certainty == unset {
		limits.ReadinessGate = poller.Known(!ok || milliseconds > 0)
	}
	status := p.status
	if milliseconds, ok := env[drainVariable].number().Get(); ok {
		status.DrainTime = poller.Known(time.Duration(milliseconds) * time.Millisecond)
	}
	return poller.Target{Name: p.name, Address: net.JoinHostPort(p.ip, strconv.Itoa(port)), Limits: limits, Pod: &status}, sources
}

// whyUnknown says why a limit that the pod may well set is unknown, if one is.
func (env environment) whyUnknown() string {
	return cmp.Or(env[capVariable].whyUnknown(), env[thresholdVariable].whyUnknown(), env[idleVariable].whyUnknown())
}

func (s setting) whyUnknown() string {
	if s.certainty == set && !s.number().IsKnown() {
		return s.source + " is not a plain number"
	} else if s.certainty == hidden || s.certainty == outdated {
		return s.source
	}
	return ""
}

// hiddenCap says why the pod may have a cell cap that cannot be read. Most have
// none, so a ConfigMap that has changed counts only if it now sets one.
func (env environment) hiddenCap() string {
	if env[capVariable].certainty == outdated && env[capVariable].value == "" {
		return ""
	}
	return env[capVariable].whyUnknown()
}

func (s setting) number() poller.Optional[uint64] {
	// Forty bits leave room to turn mebibytes into bytes, and milliseconds into nanoseconds.
	number, err := strconv.ParseUint(s.value, 10, 40)
	if s.certainty != set || err != nil {
		return poller.Optional[uint64]{}
	}
	return poller.Known(number)
}
