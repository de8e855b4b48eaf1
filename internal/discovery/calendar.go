package discovery

import (
	"fmt"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/plan"
)

// calendarWarnings names the entries of a fleet's calendar that have passed, or that ask for more than its maximum.
func calendarWarnings(spec *fleet.Spec, now time.Time) (warnings []string) {
	c := spec.Calendar()
	passed := map[string]bool{}
	for _, span := range c.Passed(now) {
		passed[span.Entry.String()] = true
		warning := fmt.Sprintf("fleet %s: the calendar entry for %s has passed", spec.ID, span.Entry)
		if forgotten := span.Until.Add(plan.Reach); span.IsEvent() && now.Before(forgotten) {
			warning += fmt.Sprintf("; keep it until %s, so that its load stays out of the forecast", forgotten.In(c.Location()).Format(time.DateOnly))
		} else {
			warning += ", and can be deleted"
		}
		warnings = append(warnings, warning)
	}
	for _, e := range c.Entries {
		if most := spec.Settings.MaxReplicas; most > 0 && e.Nodes > most && !passed[e.String()] {
			warnings = append(warnings, fmt.Sprintf("fleet %s: the calendar entry for %s is above the maximum of %d, at which advice stops", spec.ID, &e, most))
		}
	}
	return warnings
}
