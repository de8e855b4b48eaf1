package forecast

import (
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/celld-exporter/celld-exporter/recommend"
)

// Unit turns demand back into what a person would count: cells or, where that is the tighter limit, memory.
type Unit struct {
	Memory bool
	// PerNode is the cells, or the bytes, of one full node.
	PerNode float64
}

// unitOf returns the unit of whichever limit a load is nearer.
func unitOf(load recommend.Load) Unit {
	cells := recommend.Load{Cells: load.Cells, CellCap: load.CellCap}
	if load.CellCap.IsKnown() && cells.Demand().Or(0) >= load.Demand().Or(0) {
		return Unit{PerNode: float64(load.CellCap.Or(0))}
	}
	return Unit{Memory: true, PerNode: float64(load.Threshold.Or(0))}
}

// Describe gives demand to no more figures than a forecast can stand behind.
func (u Unit) Describe(demand float64) string {
	amount := min(demand*u.PerNode, 1e18)
	if u.Memory {
		return humanize.IBytes(uint64(amount)) + " of memory"
	}
	grain := math.Pow(10, max(math.Floor(math.Log10(amount))-2, 0))
	return humanize.Comma(int64(math.Round(amount/grain)*grain)) + " resident cells"
}

// describe says what a plan expects, and when.
func describe(stretches []Stretch, size int, unit Unit) string {
	moment := func(t time.Time) string { return t.UTC().Format("Mon 15:04 UTC") }
	now := stretches[0]
	peak := fmt.Sprintf("about %s at %s, or %.0f%% of %d nodes",
		unit.Describe(now.Peak), moment(now.PeakAt), 100*now.Peak/float64(max(now.Size, 1)), now.Size)
	switch {
	case now.Size > size:
		return "demand is forecast to reach " + peak
	case len(stretches) == 1:
		return "the forecast peaks at " + peak + ", and no other change is planned for a day"
	}
	next := stretches[1]
	return fmt.Sprintf("the forecast peaks at %s, and the next change is planned for %s, to %d", peak, moment(next.From), next.Size)
}
