package recommend

import "fmt"

// capWastesMemory reports a cap that is in use, and under half of what a node could hold with headroom.
func capWastesMemory(e *evaluation, soFar suspicion) Finding {
	full, limit := e.state.diagnosis.footprints.full, e.load.CellCap.Or(0)
	if limit == 0 || full.cells == 0 || full.cells < limit/2 && !soFar.raised {
		return Finding{}
	}
	// An allocator keeps memory after cells go, so a measured slope would promise too much.
	c, threshold := full.cost(), e.load.Threshold.Or(0)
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
			c, number(limit), percent(c.at(limit)/float64(threshold)), byteSize(threshold), number(fits)),
		Remedy: fmt.Sprintf("if CPU allows, raise the cap in steps towards CELLD_MAX_RESIDENT_CELLS=%d, or give each node less memory%s", fits, e.toTakeEffect()),
	}
}
