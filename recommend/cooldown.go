package recommend

import "time"

// upCooldownEnds returns when another addition may be advised. The cooldown
// starts once the new nodes are ready, or have had their time to boot.
func (e *evaluation) upCooldownEnds() time.Time {
	c := e.state.change
	start := c.addedAt.Add(longestBoot)
	if !c.readyAt.IsZero() && c.readyAt.Before(start) {
		start = c.readyAt
	}
	return start.Add(e.settings.ScaleUp.Cooldown)
}

// coolingDown reports whether an addition is too recent for another.
func (e *evaluation) coolingDown() bool {
	return !e.state.change.addedAt.IsZero() && e.now.Before(e.upCooldownEnds())
}

// settling reports whether a change is too recent for a removal.
func (e *evaluation) settling() bool {
	return e.coolingDown() || e.within(e.state.change.at, e.settings.ScaleDown.Cooldown)
}
