package recommend

import (
	"cmp"

	"github.com/celld-exporter/celld-exporter/poller"
)

// Movable is the load that can move from node to node, summed over a fleet.
// A figure is unknown when no node reports it.
type Movable struct {
	Cells poller.Optional[uint64]
	// PinnedCells are those of Cells that hold a WebSocket. celld can neither evict nor shed them.
	PinnedCells uint64
	// MemoryBytes leaves out BaselineBytes, which every node uses whatever it holds.
	// The baseline is 0 until it has been measured.
	MemoryBytes   poller.Optional[uint64]
	BaselineBytes uint64
	// MilliCPUs is the CPU in use; 1000 is one core.
	MilliCPUs poller.Optional[uint64]
	// Descriptors are the open files and sockets.
	Descriptors poller.Optional[uint64]
}

// Capacity is what one node can carry: the lowest limit in force on any node.
type Capacity struct {
	// Cells is the cell cap, and MemoryBytes the threshold at which a node sheds.
	Cells, MemoryBytes     poller.Optional[uint64]
	MilliCPUs, Descriptors poller.Optional[uint64]
	// Routers and Dead nodes count toward the fleet's size, and carry no cells.
	Routers, Dead int
}

// Margin is the share of each target that a size must stay within. The gaps
// between the margins keep advice from flapping when load sits at a boundary.
type Margin Percent

// The margins.
const (
	// ToAdd gives the size below which nodes are asked for.
	ToAdd Margin = 100
	// ToRetract gives the size that open advice up must stay at.
	ToRetract Margin = 95
	// ToRemove gives the smallest size that a removal may leave.
	ToRemove Margin = 90
)

const (
	// untargeted is the share of a known limit that survivors may use when the resource has no target.
	untargeted Percent = 80
	// afterDrain is how full one peer may be once it has taken a drained node's pinned cells.
	afterDrain Percent = 95
)

// Sizing is the nodes that a load takes by each measure, with the routers and
// the dead. A measure is 0 when its load or its limit is unknown, or it does not apply.
type Sizing struct {
	Cells, Memory, CPU, Descriptors int
	// Drain is the fewest nodes that a removal can leave, given that one peer takes
	// all of the removed node's pinned cells. It assumes an even spread.
	Drain int
}

// Nodes returns the largest measure. It is unknown without a limit on cells or
// memory, because the other measures cannot show that the cells fit.
func (s Sizing) Nodes() poller.Optional[int] {
	if s.Cells == 0 && s.Memory == 0 {
		return poller.Optional[int]{}
	}
	return poller.Known(max(s.Cells, s.Memory, s.CPU, s.Descriptors, s.Drain))
}

// Size turns a load into nodes. Live advice, the review and the plan all use it.
//
// Only a resource with a target asks for nodes, but a removal must leave room
// on every resource whose limit is known.
func (c Capacity) Size(load Movable, targets Targets, margin Margin) Sizing {
	s := Sizing{
		Cells:  nodesFor(load.Cells, c.Cells, targets.Cells, margin),
		Memory: c.nodesForMemory(load, targets.Memory, margin),
		CPU:    nodesFor(load.MilliCPUs, c.MilliCPUs.Else(poller.Known(oneCore)), targets.CPU, margin),
	}
	if margin == ToRemove {
		s.CPU = cmp.Or(s.CPU, nodesFor(load.MilliCPUs, c.MilliCPUs, untargeted, margin))
		s.Descriptors = nodesFor(load.Descriptors, c.Descriptors, untargeted, margin)
		s.Drain = c.nodesAfterDrain(load)
	}
	for _, hosts := range [...]*int{&s.Cells, &s.Memory, &s.CPU, &s.Descriptors, &s.Drain} {
		if *hosts > 0 {
			*hosts = plus(*hosts, c.Routers+c.Dead)
		}
	}
	return s
}

// oneCore is what a CPU target is a share of when a node's CPUs are unknown.
const oneCore uint64 = 1000

// Fill returns the load in full nodes, by cells or by memory, whichever is more.
// It is unknown when neither has a known limit.
func (c Capacity) Fill(load Movable) poller.Optional[float64] {
	var fill poller.Optional[float64]
	for _, r := range [...]struct {
		load    poller.Optional[uint64]
		perNode uint64
	}{{load.Cells, c.Cells.Or(0)}, {load.MemoryBytes, c.roomAbove(load.BaselineBytes)}} {
		if amount, ok := r.load.Get(); ok && r.perNode > 0 {
			fill = poller.Known(max(fill.Or(0), float64(amount)/float64(r.perNode)))
		}
	}
	return fill
}

// Known reports whether there is a limit to size by.
func (c Capacity) Known() bool { return c.Cells.IsKnown() || c.MemoryBytes.IsKnown() }

// roomAbove is the memory that a node has for cells.
func (c Capacity) roomAbove(baseline uint64) uint64 {
	return c.MemoryBytes.Or(0) - min(baseline, c.MemoryBytes.Or(0))
}

// nodesForMemory divides the movable memory among what each node has left
// between its baseline and the target.
func (c Capacity) nodesForMemory(load Movable, target Percent, margin Margin) int {
	threshold := c.MemoryBytes.Or(0)
	if load.BaselineBytes == 0 || threshold == 0 || target <= 0 || !load.MemoryBytes.IsKnown() {
		return nodesFor(load.MemoryBytes, c.MemoryBytes, target, margin)
	}
	line := share(threshold, target, margin)
	room := line - min(load.BaselineBytes, line)
	if margin != ToRemove {
		// As the baseline nears the target, no number of nodes would reach it. Nodes
		// are then asked for only to keep cells well within the room that is left.
		room = max(room, share(c.roomAbove(load.BaselineBytes), target, margin)/2)
	}
	switch {
	case room > 0:
		return nodesFor(load.MemoryBytes, poller.Known(room), whole, ToAdd)
	case margin == ToRemove:
		return mostNodes
	}
	return 1 // The baseline alone is over the threshold, so a new node could hold nothing.
}

// nodesAfterDrain is the fewest nodes n such that, on n+1 evenly loaded ones, a
// node can carry its own load and a peer's pinned cells.
func (c Capacity) nodesAfterDrain(load Movable) int {
	cells := load.Cells.Or(0)
	if load.PinnedCells == 0 || cells == 0 {
		return 0
	}
	grown := Movable{Cells: poller.Known(sum(cells, load.PinnedCells)), BaselineBytes: load.BaselineBytes}
	if bytes, ok := load.MemoryBytes.Get(); ok {
		grown.MemoryBytes = poller.Known(sum(bytes, bytes/cells*min(load.PinnedCells, cells)))
	}
	before := max(nodesFor(grown.Cells, c.Cells, afterDrain, ToAdd), c.nodesForMemory(grown, afterDrain, ToAdd))
	return max(before-1, 0)
}
