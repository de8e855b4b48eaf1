package recommend

import (
	"time"

	"github.com/celld-exporter/celld-exporter/recommend/internal/window"
)

// hiddenLoad remembers the load from before a removal, a restart, a drain or a
// rollout. Each leaves cells dormant until their next request, so load dips, and then returns.
type hiddenLoad struct {
	// needed is the most nodes that were needed before any of the recent ones.
	needed window.Peak
	// A run of restarts last showed at disturbedAt, and beforeRun were needed before it began.
	disturbedAt time.Time
	beforeRun   int
	// Since then the fleet has filled again as far as fill, which it reached at risenAt.
	fill    float64
	risenAt time.Time
}

const (
	// cellsReturnWithin is how long hidden load is expected back for, if none is seen returning.
	cellsReturnWithin = time.Hour
	// Restarts that are closer together than sameRun are one run, and hide the same load.
	// Their cells are still returning while load keeps rising by a twentieth in that time.
	sameRun = 30 * time.Minute
)

// nodes is the size that the hidden load would need if it all came back.
func (h *hiddenLoad) nodes(f *facts) int {
	// While load is rising, some of it may be new, and come on top of what is hidden.
	rising := when(f.Within(h.risenAt, f.settings.ScaleDown.Window), 1)
	return max(h.needed.Value(), when(f.Within(h.risenAt, sameRun), plus(h.beforeRun, rising)))
}

// next takes in a poll. neededBefore is the scale-down window's peak up to the poll before it.
func (h hiddenLoad) next(f *facts, neededBefore int) hiddenLoad {
	h.needed = h.needed.At(f.Now, cellsReturnWithin)
	awaited := f.Within(h.disturbedAt, cellsReturnWithin) || f.Within(h.risenAt, sameRun)
	fill, known := f.Capacity.Fill(f.Movable).Get()
	if f.roll.FoundDown > 0 { // Unknown is not zero, so each such node is taken to have been needed.
		neededBefore = max(neededBefore, min(plus(f.nodesToRemove(), f.roll.FoundDown), f.current))
	}
	switch {
	case f.resize.kind == removed || mayHideLoad(f):
		if f.resize.kind == removed {
			h.risenAt = time.Time{}
		}
		h.beforeRun = max(neededBefore, when(f.Within(h.disturbedAt, sameRun), h.beforeRun))
		h.disturbedAt, h.fill, h.needed = f.Now, fill, h.needed.Next(h.beforeRun, f.Now, cellsReturnWithin)
	case known && awaited && fill > 1.05*h.fill:
		h.fill = fill
		h.risenAt = f.Now
	case known && f.Within(h.disturbedAt, f.settings.ScaleDown.Window):
		h.fill = min(h.fill, fill) // The dip may show only after the restart does.
	}
	if f.tighter && h.nodes(f) > 0 {
		h.needed = h.needed.Next(f.current, f.Now, cellsReturnWithin) // It too was counted in larger nodes.
	}
	return h
}

// mayHideLoad includes a short break in our own polls, since nodes may have restarted during it.
func mayHideLoad(f *facts) bool {
	unwatched := f.gap != noGap && f.Within(f.lastPoll, cellsReturnWithin)
	return unwatched || f.roll.Restarted+f.roll.Left+f.roll.Gaps+f.roll.FoundDown > 0 || f.replacingCells()
}
