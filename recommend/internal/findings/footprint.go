package findings

import (
	"math"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

const (
	// usualEmptyNode stands in until an empty node's memory can be measured. Idle nodes have 41 to 54 MB of RSS.
	usualEmptyNode = 64 * mebibyte
	// footprintLife covers a daily peak and trough, and lets a changed application be measured anew.
	footprintLife = 24 * time.Hour
)

// footprint is one node's cells and memory at one poll.
type footprint struct{ cells, bytes uint64 }

// footprints are the samples that the cost of a cell is worked out from. Each
// is zero until there is one.
type footprints struct {
	// The samples were taken under these limits.
	cellCap, threshold poller.Optional[uint64]
	// light is the emptiest node seen lately, and present a full node at this poll.
	light, present footprint
	// full is the last present that had nearly the most cells.
	full            footprint
	most            uint64
	lightAt, mostAt time.Time
}

func (f *fleet) noteFootprints() {
	p := &f.memory.footprints
	if len(f.Nodes) > 0 && (p.cellCap != f.CellCap || p.threshold != f.Threshold) {
		*p = footprints{cellCap: f.CellCap, threshold: f.Threshold}
	}
	if !f.CellCap.IsKnown() || !f.Threshold.IsKnown() {
		return
	}
	var fullest uint64
	for i := range f.Nodes {
		if sample, ok := f.footprintOf(i); ok {
			fullest = max(fullest, sample.cells)
			// A latched node has shed its cells, and kept whatever latched it.
			if (sample.cells <= p.light.cells || !f.Within(p.lightAt, footprintLife)) && !f.Nodes[i].State.Shedding.Is(true) {
				p.light, p.lightAt = sample, f.Now
			}
		}
	}

	// Of the fuller nodes, the leanest: one node's leak or large cell is not what cells cost.
	p.present = footprint{}
	enough := min(20, max(f.CellCap.Or(0)/2, 4))
	for i := range f.Nodes {
		sample, ok := f.footprintOf(i)
		if ok && sample.cells >= max(enough, fullest-fullest/4) && (p.present.cells == 0 || sample.cost().perCell < p.present.cost().perCell) {
			p.present = sample
		}
	}
	if p.present.cells == 0 {
		return
	}
	if p.present.cells >= p.most || !f.Within(p.mostAt, footprintLife) {
		p.most, p.mostAt = p.present.cells, f.Now
	}
	if p.present.cells >= p.most-p.most/4 {
		p.full = p.present
	}
}

func (f *fleet) footprintOf(i int) (footprint, bool) {
	node := &f.Nodes[i]
	if node.State == nil || roster.IsRouter(node) || roster.IsDraining(node.State) {
		return footprint{}, false
	}
	used := node.State.PressureBytes().Or(0)
	return footprint{node.State.Occupied, used}, used > 0
}

// cost is a node's memory as a line in its cells, in bytes.
type cost struct {
	empty, perCell float64
	// measured is false when empty is assumed.
	measured bool
}

// cost assumes the usual empty node. The footprint must have cells.
func (sample footprint) cost() cost {
	empty := min(usualEmptyNode, float64(sample.bytes)*3/4)
	return cost{empty: empty, perCell: (float64(sample.bytes) - empty) / float64(sample.cells)}
}

// costAbove takes the line through a lighter footprint, if that is far enough away to give a slope.
func (sample footprint) costAbove(light footprint) cost {
	if light.bytes == 0 || light.cells > sample.cells/2 {
		return sample.cost()
	}
	perCell := max(float64(sample.bytes)-float64(light.bytes), 1) / float64(sample.cells-light.cells)
	perCell = min(perCell, float64(sample.bytes)/float64(sample.cells))
	return cost{float64(sample.bytes) - perCell*float64(sample.cells), perCell, true}
}

func (c cost) at(cells uint64) float64 { return c.empty + c.perCell*float64(cells) }

// fits returns the cells that some memory holds: at least 1, and rounded down to two figures.
func (c cost) fits(bytes float64) uint64 {
	cells := min(max((bytes-c.empty)/c.perCell, 1), math.MaxInt32)
	step := math.Pow10(max(int(math.Log10(cells))-1, 0))
	return uint64(math.Floor(cells/step) * step)
}

func (c cost) String() string {
	if c.measured {
		return "each cell takes " + words.Bytes(uint64(c.perCell)) + ", and an empty node " + words.Bytes(uint64(c.empty))
	}
	return "each cell takes " + words.Bytes(uint64(c.perCell)) + ", if an empty node takes " + words.Bytes(uint64(c.empty))
}
