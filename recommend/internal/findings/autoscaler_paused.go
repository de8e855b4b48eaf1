package findings

import (
	"cmp"
	"fmt"

	"github.com/celld-exporter/celld-exporter/recommend/internal/words"
)

// autoscalerPaused reports an autoscaler that is pinned. An operator pins it
// through every rollout, so that alone is no alarm.
func autoscalerPaused(f *fleet, soFar suspicion) Finding {
	w := f.Workload
	if w == nil || !w.Autoscaler.Paused {
		return Finding{}
	}
	found := Finding{
		Severity: Info,
		Detail:   fmt.Sprintf("%s is paused at %s", cmp.Or(w.Autoscaler.Name, "the autoscaler"), words.Nodes(f.Size)),
		Remedy:   "remove the ScaledObject's autoscaling.keda.sh/paused and paused-replicas annotations",
	}
	if w.Phase != "" && w.Phase != "Ready" {
		found.Detail += ", while the fleet's owner reports the phase " + w.Phase
		found.Remedy = "the operator lifts the pause at the phase Ready: mend what its status conditions name, most often an unready pod"
	}
	if f.Needed > f.Size {
		found.Detail += fmt.Sprintf(", and %d are needed", f.Needed)
	}
	stuck := !f.Rollout && (soFar.alarming() || f.Lasted(soFar.since, f.timeToStart()))
	if f.Needed > f.Size || stuck {
		found.Severity = Warning
	}
	return found
}
