package recommend

import (
	"fmt"
	"time"
)

// removal is open advice down; the zero removal is none.
type removal struct {
	identity
	size int
	// A planned removal may cover several nodes. steppedAt is when the last of them went.
	planned   bool
	steppedAt time.Time
}

// updateRemoval opens, keeps or closes advice down.
func (e *evaluation) updateRemoval() {
	r := &e.state.removal
	if r.size > 0 && !e.removalStands() {
		*r = removal{}
	}
	if !e.mayOpenRemoval() {
		return
	}
	size := e.smallestSafeSize()
	switch {
	case size >= e.current:
	case r.size == 0:
		*r = removal{identity: e.identify(identity{}, ScaleDown), size: size, planned: e.planned()}
	case r.steppedAt.IsZero():
		r.size = min(r.size, size)
	}
}

func (e *evaluation) mayOpenRemoval() bool {
	c := &e.state.calm
	return !e.once && e.limitsKnown() && !e.settling() && e.state.addition.size == 0 &&
		e.load.Answered == e.load.Nodes && e.state.blindPolls == 0 &&
		len(c.sightings) == 0 && e.lasted(c.since, e.settings.ScaleDown.Window)
}

// smallestSafeSize is the size that the window's peak, and the load from before
// any recent removal, would fit on with a margin. Only a plan removes several at once.
func (e *evaluation) smallestSafeSize() int {
	least := e.current - 1
	if e.planned() {
		least = e.obs.Plan.Size
	}
	return e.atLeastMinimum(max(least, e.state.calm.needed.value(), e.state.beforeRemoval.value(), e.regrettedSize()))
}

// atLeastMinimum ignores the maximum: a fleet above it comes down by the same rules as any other.
func (e *evaluation) atLeastMinimum(size int) int { return max(size, e.settings.Bound(0, e.current)) }

// removalStands applies the rules for Down to this poll alone, without their
// margin. A planned removal that has become too deep is cut short, not closed.
func (e *evaluation) removalStands() bool {
	r := &e.state.removal
	if len(e.state.calm.sightings) > 0 || e.stopped() || e.state.addition.size > 0 {
		return false
	}
	if e.roll.joined || e.roll.left && r.steppedAt.IsZero() {
		return false
	}
	if e.load.Answered == 0 {
		return true // It outlasts one miss, and a second is a gap.
	}
	for i := range e.needs {
		r.size = max(r.size, e.needs[i].toKeep)
	}
	r.size = e.atLeastMinimum(r.size)
	return r.size < e.current && e.limitsKnown() && r.planned == e.planned()
}

// takingPlannedStep reports whether a drain, and the owner's passing phase, are
// those of a planned removal that has more nodes to go.
func (e *evaluation) takingPlannedStep() bool {
	r := &e.state.removal
	if !r.planned {
		return false
	}
	if e.obs.Workload == nil { // Here the drain comes first, and the change of size after it.
		return e.count(isDraining) == 1 && e.current-1 > r.size
	}
	return e.pause.reason != ReasonRollout && e.within(r.steppedAt, e.settings.ScaleDown.Cooldown)
}

func (e *evaluation) limitsKnown() bool {
	return e.load.CellCap.IsKnown() || e.load.Threshold.IsKnown()
}

func (e *evaluation) adviseDown() (decision, bool) {
	r := &e.state.removal
	if r.size == 0 || e.load.Answered == 0 || !e.state.seenWhole || e.state.blindPolls > 0 || e.pause.reason != "" {
		return decision{}, false
	}
	n := e.tightest()
	reason, summary := ReasonUnderused, n.detail
	if maximum := e.settings.MaxReplicas; maximum > 0 && e.current > maximum {
		reason, summary = ReasonAboveMaximum, fmt.Sprintf("the fleet is above its maximum of %d, and %s", maximum, summary)
	}
	summary += ", with room to spare for " + span(e.settings.ScaleDown.Window) + " or more"
	if n.outcome != nil {
		summary += "; " + n.outcome(e, r.size)
	}
	if r.planned {
		summary += "; " + e.obs.Plan.Detail
	}
	if cooldown := e.settings.ScaleDown.Cooldown; e.within(r.steppedAt, cooldown) {
		summary += "; remove the next node in " + span(r.steppedAt.Add(cooldown).Sub(e.now))
	} else if e.current-r.size > 1 {
		summary += "; remove one node every " + span(cooldown)
	}
	return decision{r.identity, ScaleDown, reason, r.size, summary}, true
}

// tightest returns whichever of cells and memory has a known limit and is nearer its target.
func (e *evaluation) tightest() *need {
	cells, memory := e.need(ReasonCells), e.need(ReasonMemory)
	if !e.load.CellCap.IsKnown() || e.load.Threshold.IsKnown() && memory.toRemove > cells.toRemove {
		return memory
	}
	return cells
}
