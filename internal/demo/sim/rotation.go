package sim

import "time"

const (
	// deadline is how long a cell waits for room before its request is refused.
	deadline = 15 * time.Second

	// isolateCells is how many cells share an isolate.
	isolateCells = 32
	// thrashShare of requests were cold starts when celld's own decision core thrashed.
	thrashShare = 0.7
)

// rotate serves the cells that have no slot. A request for one evicts another
// cell and is a cold start, for as long as evictions keep up. The requests beyond
// that are refused, and so are those of pinned cells, which need a slot for good.
func (f *Fleet) rotate(step time.Duration) {
	app, weights := &f.config.App, f.trafficWeights()
	if weights == 0 {
		f.refused += (f.homeless.pinned + f.homeless.active) * step.Seconds() / app.Revisit.Seconds()
	}
	for _, n := range f.nodes {
		share := n.trafficShare(weights)
		cold := share * f.homeless.active
		if n.thrashes() {
			cold += thrashShare * n.active
		}
		rotating := min(cold, n.mostRotating(app))
		n.queued = cold - rotating + share*f.homeless.pinned + n.reconnecting

		starts := rotating * step.Seconds() / app.Revisit.Seconds()
		f.coldStarts += starts
		f.refused += n.queued * step.Seconds() / app.Revisit.Seconds()
		if n.atCap() && !n.latched() { // Under memory pressure, shedding and refilling are the rotation.
			n.admitted += starts
			n.publishes += starts
			n.countEvictions(starts)
		}
	}
}

// mostRotating is how many cells with no slot the node's evictions can serve.
func (n *node) mostRotating(app *App) float64 {
	stuck := n.latched() && n.evictable() < n.cellsToClear(app)
	if n.stage != running || stuck {
		return 0
	}
	return min(evictionsPerSecond, n.evictable()/evictionTime.Seconds()) * app.Revisit.Seconds()
}

func (n *node) atCap() bool { return n.occupied() > n.cap()-0.5 }

// thrashes is true when cells in use evict each other while idle ones stay. A
// victim comes from the emptiest isolate, which is also the one that new cells
// refill, and a cap that is no multiple of an isolate leaves the same one emptiest for good.
func (n *node) thrashes() bool {
	return n.atCap() && n.idle >= isolateCells && n.celld.MaxResidentCells%isolateCells != 0
}
