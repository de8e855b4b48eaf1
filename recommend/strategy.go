package recommend

import "cmp"

// Strategy is how a fleet's size is chosen. A strategy works outside the policy,
// and hands it floors in an [Observation].
type Strategy string

// The strategies.
const (
	Standing  Strategy = "standing"  // Follow the load up, and come down only as far as the last week's peak allows.
	Reactive  Strategy = "reactive"  // Follow the load as it is.
	Planned   Strategy = "planned"   // Ask ahead of a forecast, and rarely.
	Scheduled Strategy = "scheduled" // Follow a week that a person approved, and ask only when that fails.
)

// guidance is all that the rest of the policy knows of a fleet's strategy.
type guidance struct {
	// targets are those in force.
	targets Targets
	// plan is the size that a forecast asks for. If there is none, its Detail says why.
	plan Bound
	// standing is the size that the last week's peak keeps the fleet at, or 0.
	standing int
	// foreseen is true when a plan or a schedule allows for this time's load. One approval may then remove several nodes.
	foreseen bool
	// scheduled is true when a scheduler, and not a person, is expected to resize the fleet.
	scheduled bool
	// fallback is a clause that says why the strategy is not in force, or is empty.
	fallback string
}

// guidanceOf sets a forecast aside where idle cells may fill the nodes, since it would feed on those that it asked for.
func guidanceOf(p *poll, mayKeepIdleCells bool) guidance {
	const reactive = "advice follows the present load, because "
	strategy, plan, calendar := p.settings.Strategy, p.obs.Plan, &p.obs.Calendar
	g := guidance{targets: p.settings.Targets, plan: Bound{Detail: "off: the strategy is " + string(strategy)}}
	switch strategy {
	case Standing:
		if g.standing = p.obs.Peak.Size; p.obs.Peak.Unreadable {
			g.standing = mostNodes
		}
		// The maximum is a person's own choice of size, so a fleet may come down to it.
		g.standing = min(g.standing, cmp.Or(p.settings.MaxReplicas, mostNodes))
	case Planned:
		switch {
		case mayKeepIdleCells:
			g.fallback = reactive + "without idle eviction, resident cells hide the demand"
		case plan == nil:
			g.fallback = reactive + "there is no history to forecast from"
		case plan.Size == 0:
			g.fallback = reactive + plan.Detail
		default:
			return guidance{targets: g.targets.UnderPlan(), plan: Bound{min(plan.Size, mostNodes), plan.Detail}, foreseen: true}
		}
		g.plan.Detail = g.fallback
	case Scheduled:
		if g.scheduled = calendar.Scheduled; !g.scheduled {
			g.fallback = reactive + "no schedule has been approved"
		} else if calendar.floor() > 0 && !mayKeepIdleCells {
			g.targets, g.foreseen = g.targets.UnderSchedule(), true
		}
	}
	return g
}

// onSchedule reports whether a step of a schedule is in force.
func (g *guidance) onSchedule() bool { return g.scheduled && g.foreseen }
