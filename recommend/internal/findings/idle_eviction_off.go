package findings

import (
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// keepsIdleCells reports nodes that are known to have no idle eviction, at any load.
func keepsIdleCells(f *fleet, _ suspicion) Finding {
	keeping := f.suspects(func(s suspect) bool { return s.Limits.IdleEviction.Is(false) && !roster.IsRouter(s.Node) })
	if len(keeping) == 0 {
		return Finding{}
	}
	found := Finding{
		Severity: Warning, Nodes: names(keeping),
		Detail: words.Sentences(f.theseNodesAre(keeping)+" running without idle eviction",
			"every cell ever touched stays resident, so each node fills whatever the load"),
		Fix: Fix{Options: []Option{evictIdleCells()}, Otherwise: withoutIdleEviction},
	}
	// One peer takes all of a removed node's cells.
	if limit := f.CellCap.Or(0); IsUnevenCap(limit) && roster.IsNearCap(f.Cells.Or(0)/uint64(max(f.Size, 1))*2, limit) {
		found.Detail += " A removal would fill one to its cap, which is not a multiple of 32, so busy cells would evict each other."
		found.ForbidsRemoval = true
	}
	return found
}
