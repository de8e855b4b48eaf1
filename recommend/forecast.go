package recommend

// forecast passes on the size that the plan asks for.
func forecast(e *evaluation) reading {
	switch {
	case e.settings.Strategy != Planned:
		return reading{detail: "off: the strategy is reactive"}
	case e.idleEvictionOff():
		return reading{detail: "advice is reactive, because idle eviction is off, which hides demand"}
	case e.obs.Plan == nil:
		return reading{detail: "advice is reactive, because there is no history to forecast from"}
	case !e.planned():
		return reading{detail: "advice is reactive, because " + e.obs.Plan.Detail}
	}
	return exactly(min(e.obs.Plan.Size, mostNodes), e.obs.Plan.Detail)
}

// planned reports whether a plan is in force.
func (e *evaluation) planned() bool {
	return e.settings.Strategy == Planned && e.obs.Plan != nil && e.obs.Plan.Size > 0 && !e.idleEvictionOff()
}

// targetsInForce raises the targets for cells and memory under a plan: the room
// that they keep for surprises is mostly room for the rise that was forecast.
func (e *evaluation) targetsInForce() Targets {
	targets := e.settings.Targets
	if e.planned() {
		targets = targets.UnderPlan()
	}
	return targets
}
