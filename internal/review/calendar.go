package review

import (
	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// highestFloor returns the calendar's entry that needs most nodes in the coming week, and how many. A
// size that the review approves lasts until the next one, and live advice would undo a removal below this.
func (e *evidence) highestFloor() (entry *calendar.Entry, size int) {
	for _, span := range e.fleet.Profile.Calendar().Spans(e.to, e.to.Add(week)) {
		need := span.Entry.Nodes
		if span.Entry.Load > 0 {
			// The usual load of the entry's hours is no higher than the period's peak.
			z := e.sizer
			z.scale = span.Entry.Load
			need = z.size(z.busiest(e.samples, e.needs.atTarget), recommend.ToAdd).Nodes().Or(0)
		}
		if need > size {
			entry, size = span.Entry, need
		}
	}
	return entry, size
}
