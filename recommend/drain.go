package recommend

import (
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/findings"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// drains says where pinned cells would not fit. When a node drains quickly, celld
// gives all of its cells to the peer with the fewest, whatever that peer's cap.
// Clients of pinned cells reconnect at once, and the peer cannot evict them.
type drains struct {
	// worst is the unsafe drain that would fill a peer most, or nil.
	worst *findings.Drain
	// next is that of the node that a removal would take, or nil if it is safe. Where that could be any node, it is worst.
	next *findings.Drain
}

func drainsOf(c *census, capacity Capacity, movable Movable) drains {
	if movable.PinnedCells == 0 {
		return drains{}
	}
	var emptiest, second *roster.Member
	for node, m := range c.hosts() {
		switch {
		case roster.IsLeaving(node) || roster.IsDraining(node.State):
		case emptiest == nil || m.Load.Cells < emptiest.Load.Cells:
			emptiest, second = m, emptiest
		case second == nil || m.Load.Cells < second.Load.Cells:
			second = m
		}
	}
	var d drains
	named := c.obs.Workload != nil && c.obs.Workload.NextRemoved != ""
	for _, m := range c.hosts() {
		peer := emptiest
		if peer == m {
			peer = second
		}
		if peer == nil || m.Load.Pinned == 0 {
			continue
		}
		drain := findings.Drain{Node: m.Name, Peer: peer.Name, Pinned: m.Load.Pinned, Fill: fillAfterDrain(capacity, movable.BaselineBytes, &m.Load, &peer.Load)}
		if drain.Fill*float64(whole) <= float64(afterDrain) {
			continue
		}
		if d.worst == nil || drain.Fill > d.worst.Fill {
			d.worst = new(drain)
		}
		if named && m.Name == c.obs.Workload.NextRemoved {
			d.next = new(drain)
		}
	}
	if !named {
		d.next = d.worst
	}
	return d
}

// fillAfterDrain is how full a peer would be with a node's pinned cells, and their share of its memory.
func fillAfterDrain(capacity Capacity, baseline uint64, node, peer *roster.Load) float64 {
	load := Movable{Cells: poller.Known(sum(peer.Cells, node.Pinned))}
	if used, known := node.MemoryBytes.Get(); known {
		moved := less(used, baseline) / node.Cells * node.Pinned
		load.MemoryBytes = total(peer.MemoryBytes, poller.Known(moved))
		capacity.MemoryBytes = smallest(capacity.MemoryBytes, peer.RoomBesideCache)
	}
	return capacity.Fill(load).Or(0)
}
