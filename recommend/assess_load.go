package recommend

import (
	"math"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/findings"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// capacityOf takes the lowest of each limit.
func capacityOf(f *facts) Capacity {
	c := Capacity{Cells: f.load.CellCap, MemoryBytes: f.load.Threshold, Routers: f.roll.Routers, Dead: f.roll.Dead}
	for node := range f.members() {
		if roster.IsRouter(node) {
			continue
		}
		c.MilliCPUs = smallest(c.MilliCPUs, node.Limits.MilliCPUs)
		if node.State != nil && node.State.FDLimit.Or(0) > 0 {
			c.Descriptors = smallest(c.Descriptors, node.State.FDLimit)
		}
	}
	return c
}

// movableOf sums the load that can move. A silent node's last load stands in for it.
func movableOf(f *facts, measured uint64) Movable {
	if f.load.Answered == 0 {
		return Movable{}
	}
	load := Movable{Cells: poller.Known[uint64](0), BaselineBytes: baselineOf(f, measured)}
	// These are one node's worth, where the limit is known.
	cellsEach := share(f.Capacity.Cells.Or(math.MaxUint64), f.targets.Cells, ToAdd)
	bytesEach := share(f.Capacity.MemoryBytes.Or(math.MaxUint64), f.targets.Memory, ToAdd)
	for node, m := range f.members() {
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

func carriedOf(f *facts) (c Carried) {
	if f.load.Answered == 0 {
		return c
	}
	for node, m := range f.members() {
		if m.Heard && (node.State != nil || isSilent(node, m)) {
			c = Carried{total(c.Cells, poller.Known(m.Load.Cells)), total(c.MemoryBytes, m.Load.MemoryBytes)}
		}
	}
	return c
}

// baselineOf is the memory that every node uses whatever it holds. It is never more than some node uses now.
func baselineOf(f *facts, measured uint64) uint64 {
	var lowest poller.Optional[uint64]
	allEmpty := !f.partlyHidden()
	for _, m := range f.hosts() {
		lowest = smallest(lowest, m.Load.MemoryBytes)
		allEmpty = allEmpty && f.Lasted(m.EmptySince, f.settings.ScaleUp.Window)
	}
	if allEmpty {
		return lowest.Or(0)
	}
	return min(measured, lowest.Or(0))
}

// measureBaseline reads the baseline off a process that has just started. An
// older node that is empty will not do: it may have leaked, or kept memory that cells can use again.
func measureBaseline(f *facts, before uint64) uint64 {
	var fresh *roster.Load
	var peers, peerCells, peerBytes float64
	for _, m := range f.hosts() {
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

// drains says where pinned cells would not fit. When a node drains quickly, celld
// gives all of its cells to the peer with the fewest, whatever that peer's cap.
// Clients of pinned cells reconnect at once, and the peer cannot evict them.
type drains struct {
	// worst is the unsafe drain that would fill a peer most, or nil.
	worst *findings.Drain
	// next is that of the node that a removal would take, or nil if it is safe. Where that could be any node, it is worst.
	next *findings.Drain
}

func drainsOf(f *facts) drains {
	if f.Movable.PinnedCells == 0 {
		return drains{}
	}
	var emptiest, second *roster.Member
	for node, m := range f.hosts() {
		switch {
		case roster.IsLeaving(node) || roster.IsDraining(node.State):
		case emptiest == nil || m.Load.Cells < emptiest.Load.Cells:
			emptiest, second = m, emptiest
		case second == nil || m.Load.Cells < second.Load.Cells:
			second = m
		}
	}
	var d drains
	named := f.obs.Workload != nil && f.obs.Workload.NextRemoved != ""
	for _, m := range f.hosts() {
		peer := emptiest
		if peer == m {
			peer = second
		}
		if peer == nil || m.Load.Pinned == 0 {
			continue
		}
		drain := findings.Drain{Node: m.Name, Peer: peer.Name, Pinned: m.Load.Pinned, Fill: fillAfterDrain(f, &m.Load, &peer.Load)}
		if drain.Fill*float64(whole) <= float64(afterDrain) {
			continue
		}
		if d.worst == nil || drain.Fill > d.worst.Fill {
			d.worst = new(drain)
		}
		if named && m.Name == f.obs.Workload.NextRemoved {
			d.next = new(drain)
		}
	}
	if !named {
		d.next = d.worst
	}
	return d
}

// fillAfterDrain is how full a peer would be with a node's pinned cells, and their share of its memory.
func fillAfterDrain(f *facts, node, peer *roster.Load) float64 {
	load := Movable{Cells: poller.Known(sum(peer.Cells, node.Pinned))}
	if used, known := node.MemoryBytes.Get(); known {
		moved := less(used, f.Movable.BaselineBytes) / node.Cells * node.Pinned
		load.MemoryBytes = total(peer.MemoryBytes, poller.Known(moved))
	}
	return f.Capacity.Fill(load).Or(0)
}
