package recommend

// mayKeepIdleCells reports nodes of which nobody has said whether they evict idle cells.
func mayKeepIdleCells(e *evaluation, _ suspicion) Finding {
	unknown := e.suspects(func(s suspect) bool { return !s.Limits.IdleEviction.IsKnown() && !isRouter(s.Node) })
	if len(unknown) == 0 || e.idleEvictionOff() {
		return Finding{}
	}
	return Finding{
		Severity: Info,
		Detail: "it is not known whether " + nodeCount(len(unknown)) + agreeing(len(unknown), " evicts", " evict") +
			" idle cells; by default celld does not, and then resident cells only climb",
		Remedy: "if CELLD_IDLE_EVICT_S is set, say so with --idle-eviction or resources.idleEviction; if not, set CELLD_IDLE_EVICT_S=300" + e.toTakeEffect(),
	}
}
