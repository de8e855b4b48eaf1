package sim

import (
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Observe returns what polling the fleet now would find. Its addresses lead
// nowhere, and it leaves out each poll's duration and a silent node's last success.
func (f *Fleet) Observe() recommend.Observation {
	f.mu.Lock()
	defer f.mu.Unlock()
	nodes := make([]poller.Node, 0, len(f.nodes))
	for _, n := range f.nodes {
		polled := poller.Node{Target: f.target(n), Failure: n.failure()}
		if polled.Failure == nil {
			polled.State, polled.LastSuccess = n.state(&f.config.App), f.now
		}
		nodes = append(nodes, polled)
	}
	return recommend.Observation{
		Snapshot: poller.Snapshot{Time: f.now, Nodes: nodes},
		Workload: f.workload(),
		Latency:  f.latency(),
	}
}

func (f *Fleet) target(n *node) poller.Target {
	target := poller.Target{Name: n.name, Address: n.name + ".invalid:8081"}
	switch f.config.Told {
	case ToldEverything:
		target.Limits = n.celld.limits()
	case ToldMemory:
		target.Limits.MemoryBytes = poller.Known(uint64(n.celld.Memory))
	}
	if f.config.Kubernetes {
		target.Pod = &poller.Pod{
			Ready:       n.ready,
			Terminating: n.stage == draining,
			Restarts:    n.restarts,
			SelfFenced:  n.selfFenced,
			GracePeriod: poller.Known(time.Minute),
		}
	}
	return target
}

func (c *Celld) limits() poller.Limits {
	limits := poller.Limits{
		MemoryBytes:   poller.Known(uint64(c.Memory)),
		MilliCPUs:     poller.Known(1000 * c.CPUs),
		IdleEviction:  poller.Known(!c.KeepIdle),
		ReadinessGate: poller.Known(!c.NoGate),
	}
	if c.MaxResidentCells > 0 {
		limits.MaxResidentCells = poller.Known(c.MaxResidentCells)
	}
	if maxRSS, ok := c.MaxRSS.Get(); ok {
		limits.MaxRSSBytes = poller.Known(uint64(maxRSS))
	}
	return limits
}

func (f *Fleet) workload() *recommend.Workload {
	if !f.config.Kubernetes {
		return nil
	}
	workload := &recommend.Workload{Desired: f.size(), Ready: f.readyNodes(), Rollout: f.rollout, Phase: f.phase}
	if slices.ContainsFunc(f.nodes, func(n *node) bool { return n.outdated || n.replacing }) {
		workload.Rollout = "pods are being replaced"
	}
	if next := f.nextRemoved(); next != nil {
		workload.NextRemoved = next.name
	}
	return workload
}

// failure is nil for a node that answers.
func (n *node) failure() *poller.Failure {
	switch {
	case n.fault.Hung || n.fault.Firewalled || n.missed:
		return &poller.Failure{Cause: poller.CauseTimeout, Detail: "no whole answer before the poll timeout"}
	case n.fault.Dead || n.stage == booting:
		return &poller.Failure{Cause: poller.CauseRefused, Detail: "connection refused"}
	}
	return nil
}

// sockets include those of clients that wait for room.
func (n *node) sockets(app *App) float64 {
	if app.Hibernating {
		return n.active * app.WebSocketsPerCell
	}
	return (n.pinned + n.reconnecting) * max(app.WebSocketsPerCell, 1)
}

func (n *node) state(app *App) *poller.State {
	known := func(amount float64) poller.Optional[uint64] { return poller.Known(count(amount)) }
	occupied := count(n.occupied())
	// Waiters hold activation permits, so that the gauge saturates and the rest queue for a permit.
	permits := min(max(8*n.celld.CPUs, 16), 128)
	restoring := n.starting + n.waiting
	activating := min(restoring, permits)
	capacityWaiting := min(n.waiting, permits)
	sockets := n.sockets(app)
	var releasing uint64
	if n.stage == draining {
		releasing = n.evicting
	}

	return &poller.State{
		Occupied:        occupied,
		Ownership:       n.celld.Ownership,
		Shedding:        poller.Known(n.shownShedding() != ""),
		SheddingReason:  n.shownShedding(),
		Headroom:        poller.Known(n.headroom && !n.caught),
		Draining:        poller.Known(n.stage == draining),
		RebalancePaused: poller.Known(false),

		Restoring:         poller.Known(restoring),
		Activating:        poller.Known(activating),
		ActivationWaiting: poller.Known(restoring - activating),
		CapacityWaiting:   poller.Known(capacityWaiting),
		Evicting:          poller.Known(n.evicting),
		Quiescing:         poller.Known(n.swapping + releasing),
		Releasing:         poller.Known(releasing),
		Adopting:          poller.Known(releasing),
		Swapping:          poller.Known(n.swapping),
		OwnedCells:        poller.Known(occupied + count(n.dormant)),
		Phases: slices.DeleteFunc([]poller.Phase{
			{Name: "dormant", Cells: count(n.dormant)},
			{Name: "resident", Cells: occupied},
			{Name: "waiting_activation", Cells: restoring - activating},
			{Name: "waiting_capacity", Cells: capacityWaiting},
		}, func(p poller.Phase) bool { return p.Cells == 0 }),
		WebSockets: known(sockets),

		RSSBytes:              known(n.rss),
		InUseBytes:            known(n.inUse),
		CgroupWorkingSetBytes: known(n.workingSet),
		CgroupCurrentBytes:    known(n.current),
		CPUPercentX100:        known(10000 * min(0.01+n.busyCPUs, float64(n.celld.CPUs))),
		OpenFDs:               known(min(40+sockets, float64(n.celld.FDLimit))),
		FDLimit:               poller.Known(n.celld.FDLimit),

		Publishes:            known(n.publishes),
		Stops:                known(n.stops),
		HandedOff:            known(n.handedOff),
		HandoffFailed:        known(0),
		Rebalanced:           known(n.rebalanced),
		RebalanceFailed:      known(0),
		RemoteRouteRefreshes: known(n.publishes / 4),
		Evictions:            known(n.evictions),
	}
}
