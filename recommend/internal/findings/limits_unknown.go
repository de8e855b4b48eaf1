package findings

import "github.com/celld-exporter/celld-exporter/internal/words"

// limitsUnknown reports a fleet that there is no cap or threshold to size by.
func limitsUnknown(f *fleet, _ suspicion) Finding {
	if f.LimitsKnown || len(f.Nodes) == f.Roll.Routers {
		return Finding{}
	}
	return Finding{
		Severity: Info,
		Detail: words.Sentences("the exporter does not know how much a node can hold, and celld does not report it",
			"it can advise more nodes only once memory runs short, and never fewer"),
		Fix: advise("tell the exporter a node's memory, with --memory or resources.memory",
			"if CELLD_MAX_RESIDENT_CELLS is set, give that too, with --max-resident-cells or resources.maxResidentCells"),
	}
}
