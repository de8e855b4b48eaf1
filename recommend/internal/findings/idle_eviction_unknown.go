package findings

import (
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// mayKeepIdleCells reports nodes of which nobody has said whether they evict idle cells.
func mayKeepIdleCells(f *fleet, _ suspicion) Finding {
	unknown := f.suspects(func(s suspect) bool { return !s.Limits.IdleEviction.IsKnown() && !roster.IsRouter(s.Node) })
	if len(unknown) == 0 || f.IdleEvictionOff {
		return Finding{}
	}
	return Finding{
		Severity: Info, Nodes: names(unknown),
		Detail: words.Sentences("the exporter does not know whether "+words.Agreeing(len(unknown), "the node evicts", "the nodes evict")+" idle cells",
			"by default celld does not, and then each node fills whatever the load"),
		Fix: Fix{
			Advice:  "If CELLD_IDLE_EVICT_S is set, tell the exporter with --idle-eviction or resources.idleEviction.",
			Options: []Option{evictIdleCells().provided("if it is not")},
		},
	}
}
