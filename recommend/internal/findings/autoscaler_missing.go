package findings

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/internal/words"
)

// autoscalerMissing reports autoscaling that is switched on with nothing to carry it out.
func autoscalerMissing(f *fleet, _ suspicion) Finding {
	if w := f.Workload; w == nil || !w.Autoscaler.Missing {
		return Finding{}
	}
	// With autoscaling off, the operator goes back to its own size field, which may be lower.
	fix := advise("install KEDA, and check that the operator makes a ScaledObject",
		fmt.Sprintf("or set spec.autoscaling.enabled to false, and the owner's own size to %d in the same change", f.Size))
	fix.Task = StopAutoscaling
	return Finding{
		Severity: Warning,
		Detail:   words.Sentences("autoscaling is on, but there is no KEDA ScaledObject to carry it out", "the fleet stays at "+words.Nodes(f.Size)+" whatever its load"),
		Fix:      fix,
	}
}
