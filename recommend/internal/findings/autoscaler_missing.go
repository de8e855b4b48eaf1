package findings

import "github.com/celld-exporter/celld-exporter/recommend/internal/words"

// autoscalerMissing reports autoscaling that is switched on with nothing to carry it out.
func autoscalerMissing(f *fleet, _ suspicion) Finding {
	if w := f.Workload; w == nil || !w.Autoscaler.Missing {
		return Finding{}
	}
	return Finding{
		Severity: Warning,
		Detail:   "autoscaling is on and KEDA is not there, so the fleet stays at " + words.Nodes(f.Size) + " whatever its load",
		Remedy:   "install KEDA, or set spec.autoscaling.enabled to false and size the fleet with spec.replicas",
	}
}
