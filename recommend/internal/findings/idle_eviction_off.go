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
	return Finding{
		Severity: Warning, Nodes: names(keeping),
		Detail: words.Sentences(f.theseNodesAre(keeping)+" running without idle eviction",
			"every cell ever touched stays resident, so each node fills whatever the load"),
		Fix: Fix{Options: []Option{evictIdleCells()}, Otherwise: withoutIdleEviction},
	}
}
