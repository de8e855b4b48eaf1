package findings

import (
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
	"github.com/celld-exporter/celld-exporter/recommend/internal/words"
)

// keepsIdleCells reports nodes that are known to have no idle eviction, at any load.
func keepsIdleCells(f *fleet, _ suspicion) Finding {
	keeping := f.suspects(func(s suspect) bool { return s.Limits.IdleEviction.Is(false) && !roster.IsRouter(s.Node) })
	if len(keeping) == 0 {
		return Finding{}
	}
	detail := f.theseNodesAre(keeping) + " running without idle eviction, so every cell ever touched stays resident"
	if cells, known := f.Cells.Get(); known {
		detail += " (" + words.Number(cells) + " so far)"
	}
	return Finding{
		Severity: Warning,
		Detail:   detail + ", and the count says little of the load",
		Remedy:   "set CELLD_IDLE_EVICT_S=300" + f.toTakeEffect(),
	}
}
