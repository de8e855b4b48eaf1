package recommend

import "strings"

// signalUnreadable reports the configured signals that have no data.
func signalUnreadable(e *evaluation, _ suspicion) Finding {
	var details, remedies []string
	for i := range e.needs {
		if n := &e.needs[i]; n.unreadable {
			details, remedies = append(details, n.detail), append(remedies, unreadableRemedy(n.name))
		}
	}
	if len(details) == 0 {
		return Finding{}
	}
	return Finding{
		Severity: Warning,
		Detail:   strings.Join(details, "; "),
		Remedy:   strings.Join(remedies, "; ") + "; until then, no removal is advised",
	}
}

func unreadableRemedy(signal Reason) string {
	switch signal {
	case ReasonLatency:
		return "point --prometheus-url at a Prometheus that has the metric, give the fleet a p95LatencyQuery, or remove its p95LatencyMs target"
	case ReasonCPU:
		return "run celld v0.4.1 or later with a bucket, or remove the fleet's cpuPercent target"
	case ReasonMemory:
		return "run celld v0.2.1 or later, which reports its memory"
	}
	return "see what /state gives for " + string(signal) + " on these nodes: a newer celld may need a newer exporter"
}
