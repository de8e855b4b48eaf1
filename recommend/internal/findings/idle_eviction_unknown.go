package findings

import (
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
	"github.com/celld-exporter/celld-exporter/recommend/internal/words"
)

// mayKeepIdleCells reports nodes of which nobody has said whether they evict idle cells.
func mayKeepIdleCells(f *fleet, _ suspicion) Finding {
	unknown := f.suspects(func(s suspect) bool { return !s.Limits.IdleEviction.IsKnown() && !roster.IsRouter(s.Node) })
	if len(unknown) == 0 || f.IdleEvictionOff {
		return Finding{}
	}
	return Finding{
		Severity: Info,
		Detail: "it is not known whether " + words.Nodes(len(unknown)) + words.Agreeing(len(unknown), " evicts", " evict") +
			" idle cells; by default celld does not, and then resident cells only climb",
		Remedy: "if CELLD_IDLE_EVICT_S is set, say so with --idle-eviction or resources.idleEviction; if not, set CELLD_IDLE_EVICT_S=300" + f.toTakeEffect(),
	}
}
