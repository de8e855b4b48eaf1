package findings

import (
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// mayKeepIdleCells reports nodes that are neither declared nor seen to evict idle cells. It is a warning once they fill.
func mayKeepIdleCells(f *fleet, _ suspicion) Finding {
	unknown := f.suspects(func(s suspect) bool { return !roster.IsRouter(s.Node) })
	if len(unknown) == 0 {
		return Finding{}
	}
	const declare = "If CELLD_IDLE_EVICT_S is set, tell the exporter with --idle-eviction or resources.idleEviction."
	found := Finding{
		Severity: Info, Nodes: names(unknown),
		Detail: words.Sentences("the exporter does not know whether "+words.Agreeing(len(unknown), "the node evicts", "the nodes evict")+" idle cells",
			"by default celld does not, and then each node fills whatever the load"),
		Fix: Fix{Advice: declare, Options: []Option{evictIdleCells().provided("if it is not")}},
	}
	if f.IdleEviction.Is(false) || f.Full {
		found.Severity, found.Fix = Warning, Fix{Options: []Option{evictIdleCells()}, Otherwise: withoutIdleEviction}
		found.Detail = words.Sentences(words.Agreeing(len(unknown), "the node has", "the nodes have")+" filled with no sign of idle eviction, which is off by default",
			"without it every cell ever touched stays resident, whatever the load", declare)
	}
	return found
}

func evictionIsSettled(f *fleet) bool {
	return f.IdleEviction.Is(true) || len(f.suspects(func(s suspect) bool { return s.Limits.IdleEviction.Is(false) && !roster.IsRouter(s.Node) })) > 0
}
