package findings

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/internal/words"
)

// ThrashingTurnover is the starts in ten minutes, for each resident cell, of a node that thrashes. In
// simulations of celld's core, such nodes made 2.4 to 9.9, and calm ones at most 0.2.
const ThrashingTurnover = 2.0

// IsUnevenCap reports a cap at which idle cells stay while busy ones evict each other. celld evicts
// from its emptiest isolate, which is also the one that new cells refill, and such a cap leaves the same one emptiest.
func IsUnevenCap(cells uint64) bool { return cells > isolateCells && cells%isolateCells != 0 }

// cacheThrashing reports full nodes that keep evicting cells to start others.
func cacheThrashing(f *fleet, _ suspicion) Finding {
	thrashing := f.suspects(func(s suspect) bool { return s.State != nil && s.member.Turnover > ThrashingTurnover })
	if len(thrashing) == 0 {
		return Finding{}
	}
	worst := worstOf(thrashing, func(s suspect) float64 { return s.member.Starts })
	found := Finding{
		Severity: Warning, Nodes: names(thrashing),
		Detail: words.Sentences(f.theseNodesAre(thrashing)+" full, and evicting cells to start others",
			fmt.Sprintf("%s holds %s, and starts %s every 10 minutes", worst.among(thrashing), words.Counted(worst.State.Occupied, "cell"), words.Number(uint64(worst.member.Starts))),
			"many requests wait for a cold start"),
		Fix: advise("add nodes, or give each node a higher cap and more memory, so that the cells in use all fit"),
	}
	if f.IdleEviction.Is(true) {
		return found
	}
	found.Fix = Fix{Options: []Option{evictIdleCells()}, Otherwise: "Add nodes, so that more cells fit."}
	if limit := worst.Limits.MaxResidentCells.Else(f.LearnedCap).Or(0); IsUnevenCap(limit) {
		found.Detail += " A cap that is not a multiple of 32 makes busy cells evict each other."
		found.Fix.Options = append(found.Fix.Options, set(CellCap, f.usableCap(limit)))
	}
	return found
}
