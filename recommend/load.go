package recommend

import (
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// Load is a fleet's totals at one poll, over the nodes that answered.
type Load struct {
	// Nodes were polled, Answered answered, and Ready are in service.
	Nodes, Answered, Ready int
	// Shedding nodes hold the pressure latch, and Queueing nodes have cells waiting for room.
	Shedding, Queueing int
	// Cells is the resident cells, and CellCap the smallest cap of any node.
	Cells, CellCap poller.Optional[uint64]
	// MemoryBytes is the sum of celld's pressure figures, and Threshold the smallest threshold of any node.
	MemoryBytes, Threshold poller.Optional[uint64]
	// CPU is the mean share of a node's CPUs in use; 1 is all of them.
	CPU poller.Optional[float64]
}

// Demand returns the load in full nodes: cells over the cap or memory over the
// threshold, whichever is more. It is unknown when neither has a known limit.
func (l Load) Demand() poller.Optional[float64] {
	return Capacity{Cells: l.CellCap, MemoryBytes: l.Threshold}.Fill(Movable{Cells: l.Cells, MemoryBytes: l.MemoryBytes})
}

// Load returns the totals of the observation.
func (obs *Observation) Load() Load {
	load := Load{Nodes: len(obs.Snapshot.Nodes)}
	var cpu, cpuNodes float64
	for i := range obs.Snapshot.Nodes {
		node := &obs.Snapshot.Nodes[i]
		if !roster.IsRouter(node) {
			load.CellCap = smallest(load.CellCap, node.Limits.MaxResidentCells)
			load.Threshold = smallest(load.Threshold, roster.MemoryLine(node.Limits))
		}
		state := node.State
		if state == nil {
			continue
		}
		load.Answered++
		load.Cells = total(load.Cells, poller.Known(state.Occupied))
		load.MemoryBytes = total(load.MemoryBytes, state.PressureBytes())
		if state.Shedding.Is(true) {
			load.Shedding++
		}
		if roster.IsQueueing(node) {
			load.Queueing++
		}
		if used, ok := state.CPUPercentX100.Get(); ok {
			cpu += float64(used) / 10 / float64(max(node.Limits.MilliCPUs.Or(1000), 1))
			cpuNodes++
		}
	}
	if cpuNodes > 0 {
		load.CPU = poller.Known(cpu / cpuNodes)
	}
	load.Ready = load.Answered
	if obs.Workload != nil {
		load.Ready = obs.Workload.Ready
	}
	return load
}
