package recommend

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// measureCells sizes the fleet so that its resident cells stay within the target share of the cap.
func measureCells(f *facts) reading {
	if !f.Capacity.Cells.IsKnown() {
		return reading{}
	}
	declared := f.load.CellCap.IsKnown()
	r := sized(f, declared, func(s Sizing) int { return s.Cells })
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
