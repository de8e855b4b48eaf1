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
	r := sized(f, func(s Sizing) int { return s.Cells })
	r.level = levelOf(f, r.nodes > f.current, func(load *roster.Load) uint64 { return load.Cells })
	return r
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

// isRefilled reports whether a fleet with no idle eviction has had its one addition for load.
func isRefilled(f *facts, before bool) bool {
	if f.load.Nodes > 0 && !f.IdleEviction.Is(false) {
		return false
	}
	return before || f.IdleEviction.Is(false) && f.resize.kind == answered && f.asked.forLoad
}

// withoutIdleCells stops a ratchet. Without idle eviction each new node fills
// too, so cells and memory get one addition. After that they ask only beside
// harm that nodes may yet relieve, or queueing that has filled every node, which show real need.
func withoutIdleCells(f *measured, refilled bool) []need {
	_, harmed := f.harmed()
	if !refilled || harmed > 0 || f.need(ReasonQueueing).nodes > 0 && !hasHalfEmptyNode(f.facts) {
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
