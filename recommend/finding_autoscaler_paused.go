package recommend

import (
	"cmp"
	"fmt"
)

// autoscalerPaused reports an autoscaler that is pinned. An operator pins it
// through every rollout, so that alone is no alarm.
func autoscalerPaused(e *evaluation, soFar suspicion) Finding {
	w := e.obs.Workload
	if w == nil || !w.Autoscaler.Paused {
		return Finding{}
	}
	f := Finding{
		Severity: Info,
		Detail:   fmt.Sprintf("%s is paused at %s", cmp.Or(w.Autoscaler.Name, "the autoscaler"), nodeCount(e.current)),
		Remedy:   "remove the ScaledObject's autoscaling.keda.sh/paused and paused-replicas annotations",
	}
	if w.Phase != "" && w.Phase != PhaseReady {
		f.Detail += ", while the fleet's owner reports the phase " + string(w.Phase)
		f.Remedy = "the operator lifts the pause at the phase Ready: mend what its status conditions name, most often an unready pod"
	}
	_, needed := e.largest(nodesNeeded)
	if needed > e.current {
		f.Detail += fmt.Sprintf(", and %d are needed", needed)
	}
	stuck := e.pause.reason != ReasonRollout && (soFar.alarming() || e.lasted(soFar.since, e.timeToStart()))
	if needed > e.current || stuck {
		f.Severity = Warning
	}
	return f
}
