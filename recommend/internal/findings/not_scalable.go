package findings

// notScalable reports nodes that keep ownership in memory, where no peer can see it.
func notScalable(f *fleet, _ suspicion) Finding {
	alone := f.suspects(func(s suspect) bool { return s.State != nil && s.State.Ownership == "memory" })
	if len(alone) == 0 {
		return Finding{}
	}
	found := Finding{
		Severity: Info,
		Detail:   f.theseNodesAre(alone) + " keeping ownership in memory, so no other node can share the cells",
		Remedy:   "give every node the same bucket before the fleet has more than one" + f.toTakeEffect(),
	}
	if f.Size > 1 || f.Needed > 1 {
		found.Severity = Warning
	}
	return found
}
