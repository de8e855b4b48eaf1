package findings

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/recommend/internal/words"
)

// capWastesMemory reports a cap that is in use, and under half of what a node could hold with headroom.
func capWastesMemory(f *fleet, soFar suspicion) Finding {
	full, limit := f.memory.footprints.full, f.CellCap.Or(0)
	if limit == 0 || full.cells == 0 || full.cells < limit/2 && !soFar.raised {
		return Finding{}
	}
	// An allocator keeps memory after cells go, so a measured slope would promise too much.
	c, threshold := full.cost(), f.Threshold.Or(0)
	fits, margin := c.fits(headroomShare*float64(threshold)), 2.0
	if soFar.raised {
		margin = 1.5
	}
	if float64(fits) < margin*float64(limit) {
		return Finding{}
	}
	return Finding{
		Severity: Info,
		Detail: fmt.Sprintf("%s, so a node at its cap of %s uses %s of its %s threshold, and has headroom for about %s",
			c, words.Number(limit), words.Percent(c.at(limit)/float64(threshold)), words.Bytes(threshold), words.Number(fits)),
		Remedy: fmt.Sprintf("if CPU allows, raise the cap in steps towards CELLD_MAX_RESIDENT_CELLS=%d, or give each node less memory%s", fits, f.toTakeEffect()),
	}
}
