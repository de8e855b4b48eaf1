package daemon

import (
	"maps"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

const (
	// departureGrace is how long a fleet may be missing from discovery and keep its open advice.
	departureGrace = 5 * time.Minute
	// mostDepartures bounds the memory that a churn of fleets can hold.
	mostDepartures = 256
)

// departures keeps the trackers of fleets that have just vanished, in case that was a blip.
type departures map[fleet.ID]departure

type departure struct {
	tracker *Tracker
	at      time.Time
}

func (d departures) keep(id fleet.ID, tracker *Tracker, now time.Time) {
	if tracker != nil && len(d) < mostDepartures {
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
