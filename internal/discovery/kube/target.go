package kube

import (
	"net"
	"strconv"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/discovery"
	"github.com/celld-exporter/celld-exporter/poller"
)

// target returns a running pod as a node to poll, and where each of its limits came from.
func (p *pod) target(port int, start startup) (poller.Target, discovery.PodSources) {
	env := start.environment
	sources := discovery.PodSources{Cap: env.cap.source, Threshold: env.threshold.source, IdleEviction: env.idle.source, ReadinessGate: env.gate.source}
	limits := poller.Limits{MaxResidentCells: env.cap.number()}
	if mebibytes, ok := env.threshold.number().Get(); ok {
		limits.MaxRSSBytes = poller.Known(mebibytes << 20)
	}
	// A known memory limit implies celld's default threshold. That is a fair guess beside a Secret in
	// envFrom, which nearly always holds credentials, but not when the threshold is set out of our sight.
	if env.threshold.certainty != unset && env.threshold.certainty != perhapsInSecret && !limits.MaxRSSBytes.IsKnown() {
		sources.Memory = "left unknown, because " + env.threshold.source
	} else if bytes, source := p.memoryInForce(start); bytes > 0 {
		limits.MemoryBytes, sources.Memory = poller.Known(uint64(bytes)), source
	}
	if milli := p.cgroup().milliCPUs; milli > 0 {
		limits.MilliCPUs, sources.CPUs = poller.Known(uint64(milli)), "the pod's CPU limit"
	}
	if env.idle.certainty == unset {
		limits.IdleEviction = poller.Known(false)
	} else if env.idle.number().Or(0) > 0 {
		limits.IdleEviction = poller.Known(true)
	}
	if milliseconds, ok := env.gate.number().Get(); ok || env.gate.certainty == unset {
		limits.ReadinessGate = poller.Known(!ok || milliseconds > 0)
	}
	status := p.status
	if milliseconds, ok := env.drain.number().Get(); ok {
		status.DrainTime = poller.Known(time.Duration(milliseconds) * time.Millisecond)
	}
	return poller.Target{Name: p.name, Address: net.JoinHostPort(p.ip, strconv.Itoa(port)), Limits: limits, Pod: &status}, sources
}

// doubt says why a limit that the pod may well set is unknown, if one is.
func (env environment) doubt() string {
	for _, s := range []setting{env.cap, env.threshold, env.idle} {
		if why := s.doubt(); why != "" {
			return why
		}
	}
	return ""
}

func (s setting) doubt() string {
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
	if env.cap.certainty == outdated && env.cap.value == "" {
		return ""
	}
	return env.cap.doubt()
}

func (s setting) number() poller.Optional[uint64] {
	// Forty bits leave room to turn mebibytes into bytes, and milliseconds into nanoseconds.
	number, err := strconv.ParseUint(s.value, 10, 40)
	if s.certainty != set || err != nil {
		return poller.Optional[uint64]{}
	}
	return poller.Known(number)
}
