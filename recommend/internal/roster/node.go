package roster

import "github.com/celld-exporter/celld-exporter/poller"

// Load is what one node carries. A figure is unknown when the node does not report it.
type Load struct {
	// Pinned are those of Cells that hold a WebSocket.
	Cells, Pinned                       uint64
	MemoryBytes, MilliCPUs, Descriptors poller.Optional[uint64]
	// RoomBesideCache is the memory that it can use before that and its page cache reach celld's hard limit.
	RoomBesideCache poller.Optional[uint64]
}

// loadOf takes each socket to pin a cell of its own. Where celld does not count
// sockets, it takes the fleet's setting: all cells are pinned, or none.
func loadOf(node *poller.Node, webSockets bool) Load {
	state := node.State
	load := Load{Cells: state.Occupied, MemoryBytes: state.PressureBytes(), Descriptors: state.OpenFDs}
	if sockets, known := state.WebSockets.Get(); known {
		load.Pinned = min(sockets, load.Cells)
	} else if webSockets {
		load.Pinned = load.Cells
	}
	if hardLimit := node.Limits.MemoryBytes.Or(0) / 100 * 95; hardLimit > PageCache(state) {
		load.RoomBesideCache = poller.Known(hardLimit - PageCache(state))
	}
	if used, known := state.CPUPercentX100.Get(); known {
		load.MilliCPUs = poller.Known(used/10 + min(used%10, 1))
	}
	return load
}

// IsRouter reports whether a node is set to host no cells.
func IsRouter(node *poller.Node) bool { return node.Limits.MaxResidentCells.Is(0) }

// IsLeaving reports whether a node's pod has been told to stop.
func IsLeaving(node *poller.Node) bool { return node.Pod != nil && node.Pod.Terminating }

// isDown reports a node that should be serving, where nothing listens or celld is taking over from an earlier process.
func isDown(node *poller.Node) bool {
	return !IsLeaving(node) && node.Failure != nil && (node.Failure.Cause == poller.CauseRefused || node.Failure.Cause == poller.CauseRecovering)
}

// IsDraining reports whether a node is handing its cells over.
func IsDraining(state *poller.State) bool { return state.Draining.Is(true) }

// IsQueueing reports whether cells wait for room on a node. At its cap, celld
// evicts an idle cell for each that waits. That is turnover, so only the waits
// beyond the evictions in flight count.
func IsQueueing(node *poller.Node) bool {
	return node.State != nil && node.State.CapacityWaiting.Or(0) > node.State.Evicting.Or(0)
}

// HeadroomShare of each of its two lines is where celld clears a latch, and reports headroom.
const HeadroomShare = 0.8

// IsPinned reports a node that cannot clear a latch, which takes shedding a
// fifth of its memory, because too many of its cells hold a socket.
func IsPinned(state *poller.State) bool { return pinsMostOf(state, state.Occupied) }

func pinsMostOf(state *poller.State, cells uint64) bool {
	return float64(state.WebSockets.Or(0)) > HeadroomShare*float64(cells)
}

// PageCache is the memory that a node's cgroup is charged for, beyond the process's own.
func PageCache(state *poller.State) uint64 {
	charged := state.CgroupCurrentBytes.Or(0)
	return charged - min(state.RSSBytes.Or(charged), charged)
}

// IsCacheHeavy reports a node that has over a quarter of its memory in page cache.
func IsCacheHeavy(state *poller.State) bool {
	return PageCache(state) > state.CgroupCurrentBytes.Or(0)/4
}

// IsShortForItsCells reports a node that lacks memory headroom because of its cells, and not its page cache.
func IsShortForItsCells(state *poller.State) bool {
	return state.Headroom.Is(false) && state.Occupied > 0 && !IsCacheHeavy(state)
}

// IsNearCap allows for the evictions in flight on a node at its cap. A cap of 0 is none.
func IsNearCap(cells, cellCap uint64) bool { return cellCap > 0 && cells >= cellCap-cellCap/20 }

// MayHaveFilled reports whether so many cells started between two polls that a node with headroom may have latched and shed.
func MayHaveFilled(cells, started uint64) bool { return started > cells/5 }

// isFull reports a node that must evict a cell, or soon shed some, to take another.
func isFull(state *poller.State, cellCap uint64) bool {
	return IsNearCap(state.Occupied, cellCap) || IsShortForItsCells(state)
}

// MemoryLine is the node's threshold. With shedding off the kernel is the only
// limit, so the line is where celld's default would have put it.
func MemoryLine(limits poller.Limits) poller.Optional[uint64] {
	return limits.Threshold().Else(poller.Limits{MemoryBytes: limits.MemoryBytes}.Threshold())
}

// isFilledUnready reports a node that celld's readiness gate keeps out of the
// load balancer, and that has no more to give anyway: waiting for it is no use.
func isFilledUnready(node *poller.Node) bool {
	return node.Pod != nil && !node.Pod.Ready && node.State != nil && node.State.Occupied > 0 && node.State.Headroom.Is(false)
}
