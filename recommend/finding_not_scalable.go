package recommend

// notScalable reports nodes that keep ownership in memory, where no peer can see it.
func notScalable(e *evaluation, _ suspicion) Finding {
	alone := e.suspects(func(s suspect) bool { return s.State != nil && s.State.Ownership == "memory" })
	if len(alone) == 0 {
		return Finding{}
	}
	f := Finding{
		Severity: Info,
		Detail:   e.theseNodesAre(alone) + " keeping ownership in memory, so no other node can share the cells",
		Remedy:   "give every node the same bucket before the fleet has more than one" + e.toTakeEffect(),
	}
	if e.current > 1 || e.state.addition.size > 1 {
		f.Severity = Warning
	}
	return f
}
