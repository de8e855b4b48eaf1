package findings

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/recommend/internal/words"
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
		Detail: fmt.Sprintf("%s, so the %s threshold holds about %s, and a node would shed before its cap of %s",
			c, words.Bytes(uint64(threshold)), words.Number(fits), words.Number(limit)),
		Remedy: fmt.Sprintf("set CELLD_MAX_RESIDENT_CELLS=%d, or give each node more memory%s", fits, f.toTakeEffect()),
	}
	// One sample cannot tell large cells from a large empty node.
	if soFar.alarming() || filled > headroomShare || c.measured && filled >= 0.5 {
		found.Severity = Warning
	}
	return found
}
