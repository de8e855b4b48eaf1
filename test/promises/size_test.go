package promises_test

import (
	"math"
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Promise 3: no command from an unknown size. Promise 5: capacity is the lowest limit in force.

func noCommandFromPartialList(r *run, v *verdict) {
	lastKnown, flapped := 0, false
	for i := range r.moments {
		m := &r.moments[i]
		switch {
		case r.fleet.Kubernetes:
			lastKnown = m.Size
		case !m.partial && !m.stale:
			lastKnown = m.listed()
		}
		// A scheduler may resize a fleet whose list is broken, which no poll can show.
		if flapped = flapped || m.flapping; !m.partial || flapped || lastKnown > 0 && m.Size != lastKnown {
			continue
		}
		asks := m.advice.Action != recommend.Hold || m.advice.Apply != nil
		v.require(i, !asks || m.advice.Current == lastKnown || m.advice.Current == m.Size,
			"advice goes from %d to %d, and the fleet has %d nodes, of which %d are listed", m.advice.Current, m.asks(), m.Size, m.listed())
	}
}

// resizesAreReal lets a resize be recorded late, but only between sizes that the fleet had.
func resizesAreReal(r *run, v *verdict) {
	// A sound list that lacks a node cannot be told from a smaller fleet.
	if !r.fleet.Kubernetes && slices.ContainsFunc(r.moments, func(m moment) bool { return m.flapping }) {
		return
	}
	if slices.ContainsFunc(r.moments, func(m moment) bool { return m.partial }) {
		v.tested = true
	}
	for _, resize := range r.review.Resizes {
		i := min(int(resize.At.Sub(sim.Epoch())/r.settings.PollInterval), len(r.moments)-1)
		has := func(size int) func(moment) bool {
			return func(m moment) bool { return size == m.Size || !r.fleet.Kubernetes && size == len(m.nodes) }
		}
		happened := slices.ContainsFunc(r.moments[:i+1], has(resize.From)) && slices.ContainsFunc(r.recent(i, longestJoin), has(resize.To))
		guessed := r.moments[i].partial && !r.fleet.Kubernetes
		v.require(i, happened && !guessed, "history has a resize from %d to %d, which did not happen", resize.From, resize.To)
	}
}

func capacityIsInForce(r *run, v *verdict) {
	for i := range r.moments {
		m := &r.moments[i]
		capacity := m.advice.Assessment.Capacity
		for _, n := range m.nodes {
			if !n.answered || !n.Running {
				continue
			}
			cells, memory := math.Inf(1), float64(capacity.MemoryBytes.Or(math.MaxUint64))
			if known, ok := capacity.Cells.Get(); ok {
				cells = float64(known)
			}
			// What was not told is learnedLimitsAreTrue's to judge.
			overCap := r.toldEverything() && cells > n.Cap
			overLine := r.fleet.Told != sim.ToldNothing && !r.hidesThreshold() && memory > n.Line+1
			if v.tested = r.fleet.Told != sim.ToldNothing; overCap || overLine {
				v.require(i, false, "a node is taken to hold %.0f cells and %.0f MiB, and %s holds %.0f and %.0f",
					cells, memory/float64(sim.MiB), n.Name, n.Cap, n.Line/float64(sim.MiB))
			}
		}
	}
}
