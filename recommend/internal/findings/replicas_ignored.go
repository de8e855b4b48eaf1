package findings

import (
	"cmp"
	"fmt"

	"github.com/celld-exporter/celld-exporter/recommend/internal/words"
)

// replicasIgnored reports a spec.replicas that an edit would change to no effect.
func replicasIgnored(f *fleet, _ suspicion) Finding {
	w := f.Workload
	if w == nil || !w.Autoscaler.IgnoredReplicas.IsKnown() {
		return Finding{}
	}
	return Finding{
		Severity: Info,
		Detail: fmt.Sprintf("spec.replicas is %d and no longer counts: under %s the fleet has %s",
			w.Autoscaler.IgnoredReplicas.Or(0), cmp.Or(w.Autoscaler.Name, "autoscaling"), words.Nodes(f.Size)),
		Remedy: "resize it by the autoscaler's minReplicas and maxReplicas, as the advice does, or turn autoscaling off",
	}
}
