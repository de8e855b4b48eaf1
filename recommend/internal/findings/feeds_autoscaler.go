package findings

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/words"
)

// feedsAutoscaler reports an autoscaler that the exporter's own series can move.
func feedsAutoscaler(f *fleet, _ suspicion) Finding {
	w := f.Workload
	if w == nil || len(w.Autoscaler.UnfilteredMetrics) == 0 {
		return Finding{}
	}
	first := "add a job matcher to the autoscaler's queries"
	if w.Autoscaler.Generated { // The operator would undo that.
		first = "drop those metrics when you scrape this exporter"
	}
	return Finding{
		Severity: Warning,
		Detail: words.Sentences("this exporter's metrics can resize the fleet with nobody's approval",
			fmt.Sprintf("the autoscaler %s queries %s with no job filter", cmp.Or(w.Autoscaler.Name, "of this fleet"), strings.Join(w.Autoscaler.UnfilteredMetrics, " and "))),
		Fix: advise(first, "or scrape this exporter into a Prometheus that the autoscaler does not ask", "if you want it this way, add feeds_autoscaler to mutedFindings"),
	}
}
