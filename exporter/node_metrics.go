package exporter

import "github.com/celld-exporter/celld-exporter/poller"

// nodeMetrics is the table of metrics about each node.
func nodeMetrics() []metric[poller.Node] {
	type (
		node  = poller.Node
		state = poller.State
	)
	return []metric[node]{
		single("celld_state_up", "1 if /state answered the last poll.",
			func(n *node) value { return flag(poller.Known(n.State != nil)) }).withFleetLabels(),
		labelled("celld_state_failure", "1 for the cause of the last poll's failure; absent if it succeeded.", []string{"cause"},
			func(n *node, series emitter) {
				if n.Failure != nil {
					series(1, string(n.Failure.Cause))
				}
			}),
		single("celld_state_poll_duration_seconds", "How long the last poll took.",
			func(n *node) value { return poller.Known(n.Duration.Seconds()) }),
		single("celld_state_last_success_timestamp_seconds", "When /state last answered.",
			func(n *node) value { return timestamp(n.LastSuccess) }),

		fromState("celld_resident_cells", "Residency slots in use: the figure that celld compares with its cap.",
			func(s *state) value { return poller.Known(float64(s.Occupied)) }),
		single("celld_resident_cell_utilization", "Resident cells over the cap; absent without a cap.",
			func(n *node) value {
				if n.State == nil {
					return value{}
				}
				return per(poller.Known(n.State.Occupied), float64(n.Limits.MaxResidentCells.Or(0)))
			}),
		single("celld_max_resident_cells", "The cell cap, CELLD_MAX_RESIDENT_CELLS.",
			func(n *node) value { return count(n.Limits.MaxResidentCells) }),
		fromState("celld_owned_cells", "Cells that the node owns, dormant ones included.",
			func(s *state) value { return count(s.OwnedCells) }),
		labelled("celld_phase_cells", "Cells in each phase of the cell table; celld omits empty phases.", []string{"phase"},
			func(n *node, series emitter) {
				if n.State != nil {
					for _, phase := range n.State.Phases {
						series(float64(phase.Cells), phase.Name)
					}
				}
			}),
		fromState("celld_restoring", "Cells that are activating or queued to activate.",
			func(s *state) value { return count(s.Restoring) }),
		fromState("celld_activating", "Cells that hold an activation permit; part of celld_restoring.",
			func(s *state) value { return count(s.Activating) }),
		fromState("celld_capacity_waiting", "Cells that wait for room, behind the cap or the pressure latch; part of celld_activating.",
			func(s *state) value { return count(s.CapacityWaiting) }).withFleetLabels(),
		fromState("celld_evicting", "Evictions in flight.",
			func(s *state) value { return count(s.Evicting) }),
		fromState("celld_quiescing", "Cells that have stopped admitting requests, for a drain or a deployment.",
			func(s *state) value { return count(s.Quiescing) }),
		fromState("celld_swapping", "Cells that are moving to a new application deployment.",
			func(s *state) value { return count(s.Swapping) }),
		fromState("celld_draining", "1 while the node is handing its cells over to stop.",
			func(s *state) value { return flag(s.Draining) }),
		fromState("celld_rebalance_paused", "1 while balancing is paused.",
			func(s *state) value { return flag(s.RebalancePaused) }),

		fromState("celld_shedding", "1 while the node is shedding under pressure.",
			func(s *state) value { return flag(s.Shedding) }).withFleetLabels(),
		labelled("celld_shedding_reason", "1 for celld's reason for shedding; absent otherwise.", []string{"reason"},
			func(n *node, series emitter) {
				if n.State != nil && n.State.Shedding.Is(true) {
					series(1, n.State.SheddingReason)
				}
			}),
		fromState("celld_headroom", "1 while memory is below both of the lines at which shedding clears.",
			func(s *state) value { return flag(s.Headroom) }),
		fromState("celld_pressure_bytes", "The memory figure that celld compares with its threshold.",
			func(s *state) value { return count(s.PressureBytes()) }),
		single("celld_pressure_threshold_bytes", "The threshold at which the node sheds: CELLD_MAX_RSS_MB, or 80% of memory.",
			func(n *node) value { return count(n.Limits.Threshold()) }),
		single("celld_limit_memory_bytes", "The node's memory.",
			func(n *node) value { return count(n.Limits.MemoryBytes) }),
		fromState("celld_rss_bytes", "The resident set of the process.",
			func(s *state) value { return count(s.RSSBytes) }),
		fromState("celld_in_use_bytes", "The resident set less the allocator's slack.",
			func(s *state) value { return count(s.InUseBytes) }),
		fromState("celld_cgroup_working_set_bytes", "The cgroup's memory less its inactive page cache.",
			func(s *state) value { return count(s.CgroupWorkingSetBytes) }),
		fromState("celld_cgroup_current_bytes", "The cgroup's memory, page cache included.",
			func(s *state) value { return count(s.CgroupCurrentBytes) }),

		fromState("celld_websockets", "Open WebSockets, hibernated ones included.",
			func(s *state) value { return count(s.WebSockets) }),
		fromState("celld_cpu_usage_cores", "CPU in use over about a second.",
			func(s *state) value { return per(s.CPUPercentX100, 10000) }),
		single("celld_limit_cpu_cores", "The CPUs that the node's use is a share of.",
			func(n *node) value { return per(n.Limits.MilliCPUs, 1000) }),
		fromState("celld_open_fds", "Open file descriptors.",
			func(s *state) value { return count(s.OpenFDs) }),
		fromState("celld_max_fds", "The limit on open file descriptors.",
			func(s *state) value { return count(s.FDLimit) }),

		fromState("celld_publishes_total", "Attempts to publish a cell to the runtime: activations and deployment swaps.",
			func(s *state) value { return count(s.Publishes) }),
		fromState("celld_stops_total", "Cells stopped, for any cause.",
			func(s *state) value { return count(s.Stops) }),
		fromState("celld_evictions_total", "Cells evicted, for any cause; celld calls this shed_cells.",
			func(s *state) value { return count(s.Evictions) }),
		fromState("celld_handed_off_total", "Cells given to peers.",
			func(s *state) value { return count(s.HandedOff) }),
		fromState("celld_handoff_failed_total", "Handoffs that failed.",
			func(s *state) value { return count(s.HandoffFailed) }),
		fromState("celld_rebalanced_total", "Cells that balancing gave to peers; part of celld_handed_off_total.",
			func(s *state) value { return count(s.Rebalanced) }),
		fromState("celld_rebalance_failed_total", "Balancing moves that no peer took.",
			func(s *state) value { return count(s.RebalanceFailed) }),
		fromState("celld_remote_route_refreshes_total", "Cached routes that expired; it rises in normal operation.",
			func(s *state) value { return count(s.RemoteRouteRefreshes) }),

		fromPod("celld_container_restarts", "Restarts of the celld container; Kubernetes only.",
			func(p *poller.Pod) value { return poller.Known(float64(p.Restarts)) }),
		fromPod("celld_self_fenced", "1 if celld last exited because it lost its lease; Kubernetes only.",
			func(p *poller.Pod) value { return flag(poller.Known(p.SelfFenced)) }),
	}
}

// fromState is a metric that only a node that answered has.
func fromState(name, help string, read func(*poller.State) value) metric[poller.Node] {
	return single(name, help, func(n *poller.Node) value {
		if n.State == nil {
			return value{}
		}
		return read(n.State)
	})
}

// fromPod is a metric that only a node on Kubernetes has.
func fromPod(name, help string, read func(*poller.Pod) value) metric[poller.Node] {
	return single(name, help, func(n *poller.Node) value {
		if n.Pod == nil {
			return value{}
		}
		return read(n.Pod)
	})
}
