package findings

import "github.com/celld-exporter/celld-exporter/recommend/internal/words"

// limitsUnknown reports a fleet that there is no cap or threshold to size by.
func limitsUnknown(f *fleet, _ suspicion) Finding {
	if f.CellCap.IsKnown() || f.Threshold.IsKnown() || len(f.Nodes) == f.Roll.Routers {
		return Finding{}
	}
	return Finding{
		Severity: Info,
		Detail: "no cell cap or memory threshold is known for " + words.Nodes(len(f.Nodes)) +
			", and /state reports neither, so advice up comes only under pressure, and advice down never",
		Remedy: "give a node's memory with --memory or resources.memory, and any CELLD_MAX_RESIDENT_CELLS with --max-resident-cells or resources.maxResidentCells",
	}
}
