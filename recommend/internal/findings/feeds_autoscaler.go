package findings

import (
	"cmp"
	"fmt"
	"strings"
)

// feedsAutoscaler reports an autoscaler that the exporter's own series can move.
func feedsAutoscaler(f *fleet, _ suspicion) Finding {
	w := f.Workload
	if w == nil || len(w.Autoscaler.UnfilteredMetrics) == 0 {
		return Finding{}
	}
	return Finding{
		Severity: Warning,
		Detail: fmt.Sprintf("%s queries %s with no job filter, so scraping this exporter can resize the fleet",
			cmp.Or(w.Autoscaler.Name, "the autoscaler"), strings.Join(w.Autoscaler.UnfilteredMetrics, " and ")),
		Remedy: "add a job matcher to its queries, or scrape this exporter into another Prometheus than the one it asks; if that is meant, mute this code",
	}
}
