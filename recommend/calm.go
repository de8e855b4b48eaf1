package recommend

import "time"

// calm is the record of the scale-down window.
type calm struct {
	// since is the first poll, or the last change of members, size or targets.
	since time.Time
	// sightings are the doubts seen within the window.
	sightings []sighting
	// needed is the most nodes that the load needed, with a margin, within the window.
	needed peak
}

type sighting struct {
	hold   Reason
	at     time.Time
	detail string
}

func (e *evaluation) noteDoubts() {
	c, window := &e.state.calm, e.settings.ScaleDown.Window
	if e.roll.joined || e.roll.left {
		c.since = e.now
	}
	var sightings []sighting
	for _, d := range doubts() {
		if detail := d.check(e); detail != "" {
			sightings = append(sightings, sighting{d.hold, e.now, detail})
		}
	}
	for _, old := range c.sightings {
		// However short the window, one clean poll is not enough to clear a doubt.
		if _, again := sighted(sightings, old.hold); !again && (e.within(old.at, window) || old.at.Equal(e.lastPoll)) {
			sightings = append(sightings, old)
		}
	}
	c.sightings = sightings

	needed := 0
	for i := range e.needs {
		if e.needs[i].name != ReasonForecast { // A plan is about what is to come, not what the window saw.
			needed = max(needed, e.needs[i].toRemove)
		}
	}
	c.needed = c.needed.next(needed, e.now, window)
	e.state.lastNeeded = c.needed.value()
}

func sighted(sightings []sighting, hold Reason) (sighting, bool) {
	for _, s := range sightings {
		if s.hold == hold {
			return s, true
		}
	}
	return sighting{}, false
}
