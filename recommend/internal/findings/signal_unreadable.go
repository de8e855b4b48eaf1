package findings

import "github.com/celld-exporter/celld-exporter/internal/words"

// signalUnreadable reports the configured signals that have no data.
func signalUnreadable(f *fleet, _ suspicion) Finding {
	if len(f.Unreadable) == 0 {
		return Finding{}
	}
	var details, advice []string
	for _, u := range f.Unreadable {
		details, advice = append(details, u.Detail), append(advice, howToRead(u.Signal)...)
	}
	return Finding{Severity: Warning, Detail: words.Sentences(append(details, "no removal is advised while that lasts")...), Fix: advise(advice...)}
}

func howToRead(signal Signal) []string {
	switch signal {
	case Latency:
		return []string{"point --prometheus-url at a Prometheus that has the metric, or give the fleet a p95LatencyQuery", "or remove its p95LatencyMs target"}
	case CPU:
		return []string{"run celld v0.4.1 or later, with a bucket", "or remove the fleet's cpuPercent target"}
	case Pressure:
		return []string{"run celld v0.2.1 or later, which reports its memory"}
	}
	return []string{"see what /state gives for " + string(signal) + " on these nodes", "a newer celld may need a newer exporter"}
}
