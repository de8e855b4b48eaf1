package recommend

// autoscalerMissing reports autoscaling that is switched on with nothing to carry it out.
func autoscalerMissing(e *evaluation, _ suspicion) Finding {
	if w := e.obs.Workload; w == nil || !w.Autoscaler.Missing {
		return Finding{}
	}
	return Finding{
		Severity: Warning,
		Detail:   "autoscaling is on and KEDA is not there, so the fleet stays at " + nodeCount(e.current) + " whatever its load",
		Remedy:   "install KEDA, or set spec.autoscaling.enabled to false and size the fleet with spec.replicas",
	}
}
