package recommend

import (
	"fmt"
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// measureCells sizes the fleet so that its resident cells stay within the target share of the cap.
func measureCells(f *facts) reading {
	if !f.Capacity.Cells.IsKnown() {
		return reading{}
	}
	return sized(f, func(s Sizing) int { return s.Cells })
}

func cellsFill(f *facts, size int) poller.Optional[float64] {
	if f.Capacity.Cells.Or(0) == 0 {
		return poller.Optional[float64]{}
	}
	return poller.Known(float64(f.Movable.Cells.Or(0)) / float64(f.Capacity.Cells.Or(0)) / float64(f.hostsOf(size)))
}

func describeCells(f *facts, _ *reading, t tense) string {
	fill, known := cellsFill(f, f.current-f.unseen()).Get()
	if !known {
		return "no cell cap is known"
	}
	n := f.Movable.Cells.Or(0)
	return fmt.Sprintf("%s %s %s of %s, %s", words.Counted(n, "resident cell"), t.pick(words.Agreeing(n, "fills", "fill"), "filled"),
		words.Percent(fill), f.describeHosts(), againstTarget(fill, f.targets.Cells, t))
}

// idleEvictionOff reports whether any node is known to keep its idle cells.
func idleEvictionOff(obs *Observation) bool {
	for i := range obs.Snapshot.Nodes {
		if node := &obs.Snapshot.Nodes[i]; node.Limits.IdleEviction.Is(false) && !roster.IsRouter(node) {
			return true
		}
	}
	return false
}

// isRefilled reports whether a fleet with no idle eviction has had its one addition for load.
func isRefilled(f *facts, before bool, asked request) bool {
	if f.load.Nodes > 0 && !f.idleEvictionOff {
		return false
	}
	return before || f.idleEvictionOff && f.resize.kind == added && asked.forLoad
}

// withoutIdleCells stops a ratchet. Without idle eviction each new node fills
// too, so cells and memory get one addition. After that they ask only beside
// harm that nodes may yet relieve, or queueing that has filled every node, which show real need.
func withoutIdleCells(f *facts, refilled bool) []need {
	_, harmed := f.harmed()
	if !refilled || harmed > 0 || f.need(ReasonQueueing).nodes > 0 && !hasHalfEmptyNode(f) {
		return f.needs
	}
	needs := slices.Clone(f.needs)
	for i := range needs {
		if n := &needs[i]; n.kind == spreading {
			n.toRetract = min(n.toRetract, f.current)
			if n.nodes > f.current {
				n.nodes, n.discounted = 0, true
			}
		}
	}
	return needs
}

func hasHalfEmptyNode(f *facts) bool {
	for _, m := range f.hosts() {
		if f.Capacity.Fill(Movable{Cells: poller.Known(m.Load.Cells), MemoryBytes: m.Load.MemoryBytes}).Or(1) < 0.5 {
			return true
		}
	}
	return false
}
