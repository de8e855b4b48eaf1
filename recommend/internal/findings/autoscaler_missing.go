package findings

import (
	"fmt"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/words"
)

// autoscalerMissing reports autoscaling that is switched on with nothing to carry it out.
func autoscalerMissing(f *fleet, _ suspicion) Finding {
	if w := f.Workload; w == nil || !w.Autoscaler.Missing {
		return Finding{}
	}
	fix := advise("install KEDA, and check that the operator makes a ScaledObject",
		// The operator goes back to its own size field, which may be lower.
		fmt.Sprintf("or set spec.autoscaling.enabled to false, once the owner's own size field says %d", f.Size))
	if strings.HasPrefix(f.Owner.Resource, "workerapps.") {
		fix = advise("install KEDA, and check that the operator makes a ScaledObject",
			fmt.Sprintf("or set spec.autoscaling.enabled to false and spec.replicas to %d, which the command does", f.Size))
		fix.Command = f.kubectl("patch", f.Owner.Resource, "--type=merge", "-p", fmt.Sprintf(`{"spec":{"replicas":%d,"autoscaling":{"enabled":false}}}`, f.Size))
	}
	return Finding{
		Severity: Warning,
		Detail:   words.Sentences("autoscaling is on, but there is no KEDA ScaledObject to carry it out", "the fleet stays at "+words.Nodes(f.Size)+" whatever its load"),
		fix:      fix,
	}
}
