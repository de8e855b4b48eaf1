package recommend

import (
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// /state reports none of a node's settings. What nobody declared is taken to be celld's
// default, which is no cap and no idle eviction, until the node's behaviour proves otherwise.

// Learned is what /state has proved of the settings that nobody declared. The rest of it is unknown.
type Learned struct {
	// CellCap and Threshold, which is in bytes, are the lowest of any node.
	CellCap, Threshold poller.Optional[uint64]
	// IdleEviction is true or unknown, since nothing proves that it is off.
	IdleEviction poller.Optional[bool]
}

// Learned returns what had been learned by the last poll.
func (s State) Learned() Learned { return s.remembered.Processes.learned() }

// limits are the settings in force on a fleet's nodes, whether declared or learned.
type limits struct {
	learned            Learned
	cellCap, threshold poller.Optional[uint64]
	// idleEviction is as in [Assessment].
	idleEviction poller.Optional[bool]
}

// evictsIdleCells reports whether resident cells are known to be cells in use.
func (l *limits) evictsIdleCells() bool { return l.idleEviction.Is(true) }

// keepsIdleCells reports whether the nodes are known to fill whatever the load.
func (l *limits) keepsIdleCells() bool { return l.idleEviction.Is(false) }

func learn(m memory, p *poll) (memory, limits) {
	nodes := p.obs.Snapshot.Nodes
	if len(nodes) > 0 { // An empty list is likelier a failed lookup than an empty fleet.
		m.Processes = roster.InOrder(m.Processes, nodes, func(p *process) *string { return &p.Node })
	}
	var declared poller.Optional[bool]
	for i := range nodes {
		node, process := &nodes[i], &m.Processes[i]
		process.watch(p, node)
		if !roster.IsRouter(node) && !declared.Is(false) {
			declared = node.Limits.IdleEviction.Else(declared)
		}
		m.KeepsIdleCells = m.KeepsIdleCells || process.fillsWithIdleCells(node, p.settings.Targets)
	}

	learned := m.Processes.learned()
	l := limits{learned, smallest(p.load.CellCap, learned.CellCap), smallest(p.load.Threshold, learned.Threshold), declared.Else(learned.IdleEviction)}
	if m.KeepsIdleCells = m.KeepsIdleCells && !l.evictsIdleCells(); m.KeepsIdleCells {
		l.idleEviction = poller.Known(false)
	}
	if l.keepsIdleCells() {
		m.KeptIdleCellsAt = p.realTime
	}
	return m, l
}

// processes has one process for each node of the last poll that listed any.
type processes []process

// learned takes what any process has proved to hold for its peers too. A node that
// was added in good time is never full, so it could not prove the same for itself.
func (all processes) learned() (l Learned) {
	proved := func(value uint64) (known poller.Optional[uint64]) {
		if value > 0 {
			known = poller.Known(value)
		}
		return known
	}
	for i := range all {
		l.CellCap, l.Threshold = smallest(l.CellCap, proved(all[i].CellCap)), smallest(l.Threshold, proved(all[i].Threshold))
	}
	if slices.ContainsFunc(all, func(p process) bool { return p.Evicts }) {
		l.IdleEviction = poller.Known(true)
	}
	return l
}

// process is what one run of celld has proved, and the evidence so far. A restart may
// bring other settings, so it ends with the process. A limit is 0 until it is proved.
type process struct {
	Node      string `json:"node"`
	CellCap   uint64 `json:"cellCap,omitzero"`
	Threshold uint64 `json:"threshold,omitzero"`
	Evicts    bool   `json:"evicts,omitzero"`
	// Publishes is celld's count of cell starts, which a restart sets back.
	Publishes uint64 `json:"publishes,omitzero"`

	// last is its answer to the poll before, if it gave one.
	last *poller.State
	// waitedAt is the cells that it held when one last waited for room, and mostCells the most that it has held.
	waitedAt, mostCells uint64
	// It has had headroom at mostWithHeadroom bytes, and none at leastWithout.
	mostWithHeadroom, leastWithout uint64
	// idleStops counts the polls from countedSince on in which only idle eviction can have stopped a cell.
	idleStops    int
	countedSince time.Time
	// startsSinceStop counts the cells that it has started since it last stopped one.
	startsSinceStop uint64
}

func (s *process) watch(p *poll, node *poller.Node) {
	state := node.State
	if state != nil && state.Publishes.Or(s.Publishes) < s.Publishes {
		*s = process{Node: s.Node}
	}
	if p.gap != noGap {
		s.last = nil
	}
	if state != nil {
		s.watchCap(state)
		if s.last != nil {
			s.watchHeadroom(s.last, state)
			s.watchStops(p, s.last, state)
		}
		s.Publishes, s.mostCells = state.Publishes.Or(s.Publishes), max(s.mostCells, state.Occupied)
	}
	s.last = state

	// What is declared always wins.
	if node.Limits.MaxResidentCells.IsKnown() {
		s.CellCap = 0
	}
	if node.Limits.MemoryBytes.IsKnown() || node.Limits.MaxRSSBytes.IsKnown() {
		s.Threshold = 0
	}
	s.Evicts = s.Evicts && !node.Limits.IdleEviction.IsKnown()
}

// watchCap learns the cap, which is all that makes a cell wait on a node that is neither latched nor draining.
func (s *process) watchCap(state *poller.State) {
	if state.Occupied > s.CellCap {
		s.CellCap = 0
	}
	if hasWaiters(state) && state.Shedding.Is(false) && !roster.IsDraining(state) && state.Occupied >= s.mostCells {
		if state.Occupied == s.waitedAt {
			s.CellCap = state.Occupied
		}
		s.waitedAt = state.Occupied
	}
}

// watchHeadroom learns the threshold from where headroom ends, which is at four fifths of it.
func (s *process) watchHeadroom(last, state *poller.State) {
	// The flag is up to a second older than the figures, so it counts only when two polls agree.
	headroom, known := state.Headroom.Get()
	used := state.PressureBytes().Or(0)
	if !known || !last.Headroom.Is(headroom) || used == 0 || state.Shedding.Is(true) {
		return
	}
	// Page cache takes headroom away too, at a line of its own.
	const mostCached = 1.15
	if headroom {
		s.mostWithHeadroom = max(s.mostWithHeadroom, used)
	} else if state.Occupied > 0 && float64(state.HardBytes().Or(used)) < mostCached*float64(used) && (s.leastWithout == 0 || used < s.leastWithout) {
		s.leastWithout = used
	}

	// The two bounds agree when they are this close. A reading that is further than that on the wrong side starts the search again.
	const agreement = 1.03
	low, high, line := float64(s.mostWithHeadroom), float64(s.leastWithout), float64(s.Threshold)*roster.HeadroomShare
	switch {
	case high > 0 && max(low, line) > agreement*high, line > 0 && low > agreement*agreement*line:
		s.Threshold, s.mostWithHeadroom, s.leastWithout = 0, 0, 0
	case s.Threshold == 0 && high > 0 && high <= agreement*low:
		s.Threshold = uint64(min(low, high)/roster.HeadroomShare) >> 20 << 20 // celld takes it in MiB.
	}
}

// watchStops learns that idle eviction is on, from cells that stop while the node has no need of their room.
func (s *process) watchStops(p *poll, last, state *poller.State) {
	const proofs, within = 5, time.Hour
	stopped := state.Stops.Or(0) > last.Stops.Or(0) && last.Stops.IsKnown()
	if s.startsSinceStop += less(state.Publishes.Or(0), s.Publishes); stopped {
		s.startsSinceStop = 0
	}
	atEase := func(s *poller.State) bool {
		return s.Headroom.Is(true) && !s.Shedding.Is(true) && !hasWaiters(s) && !roster.IsDraining(s) && !isSwapping(s)
	}
	// A node that sheds now and then may fill and shed between two polls, so one that is not at ease starts again.
	if !atEase(last) || !atEase(state) || !p.Within(s.countedSince, within) {
		s.idleStops, s.countedSince = 0, p.Now
	} else if stopped && state.Occupied+2 <= s.mostCells { // At its cap, a node stops one cell to start another.
		s.idleStops++
	}
	s.Evicts = s.Evicts || s.idleStops >= proofs
}

// fillsWithIdleCells reports a node that is past its target, and has only been gaining cells that no socket holds.
func (s *process) fillsWithIdleCells(node *poller.Node, targets Targets) bool {
	const enoughStarts = 5
	state := node.State
	if state == nil || s.startsSinceStop < enoughStarts || roster.IsPinned(state) {
		return false
	}
	return roster.IsShortForItsCells(state) ||
		nodesFor(poller.Known(state.Occupied), node.Limits.MaxResidentCells, targets.Cells, ToRetract) > 1 ||
		nodesFor(state.PressureBytes(), roster.MemoryLine(node.Limits), targets.Memory, ToRetract) > 1
}
