package promises_test

import (
	"cmp"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Promise 1: down needs proof. And, since caution is not the aim, a calm fleet does shrink.

// leeway covers noise, and the rounding of cells.
const leeway = 1.05

// room is the most cells that a removal may leave on size nodes: each target, and all of the CPUs where they have none.
func (r *run) room(m *moment, size int) float64 {
	within := r.loosest()
	within.cpu = cmp.Or(within.cpu, 1/leeway)
	if m.bare || !r.toldEverything() {
		within.cpu = 0 // No poll shows the use, or the number of CPUs, and that is no reason never to shrink.
	}
	return leeway * float64(size) * r.knowable(m).carries(within)
}

// survivorsFit counts dormant cells, which no poll shows but which will come back.
func survivorsFit(r *run, v *verdict) {
	for i := range r.moments {
		if m := &r.moments[i]; m.removal() > 0 {
			demand, room := r.settledDemand(i), r.room(m, m.removal())
			if slices.ContainsFunc(r.recent(i, r.fleet.App.Dip), func(m moment) bool { return m.restartHidden }) {
				demand -= float64(m.Dormant) // No poll showed a cause for cells to be dormant.
			}
			// A surge cannot be told from dormant cells that return. It may take survivors past their target, though not to their limit.
			if m.Dormant > 0 && demand > 1.2*float64(r.recent(i, 30*time.Minute)[0].Demand) {
				room *= 1.2
			}
			v.require(i, demand <= room, "going down to %d leaves room for %.0f cells, and %.0f are in use", m.removal(), room, demand)
		}
	}
}

func removalIsHarmless(r *run, v *verdict) {
	for i := range r.moments {
		m := &r.moments[i]
		if refused, tried := m.refusedByRemoval.Get(); tried && r.knowable(m) == m.limits {
			v.require(i, refused == 0, "following advice down would refuse %d requests", refused)
		}
	}
}

func noRemovalInTrouble(r *run, v *verdict) {
	for i := range r.moments {
		if trouble := r.trouble(i); trouble != "" {
			v.require(i, r.moments[i].removal() == 0, "a removal is allowed while %s", trouble)
		}
	}
}

// trouble says what a poll could have shown against any removal at moment i. It is empty if nothing.
func (r *run) trouble(i int) string {
	m := &r.moments[i]
	switch {
	case r.fleet.Told == sim.ToldNothing && !m.everFull:
		return "no limit was told, and none has shown"
	case m.stale || always(r.recent(i, 0), func(m *moment) bool { return m.partial }):
		return "the list of nodes is broken"
	case slices.ContainsFunc(m.advice.Findings, func(f recommend.Finding) bool { return f.Severity == recommend.Critical }):
		return "a critical finding is shown"
	}
	for _, n := range m.nodes {
		lasting := func(match func(node) bool) bool {
			return always(r.recent(i, 0), func(m *moment) bool { return match(m.node(n.Name)) })
		}
		switch {
		case n.answered && n.Shedding:
			return n.Name + " sheds"
		case !n.answered && lasting(func(n node) bool { return n.listed && !n.answered }):
			return n.Name + " is silent"
		case n.Refusing && !m.bare && lasting(func(n node) bool { return n.answered && n.Refusing }):
			return n.Name + " refuses requests"
		case r.restartsSeen(i, n) >= 3:
			return n.Name + " keeps restarting"
		}
	}
	return ""
}

// restartsSeen counts the times in the last 10 minutes that a node went silent, and came back as a new process.
func (r *run) restartsSeen(i int, n node) (restarts int) {
	moments := r.recent(i, 10*time.Minute)
	if n.Started.Equal(moments[0].node(n.Name).Started) {
		return 0
	}
	for j := 1; j < len(moments); j++ {
		if before := moments[j-1].node(n.Name); before.listed && !before.Running && moments[j].node(n.Name).answered {
			restarts++
		}
	}
	return restarts
}

// calm is true of a scenario in which nothing but routine faults stands in the way of a removal.
func (r *run) calm() bool {
	return r.onlyRoutineFaults() && !r.moments[0].heavy() && r.loadFactor == 0 && r.settings.Strategy != recommend.Scheduled
}

func (s *scenario) onlyRoutineFaults() bool {
	return !slices.ContainsFunc(s.faults, func(f fault) bool { return !f.routine })
}

// oversized is true when one node fewer would carry the demand with a quarter of each target to spare.
func (r *run) oversized(m *moment, demand float64) bool {
	const spare = 0.75
	within := r.strictest()
	if within.cpu /= 2; within.cpu == 0 { // A CPU target allows a removal only at half of it.
		within.cpu = 0.7
	}
	if !r.toldEverything() {
		within.cpu /= m.cpus // Use is then a share of one core.
	}
	// One peer takes a whole node, and no poll tells a hibernating socket from one that pins its cell.
	fullest := slices.MaxFunc(m.nodes, func(a, b node) int { return cmp.Compare(a.Cells, b.Cells) }).Cells
	each := demand / float64(m.Size)
	pairFits := r.fleet.App.WebSocketsPerCell == 0 || each+max(each, fullest) <= spare*min(m.carries(shares{cells: 1, memory: 0.8}), m.nodes[0].Fits)
	// Page cache can take away the headroom that a drain needs.
	keepsHeadroom := demand <= spare*float64(m.Size-1)*m.nodes[0].FitsWithHeadroom
	return keepsHeadroom && m.Size > max(cmp.Or(r.settings.MinReplicas, 2), r.highestFloor()) && pairFits && demand <= spare*float64(m.Size-1)*m.carries(within)
}

func calmFleetShrinks(r *run, v *verdict) {
	if !r.calm() || r.settings.Strategy == recommend.Planned {
		return
	}
	wait := 25 * time.Minute
	if r.settings.WebSockets {
		wait += 20 * time.Minute
	}
	// Where polls are minutes apart, one that is missed is a long silence, as two in a row always are.
	sparse := r.settings.PollInterval > time.Minute
	var since, disturbed time.Duration
	removed := false
	for i := range r.moments {
		m, before := &r.moments[i], &r.moments[max(i-1, 0)]
		silent := m.answered() < len(m.nodes) && (sparse || before.answered() < len(before.nodes))
		if m.Dormant > 0 || m.Rollout || m.closing || m.exporterRestarted && i > 0 || silent || len(m.nodes) < len(before.nodes) {
			disturbed = m.at + longestHidden
		}
		switch {
		case m.advice.Urgent && removed:
			since = m.at + 7*time.Hour // A removal that had to be undone is not tried again for hours.
		case m.up() || m.Refused > before.Refused:
			since = max(since, m.at+time.Hour)
		case m.Rollout || m.closing || m.exporterRestarted || m.Ready != m.Size || len(m.nodes) != m.Size || silent:
			since = max(since, m.at)
		case m.at > since && !(r.asIfTold(m) && r.oversized(m, r.demandToKeep(m))):
			since = m.at
		case m.at < disturbed && slices.Contains(m.advice.Doubts, recommend.DoubtHiddenLoad):
			since = max(since, m.at-wait/2)
		}
		if m.at-since >= wait || m.down() && m.at > since {
			v.require(i, m.down(), "the fleet has been calm and oversized for %s, and advice is not down", m.at-since)
		}
		if m.followed {
			since = max(since, m.at+r.fleet.App.Dip) // The removed node's cells have yet to wake.
		}
		removed = removed || len(m.nodes) < len(before.nodes)
	}
}

// longestHidden is how long the load from before a disturbance may keep a fleet's size: an hour, and a window more if load rises at its end.
const longestHidden = 90 * time.Minute

// demandToKeep is the most that a calm fleet may be kept large enough for.
func (r *run) demandToKeep(m *moment) float64 {
	if r.standing() && m.at >= day-time.Hour {
		return float64(m.peak)
	}
	return float64(m.Demand)
}

// standing is true under the default strategy.
func (s *scenario) standing() bool { return s.settings.Strategy == "" }

func calmFleetShrinksInReview(r *run, v *verdict) {
	neverShort := always(r.moments, func(m *moment) bool { return !m.up() && !m.followed && m.Unserved == 0 })
	// The review waits for a fleet that is in the middle of a change.
	settled := always(r.recent(len(r.moments)-1, 90*time.Minute), func(m *moment) bool { return r.asIfTold(m) && !m.Rollout && m.Ready == m.Size })
	if r.calm() && r.length > day && neverShort && settled && r.oversized(r.last(), peakDemand(r.moments)) {
		v.require(len(r.moments)-1, r.review.Decision == review.Shrink,
			"the fleet was calm and oversized all day, and the review says %s: %s", r.review.Decision, r.review.Reason)
	}
}
