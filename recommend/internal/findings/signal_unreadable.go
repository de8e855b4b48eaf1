package findings

import "strings"

// signalUnreadable reports the configured signals that have no data.
func signalUnreadable(f *fleet, _ suspicion) Finding {
	if len(f.Unreadable) == 0 {
		return Finding{}
	}
	var details, remedies []string
	for _, u := range f.Unreadable {
		details, remedies = append(details, u.Detail), append(remedies, howToRead(u.Signal))
	}
	return Finding{
		Severity: Warning,
		Detail:   strings.Join(details, "; "),
		Remedy:   strings.Join(remedies, "; ") + "; until then, no removal is advised",
	}
}

func howToRead(signal Signal) string {
	switch signal {
	case Latency:
		return "point --prometheus-url at a Prometheus that has the metric, give the fleet a p95LatencyQuery, or remove its p95LatencyMs target"
	case CPU:
		return "run celld v0.4.1 or later with a bucket, or remove the fleet's cpuPercent target"
	case Pressure:
		return "run celld v0.2.1 or later, which reports its memory"
	}
	return "see what /state gives for " + string(signal) + " on these nodes: a newer celld may need a newer exporter"
}
