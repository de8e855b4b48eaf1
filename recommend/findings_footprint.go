package recommend

import (
	"math"
	"time"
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
	basis basis
	// light is the emptiest node seen lately, and present a full node at this poll.
	light, present footprint
	// full is the last present that had nearly the most cells.
	full            footprint
	most            uint64
	lightAt, mostAt time.Time
}

func (e *evaluation) noteFootprints() {
	p := &e.state.diagnosis.footprints
	if limits := (basis{cellCap: e.state.basis.cellCap, threshold: e.state.basis.threshold}); p.basis != limits {
		*p = footprints{basis: limits}
	}
	if !e.load.CellCap.IsKnown() || !e.load.Threshold.IsKnown() {
		return
	}
	var fullest uint64
	for i := range e.obs.Snapshot.Nodes {
		if f, ok := e.footprintOf(i); ok {
			fullest = max(fullest, f.cells)
			// A latched node has shed its cells, and kept whatever latched it.
			if (f.cells <= p.light.cells || !e.within(p.lightAt, footprintLife)) && !e.obs.Snapshot.Nodes[i].State.Shedding.Is(true) {
				p.light, p.lightAt = f, e.now
			}
		}
	}

	// Of the fuller nodes, the leanest: one node's leak or large cell is not what cells cost.
	p.present = footprint{}
	enough := min(20, max(e.load.CellCap.Or(0)/2, 4))
	for i := range e.obs.Snapshot.Nodes {
		f, ok := e.footprintOf(i)
		if ok && f.cells >= max(enough, fullest-fullest/4) && (p.present.cells == 0 || f.cost().perCell < p.present.cost().perCell) {
			p.present = f
		}
	}
	if p.present.cells == 0 {
		return
	}
	if p.present.cells >= p.most || !e.within(p.mostAt, footprintLife) {
		p.most, p.mostAt = p.present.cells, e.now
	}
	if p.present.cells >= p.most-p.most/4 {
		p.full = p.present
	}
}

func (e *evaluation) footprintOf(i int) (footprint, bool) {
	node := &e.obs.Snapshot.Nodes[i]
	if node.State == nil || isRouter(node) || isDraining(node.State) {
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
func (f footprint) cost() cost {
	empty := min(usualEmptyNode, float64(f.bytes)*3/4)
	return cost{empty: empty, perCell: (float64(f.bytes) - empty) / float64(f.cells)}
}

// costAbove takes the line through a lighter footprint, if that is far enough away to give a slope.
func (f footprint) costAbove(light footprint) cost {
	if light.bytes == 0 || light.cells > f.cells/2 {
		return f.cost()
	}
	perCell := max(float64(f.bytes)-float64(light.bytes), 1) / float64(f.cells-light.cells)
	perCell = min(perCell, float64(f.bytes)/float64(f.cells))
	return cost{float64(f.bytes) - perCell*float64(f.cells), perCell, true}
}

func (c cost) at(cells uint64) float64 { return c.empty + c.perCell*float64(cells) }

// fits returns the cells that some memory holds: at least 1, and rounded down to two figures.
func (c cost) fits(bytes float64) uint64 {
	cells := min(max((bytes-c.empty)/c.perCell, 1), mostNodes)
	step := math.Pow10(max(int(math.Log10(cells))-1, 0))
	return uint64(math.Floor(cells/step) * step)
}

func (c cost) String() string {
	over := ", if an empty node takes "
	if c.measured {
		over = ", above an empty node's "
	}
	return "cells take " + byteSize(uint64(c.perCell)) + " each" + over + byteSize(uint64(c.empty))
}
