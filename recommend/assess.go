package recommend

import (
	"math"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/findings"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// facts is what a fleet carries at one poll, and what it can carry. [Assessment] explains its exported fields.
type facts struct {
	*census
	guidance
	Movable  Movable
	Capacity Capacity
	Harm     Harm
	drains   drains
	// inUse is the part of Movable that is known to be demand.
	inUse Movable
	// hadItsAddition is as in [memory], and budgets are as at the poll before.
	hadItsAddition bool
	budgets        budgets
	// cellsAreReturning is true for a time after a restart or a removal has left cells dormant.
	cellsAreReturning bool
	// rebased is true if a target or a limit changed at this poll, and tighter if a limit fell.
	rebased, tighter bool
}

func assess(m memory, c *census) (memory, *facts) {
	// To bring back a node that was missed from the moment it went is no addition.
	needed := m.watch.excess.since
	restored := c.change.undoesRemoval(c.poll, c.resize.To) && !needed.IsZero() && !needed.After(c.change.RemovedAt)
	added := c.resize.kind == answered && c.asked.forLoad && !restored
	m.HadItsAddition = !c.evictsIdleCells() && (m.HadItsAddition || added)
	guidance, capacity := guidanceOf(c.poll, c.keepsIdleCells() || m.HadItsAddition), capacityOf(c)
	m.Baseline = measureBaseline(c, m.Baseline)
	movable := movableOf(c, capacity, guidance.targets, m.Baseline)

	before := m.watch.basis
	if c.load.Nodes > 0 {
		m.watch.basis = basis{guidance.targets, c.settings.MinReplicas, c.cellCap, c.threshold, c.keepsIdleCells()}
	}
	rebased := before != basis{} && before != m.watch.basis
	return m, &facts{
		census: c, guidance: guidance, Movable: movable, Capacity: capacity,
		Harm:   Harm{Shedding: c.roll.Shedding, Queueing: c.load.Queueing, Slow: isSlow(c.poll)},
		drains: drainsOf(c, capacity, movable),
		inUse:  inUseOf(c, movable), hadItsAddition: m.HadItsAddition, budgets: m.Budgets, cellsAreReturning: !m.Floors.hiddenUntil().IsZero(),
		rebased: rebased, tighter: rebased && m.watch.basis.tighterThan(&before),
	}
}

// basis is what needs are counted against. Counts on different bases do not compare.
type basis struct {
	targets            Targets
	minimum            int
	cellCap, threshold poller.Optional[uint64]
	keepsIdleCells     bool
}

func (b *basis) tighterThan(old *basis) bool {
	return smallest(b.cellCap, old.cellCap) != old.cellCap || smallest(b.threshold, old.threshold) != old.threshold
}

// capacityOf takes the lowest of each limit.
func capacityOf(c *census) Capacity {
	lowest := Capacity{Cells: c.cellCap, MemoryBytes: c.threshold, Routers: c.roll.Routers, Dead: c.roll.Dead}
	for node := range c.members() {
		if roster.IsRouter(node) {
			continue
		}
		lowest.MilliCPUs = smallest(lowest.MilliCPUs, node.Limits.MilliCPUs)
		if node.State != nil && node.State.FDLimit.Or(0) > 0 {
			lowest.Descriptors = smallest(lowest.Descriptors, node.State.FDLimit)
		}
	}
	return lowest
}

// movableOf sums the load that can move. A silent node's last load stands in for it.
func movableOf(c *census, capacity Capacity, targets Targets, baseline uint64) Movable {
	if c.load.Answered == 0 {
		return Movable{}
	}
	load := Movable{Cells: poller.Known[uint64](0), BaselineBytes: baselineOf(c, baseline)}
	// These are one node's worth, where the limit is known.
	cellsEach := share(capacity.Cells.Or(math.MaxUint64), targets.Cells, ToAdd)
	bytesEach := share(capacity.MemoryBytes.Or(math.MaxUint64), targets.Memory, ToAdd)
	for node, m := range c.members() {
		if roster.IsRouter(node) || node.State == nil && !isSilent(node, m) {
			continue
		}
		cells, notMovable := m.Load.Cells, load.BaselineBytes
		if m.Dead {
			// A dead node counts as a whole one, so only its load beyond that is added, even at a poll that it answers.
			cells, notMovable = less(cells, cellsEach), max(notMovable, bytesEach)
		} else {
			load.MilliCPUs, load.Descriptors = total(load.MilliCPUs, m.Load.MilliCPUs), total(load.Descriptors, m.Load.Descriptors)
		}
		load.Cells, load.PinnedCells = total(load.Cells, poller.Known(cells)), sum(load.PinnedCells, min(m.Load.Pinned, cells))
		if used, known := m.Load.MemoryBytes.Get(); known {
			if m.Load.Cells == 0 {
				used = min(used, bytesEach) // None of it can move, so at worst the node is no use.
			}
			load.MemoryBytes = total(load.MemoryBytes, poller.Known(less(used, notMovable)))
		}
	}
	return load
}

// inUseOf leaves out the cells that may be idle. Without idle eviction those are all
// of them, but for the ones that hold a socket, or are too busy to make room for a waiter.
// At an uneven cap, waiters show nothing: busy cells evict each other while idle ones stay.
func inUseOf(c *census, load Movable) Movable {
	resident := load.Cells.Or(0)
	if c.evictsIdleCells() || resident == 0 {
		return load
	}
	cells := load.PinnedCells
	for _, m := range c.hosts() {
		if !m.Shedding && c.keptWaiting(m) && !findings.IsUnevenCap(c.cellCap.Or(0)) {
			cells = sum(cells, m.Load.Cells-m.Load.Pinned)
		}
	}
	cells = min(cells, resident)
	load.Cells = poller.Known(cells)
	if bytes, known := load.MemoryBytes.Get(); known {
		load.MemoryBytes = poller.Known(bytes / resident * cells)
	}
	return load
}

func carriedOf(c *census) (all Carried) {
	if c.load.Answered == 0 {
		return all
	}
	for node, m := range c.members() {
		if m.Heard && (node.State != nil || isSilent(node, m)) {
			all = Carried{total(all.Cells, poller.Known(m.Load.Cells)), total(all.MemoryBytes, m.Load.MemoryBytes)}
		}
	}
	return all
}

// baselineOf is the memory that every node uses whatever it holds. It is never more than some node uses now.
func baselineOf(c *census, newest uint64) uint64 {
	var lowest poller.Optional[uint64]
	allEmpty := !c.partlyHidden()
	for _, m := range c.hosts() {
		lowest = smallest(lowest, m.Load.MemoryBytes)
		allEmpty = allEmpty && c.Lasted(m.EmptySince, c.settings.ScaleUp.Window)
	}
	if allEmpty {
		return lowest.Or(0)
	}
	return min(newest, lowest.Or(0))
}

// measureBaseline reads the baseline off a process that has just started. An
// older node that is empty will not do: it may have leaked, or kept memory that cells can use again.
func measureBaseline(c *census, before uint64) uint64 {
	var fresh *roster.Load
	var peers, peerCells, peerBytes float64
	for _, m := range c.hosts() {
		used, known := m.Load.MemoryBytes.Get()
		switch {
		case !known:
		case !m.Fresh:
			peers, peerCells, peerBytes = peers+1, peerCells+float64(m.Load.Cells), peerBytes+float64(used)
		case fresh == nil || used < fresh.MemoryBytes.Or(0):
			fresh = &m.Load
		}
	}
	if fresh == nil {
		return before
	}
	cells, used := float64(fresh.Cells), fresh.MemoryBytes.Or(0)
	switch {
	case cells == 0:
		return used
	case peers == 0 || cells > peerCells/peers/2:
		return before // It filled too soon to tell its own memory from its cells'.
	}
	perCell := max(peerBytes/peers-float64(used), 0) / (peerCells/peers - cells)
	return less(used, uint64(min(perCell*cells, math.MaxInt64)))
}
