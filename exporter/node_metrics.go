package exporter

import (
	"cmp"

	"github.com/celld-exporter/celld-exporter/poller"
)

// nodeMetrics is the table of metrics about each node. Those that alerts are made from go
// to forAlerts, which adds [Fleet.Labels]. The others go without, which keeps a large scrape small.
func nodeMetrics(t, forAlerts table, n *poller.Node) {
	s, pod := cmp.Or(n.State, &poller.State{}), cmp.Or(n.Pod, &poller.Pod{})
	occupied := onlyIf(n.State != nil, s.Occupied)

	forAlerts.single("celld_state_up", "1 if /state answered the last poll.", flag(poller.Known(n.State != nil)))
	t.info("celld_state_failure", "1 for the cause of the last poll's failure; absent if it succeeded.", "cause", string(cmp.Or(n.Failure, &poller.Failure{}).Cause))
	t.single("celld_state_poll_duration_seconds", "How long the last poll took.", poller.Known(n.Duration.Seconds()))
	t.single("celld_state_last_success_timestamp_seconds", "When /state last answered.", timestamp(n.LastSuccess))

	t.single("celld_resident_cells", "Residency slots in use: the figure that celld compares with its cap.", count(occupied))
	t.single("celld_resident_cell_utilization", "Resident cells over the cap; absent without a cap.", per(occupied, float64(n.Limits.MaxResidentCells.Or(0))))
	t.single("celld_max_resident_cells", "The cell cap, CELLD_MAX_RESIDENT_CELLS.", count(n.Limits.MaxResidentCells))
	t.single("celld_owned_cells", "Cells that the node owns, dormant ones included.", count(s.OwnedCells))
	phases := t.labelled("celld_phase_cells", "Cells in each phase of the cell table; celld omits empty phases.", "phase")
	for _, phase := range s.Phases {
		phases.add(known(phase.Cells), phase.Name)
	}
	t.single("celld_restoring", "Cells that are activating or queued to activate.", count(s.Restoring))
	t.single("celld_activating", "Cells that hold an activation permit; part of celld_restoring.", count(s.Activating))
	forAlerts.single("celld_capacity_waiting", "Cells that wait for room, behind the cap or the pressure latch; part of celld_activating.", count(s.CapacityWaiting))
	t.single("celld_evicting", "Evictions in flight.", count(s.Evicting))
	t.single("celld_quiescing", "Cells that have stopped admitting requests, for a drain or a deployment.", count(s.Quiescing))
	t.single("celld_swapping", "Cells that are moving to a new application deployment.", count(s.Swapping))
	t.single("celld_draining", "1 while the node is handing its cells over to stop.", flag(s.Draining))
	t.single("celld_rebalance_paused", "1 while balancing is paused.", flag(s.RebalancePaused))

	forAlerts.single("celld_shedding", "1 while the node is shedding under pressure.", flag(s.Shedding))
	t.labelled("celld_shedding_reason", "1 for celld's reason for shedding; absent otherwise.", "reason").add(present(s.Shedding.Is(true)), s.SheddingReason)
	t.single("celld_headroom", "1 while memory is below both of the lines at which shedding clears.", flag(s.Headroom))
	t.single("celld_pressure_bytes", "The memory figure that celld compares with its threshold.", count(s.PressureBytes()))
	t.single("celld_pressure_threshold_bytes", "The threshold at which the node sheds: CELLD_MAX_RSS_MB, or 80% of memory.", count(n.Limits.Threshold()))
	t.single("celld_limit_memory_bytes", "The node's memory.", count(n.Limits.MemoryBytes))
	t.single("celld_rss_bytes", "The resident set of the process.", count(s.RSSBytes))
	t.single("celld_in_use_bytes", "The resident set less the allocator's slack.", count(s.InUseBytes))
	t.single("celld_cgroup_working_set_bytes", "The cgroup's memory less its inactive page cache.", count(s.CgroupWorkingSetBytes))
	t.single("celld_cgroup_current_bytes", "The cgroup's memory, page cache included.", count(s.CgroupCurrentBytes))

	t.single("celld_websockets", "Open WebSockets, hibernated ones included.", count(s.WebSockets))
	t.single("celld_cpu_usage_cores", "CPU in use over about a second.", per(s.CPUPercentX100, 10000))
	t.single("celld_limit_cpu_cores", "The CPUs that the node's use is a share of.", per(n.Limits.MilliCPUs, 1000))
	t.single("celld_open_fds", "Open file descriptors.", count(s.OpenFDs))
	t.single("celld_max_fds", "The limit on open file descriptors.", count(s.FDLimit))

	t.single("celld_publishes_total", "Attempts to publish a cell to the runtime: activations and deployment swaps.", count(s.Publishes))
	t.single("celld_stops_total", "Cells stopped, for any cause.", count(s.Stops))
	t.single("celld_evictions_total", "Cells evicted, for any cause; celld calls this shed_cells.", count(s.Evictions))
	t.single("celld_handed_off_total", "Cells given to peers.", count(s.HandedOff))
	t.single("celld_handoff_failed_total", "Handoffs that failed.", count(s.HandoffFailed))
	t.single("celld_rebalanced_total", "Cells that balancing gave to peers; part of celld_handed_off_total.", count(s.Rebalanced))
	t.single("celld_rebalance_failed_total", "Balancing moves that no peer took.", count(s.RebalanceFailed))
	t.single("celld_remote_route_refreshes_total", "Cached routes that expired; it rises in normal operation.", count(s.RemoteRouteRefreshes))

	t.single("celld_container_restarts", "Restarts of the celld container; Kubernetes only.", count(onlyIf(n.Pod != nil, pod.Restarts)))
	t.single("celld_self_fenced", "1 if celld last exited because it lost its lease; Kubernetes only.", flag(onlyIf(n.Pod != nil, pod.SelfFenced)))
}
