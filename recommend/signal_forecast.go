package recommend

// forecast passes on the size that the plan asks for.
func forecast(f *facts) reading {
	if !f.planned() {
		return reading{}
	}
	return exactly(min(f.obs.Plan.Size, mostNodes))
}

// planned reports whether a plan is in force.
func (f *facts) planned() bool {
	return f.settings.Strategy == Planned && f.obs.Plan != nil && f.obs.Plan.Size > 0 && !f.idleEvictionOff
}

// foresees reports whether a plan or a schedule says how far the fleet may come down.
func (f *facts) foresees() bool { return f.planned() || f.carriedBySchedule() }

func targetsInForce(f *facts) Targets {
	switch {
	case f.planned():
		return f.settings.Targets.UnderPlan()
	case f.carriedBySchedule():
		return f.settings.Targets.UnderSchedule()
	}
	return f.settings.Targets
}

func describeForecast(f *facts, _ *reading, _ tense) string {
	const reactive = "advice follows the present load, because "
	switch {
	case f.settings.Strategy != Planned:
		return "off: the strategy is " + string(f.settings.Strategy)
	case f.idleEvictionOff:
		return reactive + "idle eviction is off, which hides demand"
	case f.obs.Plan == nil:
		return reactive + "there is no history to forecast from"
	case !f.planned():
		return reactive + f.obs.Plan.Detail
	}
	return f.obs.Plan.Detail
}
