package recommend

// keepsIdleCells reports nodes that are known to have no idle eviction, at any load.
func keepsIdleCells(e *evaluation, _ suspicion) Finding {
	keeping := e.suspects(func(s suspect) bool { return s.Limits.IdleEviction.Is(false) && !isRouter(s.Node) })
	if len(keeping) == 0 {
		return Finding{}
	}
	detail := e.theseNodesAre(keeping) + " running without idle eviction, so every cell ever touched stays resident"
	if cells, known := e.load.Cells.Get(); known {
		detail += " (" + number(cells) + " so far)"
	}
	return Finding{
		Severity: Warning,
		Detail:   detail + ", and the count says little of the load",
		Remedy:   "set CELLD_IDLE_EVICT_S=300" + e.toTakeEffect(),
	}
}
