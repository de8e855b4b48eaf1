package findings

import "github.com/celld-exporter/celld-exporter/internal/words"

// notScalable reports nodes that keep ownership in memory, where no peer can see it.
func notScalable(f *fleet, _ suspicion) Finding {
	alone := f.suspects(func(s suspect) bool { return s.State != nil && s.State.Ownership == "memory" })
	if len(alone) == 0 {
		return Finding{}
	}
	found := Finding{
		Severity: Info, Nodes: names(alone),
		Detail: words.Sentences(f.theseNodesAre(alone) + " running with no bucket, so no other node can share the cells"),
		Fix:    advise("give every node the same bucket (CELLD_BUCKET) before you add one", "that takes a restart"),
	}
	if f.Size > 1 || f.Needed > 1 {
		found.Severity = Warning
	}
	return found
}
