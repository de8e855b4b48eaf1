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
	// possibleCap has been seen once, which is too little to ask for nodes by, and enough to keep them.
	possibleCap poller.Optional[uint64]
	// idleEviction is as in [Assessment].
	idleEviction poller.Optional[bool]
	// mayBeFilling is true while some node looks as it would without idle eviction, which is short of proof.
	mayBeFilling bool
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
	mayBeFilling := false
	proved := m.Processes.learned().Threshold.Or(0)
	for i := range nodes {
		node, process := &nodes[i], &m.Processes[i]
		process.watch(p, node)
		if agree(process.Threshold, proved) {
			process.Threshold = proved // A second estimate of the same threshold is no change of limits.
		}
		if !roster.IsRouter(node) && !declared.Is(false) {
			declared = node.Limits.IdleEviction.Else(declared)
		}
		fills := process.fillsWithIdleCells(p, node)
		m.KeepsIdleCells = m.KeepsIdleCells || fills
		process.Keeps = !process.Evicts && (process.Keeps || fills && process.startsSinceStop >= startsBeyondChance)
		mayBeFilling = mayBeFilling || process.onlyGains() || process.turnsOverAtCap(node)
	}

	learned := m.Processes.learned()
	l := limits{
		learned: learned, cellCap: smallest(p.load.CellCap, learned.CellCap), threshold: smallest(p.load.Threshold, learned.Threshold),
		idleEviction: declared.Else(learned.IdleEviction), possibleCap: m.Processes.lowest(func(p *process) uint64 { return p.WaitedAt }),
		mayBeFilling: mayBeFilling,
	}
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
	l.CellCap, l.Threshold = all.lowest(func(p *process) uint64 { return p.CellCap }), all.lowest(func(p *process) uint64 { return p.Threshold })
	// While eviction is being turned on, the older nodes are still full of idle cells.
	if slices.ContainsFunc(all, func(p process) bool { return p.Evicts }) && !slices.ContainsFunc(all, func(p process) bool { return p.Keeps }) {
		l.IdleEviction = poller.Known(true)
	}
	return l
}

// lowest returns the lowest limit of any process that has one.
func (all processes) lowest(limit func(*process) uint64) (lowest poller.Optional[uint64]) {
	for i := range all {
		if value := limit(&all[i]); value > 0 {
			lowest = smallest(lowest, poller.Known(value))
		}
	}
	return lowest
}

// process is what one run of celld has proved, and the evidence so far. A restart may
// bring other settings, so it ends with the process. A limit is 0 until it is proved.
type process struct {
	Node      string `json:"node"`
	CellCap   uint64 `json:"cellCap,omitzero"`
	Threshold uint64 `json:"threshold,omitzero"`
	// Evicts is true once it has evicted idle cells, and Keeps while it has only been seen to fill with them.
	Evicts bool `json:"evicts,omitzero"`
	Keeps  bool `json:"keeps,omitzero"`
	// Publishes is celld's count of cell starts, which a restart sets back.
	Publishes uint64 `json:"publishes,omitzero"`

	// WaitedAt is the cells that it held when one last waited for room, until it has held more. It may be the cap.
	WaitedAt uint64 `json:"waitedAt,omitzero"`

	// last is its answer to the poll before, if it gave one.
	last *poller.State
	// started is when it was seen to start, or zero if that was before the first poll.
	started time.Time
	// mostCells is the most that it has held.
	mostCells uint64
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
		*s = process{Node: s.Node, started: p.Now}
	}
	if s.Publishes == 0 && p.gap == noGap {
		s.started = p.Now
	}
	if p.gap != noGap {
		s.last = nil
	}
	if state != nil {
		s.watchCap(p, state)
		if s.last != nil {
			s.watchHeadroom(s.last, state)
			s.watchStops(p, s.last, state)
		}
		s.Publishes, s.mostCells = state.Publishes.Or(s.Publishes), max(s.mostCells, state.Occupied)
	}
	s.last = state

	// What is declared always wins.
	if node.Limits.MaxResidentCells.IsKnown() {
		s.CellCap, s.WaitedAt = 0, 0
	}
	// A threshold that only follows from the memory is celld's default, which a lower one disproves.
	if presumed, known := node.Limits.Threshold().Get(); node.Limits.MaxRSSBytes.IsKnown() || known && !above(presumed, s.Threshold) {
		s.Threshold = 0
	}
	s.Evicts = s.Evicts && !node.Limits.IdleEviction.IsKnown()
}

