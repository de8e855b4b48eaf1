package recommend

import (
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// Assessment is what one poll showed of a fleet. Advice is decided from it and
// history stores it, so that nothing derives load or doubt a second time.
type Assessment struct {
	// Size is the number of nodes. While the list of nodes is partial, it is the last size known, or unknown.
	Size poller.Optional[int]
	// Movable includes the last load of each silent node.
	Movable  Movable
	Carried  Carried
	Capacity Capacity
	// IdleEviction is true when it was declared or proved. It is false when it was
	// declared off, or when nodes were seen to keep every cell that they start.
	IdleEviction poller.Optional[bool]
	// KeptIdleCellsAt is the last poll at which IdleEviction was false. Load until then says nothing of demand.
	KeptIdleCellsAt time.Time
	Harm            Harm
	// Doubts are what this poll showed against a removal.
	Doubts []Doubt
}

// Carried is what the nodes hold, for showing to people. A silent node's last load stands in for it.
type Carried struct {
	Cells, MemoryBytes poller.Optional[uint64]
}

// Harm is the ways in which a fleet's users were being failed at one poll.
type Harm struct {
	// Shedding and Queueing count the nodes that refuse new cells, and that keep cells waiting for room.
	Shedding, Queueing int
	// Slow is true when latency is above its target.
	Slow bool
}

// Doubt is a stable code for something that forbids a removal. It is one of
// the constants below, or the [Code] of a finding.
type Doubt string

// The doubts that are not findings.
const (
	DoubtNoData         Doubt = "no_data"         // No node answered.
	DoubtIncompleteData Doubt = "incomplete_data" // A node, the list of nodes, a signal or a limit is out of sight.
	DoubtLimitsUnknown  Doubt = "limits_unknown"  // There is no cell cap or memory threshold to size by.
	DoubtNoHeadroom     Doubt = "no_headroom"     // A node is too full to be handed cells.
	DoubtChurn          Doubt = "churn"           // Cells come and go so fast that their count understates the load.
	DoubtShedding       Doubt = "shedding"        // A node refuses new cells.
	DoubtQueueing       Doubt = "queueing"        // Cells wait for room.
	DoubtRollout        Doubt = "rollout"         // Nodes are draining or being replaced.
	DoubtNotReady       Doubt = "not_ready"       // The fleet's owner says that it is not ready.
	DoubtRestart        Doubt = "restart"         // A node restarted, and its cells may not be back yet.
	DoubtMembersChanged Doubt = "members_changed" // A node joined or left.
	DoubtDrainUnsafe    Doubt = "drain_unsafe"    // No peer could take the pinned cells of the node that would go.
	DoubtWouldNotFit    Doubt = "would_not_fit"   // Cells and memory would fit on fewer nodes, but CPU, latency or descriptors would not.
	DoubtHiddenLoad     Doubt = "hidden_load"     // The load from before a recent restart or removal would not fit on fewer nodes.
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
