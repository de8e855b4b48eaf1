package findings

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/internal/words"
)

// replicasIgnored reports a spec.replicas that an edit would change to no effect.
func replicasIgnored(f *fleet, _ suspicion) Finding {
	w := f.Workload
	if w == nil || w.Autoscaler.Missing || !w.Autoscaler.IgnoredReplicas.IsKnown() {
		return Finding{}
	}
	return Finding{
		Severity: Info,
		Detail: words.Sentences("autoscaling is on, so changing spec.replicas has no effect",
			fmt.Sprintf("it says %d, and the fleet has %s", w.Autoscaler.IgnoredReplicas.Or(0), words.Nodes(f.Size))),
		Fix: advise("to resize the fleet, change its minReplicas and maxReplicas, as the advice does", "or turn autoscaling off"),
	}
}