// watchCap learns the cap, which is all that makes a cell wait on a node that has memory to spare, and is not draining.
// One such poll may have caught the end of a latch, so it takes a second, at which no peer is latched either.
func (s *process) watchCap(p *poll, state *poller.State) {
	if state.Occupied > s.WaitedAt {
		s.CellCap, s.WaitedAt = 0, 0
	}
	hasMemory := state.Shedding.Is(false) && !roster.IsShortForItsCells(state)
	if hasWaiters(state) && hasMemory && !roster.IsDraining(state) && state.Occupied >= max(s.mostCells, s.WaitedAt) {
		if state.Occupied == s.WaitedAt && p.load.Shedding == 0 {
			s.CellCap = state.Occupied
		}
		s.WaitedAt = state.Occupied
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

	low, high, line := s.mostWithHeadroom, s.leastWithout, uint64(float64(s.Threshold)*roster.HeadroomShare)
	switch {
	case above(max(low, line), high), above(low, line): // A reading on the wrong side starts the search again.
		s.Threshold, s.mostWithHeadroom, s.leastWithout = 0, 0, 0
	case s.Threshold == 0 && agree(low, high):
		s.Threshold = uint64(float64(low/2+high/2)/roster.HeadroomShare) >> 20 << 20 // celld takes it in MiB.
	}
}

// agree reports whether two amounts of memory are known, and within 3% of each other.
func agree(a, b uint64) bool { return min(a, b) > 0 && float64(max(a, b)) <= 1.03*float64(min(a, b)) }

// above reports whether two amounts of memory are known, and the first is clearly more.
func above(a, b uint64) bool { return b > 0 && a > b && !agree(a, b) }

// watchStops learns that idle eviction is on, from cells that stop while the node has no need of their room.
func (s *process) watchStops(p *poll, last, state *poller.State) {
	const proofs, within = 5, time.Hour
	started, stopped := less(state.Publishes.Or(0), s.Publishes), state.Stops.Or(0) > last.Stops.Or(0) && last.Stops.IsKnown()
	if s.startsSinceStop += started; stopped {
		s.startsSinceStop = 0
	}
	atEase := func(s *poller.State) bool {
		return !s.Shedding.Is(true) && !hasWaiters(s) && !roster.IsDraining(s) && !isSwapping(s)
	}
	// At its cap, a node stops one cell to start another, and its count stays at its peak.
	mayBeAtCap := max(less(state.Occupied, s.mostCells), less(s.mostCells, state.Occupied)) < 2
	if !atEase(last) || !atEase(state) || !p.Within(s.countedSince, within) {
		s.idleStops, s.countedSince = 0, p.Now
	} else if stopped && last.Headroom.Is(true) && state.Headroom.Is(true) && !roster.MayHaveFilled(last.Occupied, started) && !mayBeAtCap {
		s.idleStops++
	}
	s.Evicts = s.Evicts || s.idleStops >= proofs
}

// So many starts with no stop between them overrule a peer's proof of idle eviction.
const startsBeyondChance = 20

// onlyGains reports a process that has started several cells since it last stopped one.
func (s *process) onlyGains() bool { return s.startsSinceStop >= 5 }

// turnsOverAtCap reports a process that is at its declared cap, and has stopped cells.
func (s *process) turnsOverAtCap(node *poller.Node) bool {
	return s.last != nil && s.last.Stops.Or(0) > 0 && roster.IsNearCap(s.last.Occupied, node.Limits.MaxResidentCells.Or(0))
}

// fillsWithIdleCells reports a node that is past its target, and has only been gaining cells that no socket holds.
func (s *process) fillsWithIdleCells(p *poll, node *poller.Node) bool {
	// Even under idle eviction, a new process stops no cell until one has been idle for long enough.
	const tooYoung = 15 * time.Minute
	state, targets := node.State, p.settings.Targets
	if state == nil || !s.onlyGains() || p.Within(s.started, tooYoung) || roster.IsPinned(state) {
		return false
	}
	return roster.IsShortForItsCells(state) ||
		nodesFor(poller.Known(state.Occupied), node.Limits.MaxResidentCells, targets.Cells, ToRetract) > 1 ||
		nodesFor(state.PressureBytes(), roster.MemoryLine(node.Limits), targets.Memory, ToRetract) > 1
}
