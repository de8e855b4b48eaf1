package recommend

// Codes returns the code of every kind of finding.
func Codes() []Code {
	return []Code{
		"node_unreachable", "signal_unreadable", "limits_unknown", "single_node", "idle_eviction_off",
		"idle_eviction_unknown", "nodes_will_not_help", "hot_node", "join_blocked", "cap_exceeds_memory",
		"cap_wastes_memory", "threshold_too_high", "page_cache_pressure", "memory_growth", "crash_looping",
		"descriptors_low", "not_scalable", "grace_period_short", "autoscaler_missing", "autoscaler_paused",
		"replicas_ignored", "feeds_autoscaler",
	}
}

// diagnosis is what the findings remember between polls.
type diagnosis struct{}

func (e *evaluation) diagnose(*Recommendation) []Finding { return []Finding{} }
