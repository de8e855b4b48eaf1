package sim

import (
	"fmt"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
)

// object is a JSON object.
type object map[string]any

// newBody is /state as celld v0.6.0 writes it. The allocator and isolate statistics are not simulated.
func newBody(s *poller.State, now time.Time) object {
	scopes, generations := make([]string, s.Occupied), make(map[string]int, s.Occupied)
	for i := range scopes {
		scopes[i] = fmt.Sprintf("Simulated:%064x", i)
		generations[scopes[i]] = 1
	}
	phases := make(map[string]uint64, len(s.Phases))
	for _, phase := range s.Phases {
		phases[phase.Name] = phase.Cells
	}
	var shedding *string
	if s.Shedding.Is(true) {
		shedding = &s.SheddingReason
	}

	return object{
		"occupied": s.Occupied, "owned_cells": s.OwnedCells, "ownership": s.Ownership, "shedding": shedding,
		"residents": scopes, "published": scopes, "phases": phases,
		"activating": s.Activating, "activation_waiting": s.ActivationWaiting, "capacity_waiting": s.CapacityWaiting,
		"restoring": s.Restoring, "evicting": s.Evicting, "quiescing": s.Quiescing, "releasing": s.Releasing, "adopting": s.Adopting,
		"publishes": s.Publishes, "stops": s.Stops, "handed_off": s.HandedOff, "handoff_failed": s.HandoffFailed,
		"rebalanced": s.Rebalanced, "rebalance_failed": s.RebalanceFailed, "remote_route_refreshes": s.RemoteRouteRefreshes,
		"rss_bytes": s.RSSBytes, "in_use_bytes": s.InUseBytes, "allocator": nil, "libc_malloc": nil,
		"cgroup_current_bytes": s.CgroupCurrentBytes, "cgroup_working_set_bytes": s.CgroupWorkingSetBytes,
		"deployment": object{
			"cells": generations, "generation": 1, "swapping": s.Swapping, "draining": []string{},
			"prefix": "deploy/app/simulated", "version": "simulated",
		},
		"node_load": object{
			"sampled_ms": now.UnixMilli(), "bucket_format": 2, "placement_weight": 1,
			"resident_cells": s.Occupied, "owned_cells": s.OwnedCells, "restoring": s.Restoring, "shed_cells": s.Evictions,
			"pressured": s.Shedding, "memory_headroom": s.Headroom, "draining": s.Draining, "rebalance_paused": s.RebalancePaused,
			"rss_bytes": s.RSSBytes, "in_use_bytes": s.InUseBytes,
			"cgroup_current_bytes": s.CgroupCurrentBytes, "cgroup_working_set_bytes": s.CgroupWorkingSetBytes,
			"cpu_percent_x100": s.CPUPercentX100, "open_fds": s.OpenFDs, "fd_limit": s.FDLimit, "host_websockets": s.WebSockets,
		},
	}
}
