package daemon

import (
	"maps"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

const (
	// departureGrace is how long a fleet may be missing from discovery and keep its open advice.
	departureGrace = 5 * time.Minute
	// mostDepartures bounds the memory that a churn of fleets can hold.
	mostDepartures = 1024
)

// departures keeps the trackers of fleets that have just vanished, in case that was a blip.
type departures map[fleet.ID]departure

type departure struct {
	tracker *Tracker
	at      time.Time
}

// keep takes in fleets that vanished together, however many, and makes room by dropping the oldest.
func (d departures) keep(gone map[fleet.ID]*Tracker, now time.Time) {
	if len(gone) == 0 {
		return
	}
	oldest := slices.SortedFunc(maps.Keys(d), func(a, b fleet.ID) int { return d[a].at.Compare(d[b].at) })
	for _, id := range oldest[:min(len(oldest), max(len(d)+len(gone)-mostDepartures, 0))] {
		delete(d, id)
	}
	for id, tracker := range gone {
		d[id] = departure{tracker, now}
	}
}

// take returns nil for a fleet that is new.
func (d departures) take(id fleet.ID) *Tracker {
	defer delete(d, id)
	return d[id].tracker
}

func (d departures) expire(now time.Time) {
	maps.DeleteFunc(d, func(_ fleet.ID, gone departure) bool { return now.Sub(gone.at) >= departureGrace })
}
