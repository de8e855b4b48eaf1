package recommend

// limitsUnknown reports a fleet that there is no cap or threshold to size by.
func limitsUnknown(e *evaluation, _ suspicion) Finding {
	if e.limitsKnown() || e.load.Nodes == e.roll.routers {
		return Finding{}
	}
	return Finding{
		Severity: Info,
		Detail: "no cell cap or memory threshold is known for " + nodeCount(e.load.Nodes) +
			", and /state reports neither, so advice up comes only under pressure, and advice down never",
		Remedy: "give a node's memory with --memory or resources.memory, and any CELLD_MAX_RESIDENT_CELLS with --max-resident-cells or resources.maxResidentCells",
	}
}
