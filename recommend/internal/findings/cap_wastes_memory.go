package findings

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// capWastesMemory reports a cap that is in use, and under half of what a node could hold with headroom.
func capWastesMemory(f *fleet, soFar suspicion) Finding {
	full, limit := f.memory.footprints.full, f.CellCap.Or(0)
	if limit == 0 || full.cells == 0 || full.cells < limit/2 && !soFar.raised {
		return Finding{}
	}
	// An allocator keeps memory after cells go, so a measured slope would promise too much.
	c, threshold := full.cost(), f.Threshold.Or(0)
	fits, margin := f.usableCap(c.fits(roster.HeadroomShare*float64(threshold))), 2.0
	if soFar.raised {
		margin = 1.5
	}
	if float64(fits) < margin*float64(limit) {
		return Finding{}
	}
	return Finding{
		Severity: Info,
		Detail: words.Sentences(
			fmt.Sprintf("a node at its cap of %s uses only %s of its %s threshold", words.Counted(limit, "cell"), words.Percent(c.at(limit)/float64(threshold)), words.Bytes(threshold)),
			c.String(), "there is room for "+words.Counted(fits, "cell")),
		Fix: Fix{
			Advice:  "Give each node less memory, or raise the cap in steps while you watch CPU.",
			Options: []Option{set(CellCap, f.usableCap(min(fits, 2*limit))).provided("as the next step")},
		},
	}
}
