package recommend

import (
	"slices"
	"time"
)

// futileAdditions is how many additions in a row may relieve nothing before a symptom is silenced.
const futileAdditions = 2

// saturated is the mean CPU share at which a fleet's level cannot show how far short it is.
const saturated = 0.95

// relief follows whether additions cure a symptom. It exists from when the
// symptom fires until it has been calm for a scale-down window.
type relief struct {
	name                 Reason
	firingSince, firedAt time.Time
	// level is the symptom's smoothed strength.
	level float64
	// onTrial is true from an addition until it is judged. It helped if the level
	// fell to goal or, where no cap is known, if resident cells rose to cellsGoal:
	// the new nodes then took in load that had been turned away.
	onTrial         bool
	goal, cellsGoal float64
	// unrelieved counts the additions in a row that did not help.
	unrelieved int
}

// noteRelief judges the last addition, and silences each symptom that two in a row did not relieve.
func (e *evaluation) noteRelief() {
	var reliefs []relief
	for i := range e.needs {
		n := &e.needs[i]
		r, firing := relief{name: n.name}, n.cure != nil && n.nodes > 0
		if at := slices.IndexFunc(e.state.reliefs, func(r relief) bool { return r.name == n.name }); at >= 0 {
			r = e.state.reliefs[at]
		}
		r.firingSince = e.streak(r.firingSince, firing)
		if firing {
			r.firedAt, r.level = e.now, smooth(r.level, n.level)
		}
		if !e.within(r.firedAt, e.calmNeeded(n.name)) {
			continue
		}
		if r.onTrial && firing && (n.immediate || e.lasted(r.firingSince, e.settings.ScaleUp.Window)) {
			e.judge(&r)
		}
		if r.unrelieved >= futileAdditions && n.futile == "" && n.cure != nil {
			n.futile = "the last two additions did not relieve it; " + n.cure(e)
		}
		reliefs = append(reliefs, r)
	}
	e.state.reliefs = reliefs
}

// judge takes a symptom that is back after an addition.
func (e *evaluation) judge(r *relief) {
	c := e.state.change
	if c.readyAt.IsZero() || e.coolingDown() {
		return // The new nodes have not had their chance.
	}
	r.onTrial = false
	late := e.lasted(c.readyAt.Add(e.settings.ScaleUp.Cooldown), e.calmNeeded(r.name))
	eased := r.level > 0 && r.level <= r.goal
	if late || eased || e.loadExplains(r) {
		r.unrelieved = 0
		return
	}
	r.unrelieved++
}

// loadExplains reports whether a symptom is back because the fleet is simply too small.
func (e *evaluation) loadExplains(r *relief) bool {
	memory := e.need(ReasonMemory).nodes
	switch {
	case (r.name == ReasonLatency || r.name == ReasonCPU) && e.busyShare().Or(0) >= saturated:
		return true // The new nodes are flat out too, so they took on work that had been waiting.
	case e.state.refilled: // Without idle eviction, full nodes are no sign of load.
		return false
	case max(e.need(ReasonCells).nodes, memory) > e.current, memory > 0 && !e.load.Threshold.IsKnown():
		return true
	}
	return r.name == ReasonQueueing && !e.load.CellCap.IsKnown() && float64(e.load.Cells.Or(0)) > r.cellsGoal
}

// calmNeeded is how long a symptom must stay away to count as relieved. Without
// idle eviction, the time that a new node takes to fill and shed is no relief.
func (e *evaluation) calmNeeded(symptom Reason) time.Duration {
	if symptom == ReasonShedding && e.state.refilled {
		return max(e.settings.ScaleDown.Window, 24*time.Hour)
	}
	// A removal was undone in a hurry, so the fault is known to outwait a scale-down window.
	if (symptom == ReasonShedding || symptom == ReasonQueueing) && e.regrettedSize() > 0 {
		return max(e.settings.ScaleDown.Window, dipAfterDrain)
	}
	return e.settings.ScaleDown.Window
}

// tryAddition puts an addition on trial for each symptom that was seen before it.
func (e *evaluation) tryAddition(from, to int) {
	// Half of what an even spread would bring. A level must also move by more than noise.
	change := float64(to-from) / float64(to) / 2
	e.state.reliefs = slices.Clone(e.state.reliefs)
	for i := range e.state.reliefs {
		r := &e.state.reliefs[i]
		r.onTrial, r.goal, r.cellsGoal = true, r.level*(1-max(change, 0.03)), float64(e.load.Cells.Or(0))*(1+change)
	}
}

func smooth(average, level float64) float64 {
	if average == 0 {
		return level
	}
	return average + (level-average)/4
}

// harmKeepsReturning reports a silenced urgent signal that is only between two of its spells.
func (e *evaluation) harmKeepsReturning() bool {
	return slices.ContainsFunc(e.state.reliefs, func(r relief) bool {
		return r.unrelieved >= futileAdditions && e.need(r.name).urgent && e.within(r.firedAt, e.settings.ScaleDown.Window)
	})
}
