package findings

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// capExceedsMemory reports a cap that a node cannot reach without shedding.
func capExceedsMemory(f *fleet, soFar suspicion) Finding {
	p := &f.memory.footprints
	limit, threshold := f.CellCap.Or(0), float64(f.Threshold.Or(0))
	filled := float64(p.full.bytes) / threshold
	// From under a quarter of the way, the threshold is too far off to aim at.
	if limit == 0 || p.full.cells == 0 || filled < 0.25 && !soFar.raised {
		return Finding{}
	}
	c := p.full.costAbove(p.light)
	if p.present.cells > 0 && p.present.cost().at(limit) < c.at(limit) && p.present != p.full {
		c = p.present.cost() // The fullest moment had a burst in it.
	}
	margin := 1.1
	if soFar.raised {
		margin = 1
	}
	if c.at(limit) <= margin*threshold || c.at(1) >= threshold {
		return Finding{}
	}

	fits := c.fits(0.95 * threshold)
	found := Finding{
		Severity: Info,
		Detail: words.Sentences(fmt.Sprintf("a node would run out of memory before its cap of %s", words.Counted(limit, "cell")),
			c.String(), fmt.Sprintf("its %s threshold holds about %s", words.Bytes(uint64(threshold)), words.Counted(fits, "cell"))),
		Fix: Fix{
			Options:   []Option{set(CellCap, f.usableCap(fits)), f.moreMemory(&f.Nodes[0], roundedUp(c.at(limit)/0.95*1.25))},
			Otherwise: "Judge how full a node is by its memory, and not by its cells.",
		},
	}
	if usable := f.usableCap(fits); usable+isolateCells <= fits {
		found.Detail = words.Sentences(found.Detail, "but its limit on open files allows only "+words.Number(usable)+", so more cells need a higher one too")
	}
	// One sample cannot tell large cells from a large empty node.
	if soFar.alarming() || filled > roster.HeadroomShare || c.measured && filled >= 0.5 {
		found.Severity = Warning
	}
	return found
}
