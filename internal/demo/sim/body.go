package sim

import (
	"fmt"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
)

type number = poller.Optional[uint64]

// body is /state as celld v0.6.0 writes it, with its keys in alphabetical
// order. The allocator and isolate statistics are not simulated.
type body struct {
	Activating           number            `json:"activating"`
	ActivationWaiting    number            `json:"activation_waiting"`
	Adopting             number            `json:"adopting"`
	Allocator            *struct{}         `json:"allocator"`
	CapacityWaiting      number            `json:"capacity_waiting"`
	CgroupCurrent        number            `json:"cgroup_current_bytes"`
	CgroupWorkingSet     number            `json:"cgroup_working_set_bytes"`
	Deployment           deployment        `json:"deployment"`
	Evicting             number            `json:"evicting"`
	HandedOff            number            `json:"handed_off"`
	HandoffFailed        number            `json:"handoff_failed"`
	InUse                number            `json:"in_use_bytes"`
	LibcMalloc           *struct{}         `json:"libc_malloc"`
	NodeLoad             nodeLoad          `json:"node_load"`
	Occupied             uint64            `json:"occupied"`
	OwnedCells           number            `json:"owned_cells"`
	Ownership            string            `json:"ownership"`
	Phases               map[string]uint64 `json:"phases"`
	Published            []string          `json:"published"`
	Publishes            number            `json:"publishes"`
	Quiescing            number            `json:"quiescing"`
	RebalanceFailed      number            `json:"rebalance_failed"`
	Rebalanced           number            `json:"rebalanced"`
	Releasing            number            `json:"releasing"`
	RemoteRouteRefreshes number            `json:"remote_route_refreshes"`
	Residents            []string          `json:"residents"`
	Restoring            number            `json:"restoring"`
	RSS                  number            `json:"rss_bytes"`
	Shedding             *string           `json:"shedding"`
	Stops                number            `json:"stops"`
}

type deployment struct {
	Cells      map[string]int `json:"cells"`
	Draining   [0]struct{}    `json:"draining"`
	Generation int            `json:"generation"`
	Prefix     string         `json:"prefix"`
	Swapping   number         `json:"swapping"`
	Version    string         `json:"version"`
}

type nodeLoad struct {
	BucketFormat     int                   `json:"bucket_format"`
	CgroupCurrent    number                `json:"cgroup_current_bytes"`
	CgroupWorkingSet number                `json:"cgroup_working_set_bytes"`
	CPUPercentX100   number                `json:"cpu_percent_x100"`
	Draining         poller.Optional[bool] `json:"draining"`
	FDLimit          number                `json:"fd_limit"`
	HostWebSockets   number                `json:"host_websockets"`
	InUse            number                `json:"in_use_bytes"`
	MemoryHeadroom   poller.Optional[bool] `json:"memory_headroom"`
	OpenFDs          number                `json:"open_fds"`
	OwnedCells       number                `json:"owned_cells"`
	PlacementWeight  int                   `json:"placement_weight"`
	Pressured        poller.Optional[bool] `json:"pressured"`
	RebalancePaused  poller.Optional[bool] `json:"rebalance_paused"`
	ResidentCells    uint64                `json:"resident_cells"`
	Restoring        number                `json:"restoring"`
	RSS              number                `json:"rss_bytes"`
	SampledMS        int64                 `json:"sampled_ms"`
	ShedCells        number                `json:"shed_cells"`
}

func newBody(node poller.Node, now time.Time) body {
	s := node.State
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

	return body{
		Activating:        s.Activating,
		ActivationWaiting: s.ActivationWaiting,
		Adopting:          s.Adopting,
		CapacityWaiting:   s.CapacityWaiting,
		CgroupCurrent:     s.CgroupCurrentBytes,
		CgroupWorkingSet:  s.CgroupWorkingSetBytes,
		Deployment: deployment{
			Cells: generations, Generation: 1, Prefix: "deploy/app/simulated", Swapping: s.Swapping, Version: "simulated",
		},
		Evicting:      s.Evicting,
		HandedOff:     s.HandedOff,
		HandoffFailed: s.HandoffFailed,
		InUse:         s.InUseBytes,
		NodeLoad: nodeLoad{
			BucketFormat:     2,
			CgroupCurrent:    s.CgroupCurrentBytes,
			CgroupWorkingSet: s.CgroupWorkingSetBytes,
			CPUPercentX100:   s.CPUPercentX100,
			Draining:         s.Draining,
			FDLimit:          s.FDLimit,
			HostWebSockets:   s.WebSockets,
			InUse:            s.InUseBytes,
			MemoryHeadroom:   s.Headroom,
			OpenFDs:          s.OpenFDs,
			OwnedCells:       s.OwnedCells,
			PlacementWeight:  1,
			Pressured:        s.Shedding,
			RebalancePaused:  s.RebalancePaused,
			ResidentCells:    s.Occupied,
			Restoring:        s.Restoring,
			RSS:              s.RSSBytes,
			SampledMS:        now.UnixMilli(),
			ShedCells:        s.Evictions,
		},
		Occupied:             s.Occupied,
		OwnedCells:           s.OwnedCells,
		Ownership:            s.Ownership,
		Phases:               phases,
		Published:            scopes,
		Publishes:            s.Publishes,
		Quiescing:            s.Quiescing,
		RebalanceFailed:      s.RebalanceFailed,
		Rebalanced:           s.Rebalanced,
		Releasing:            s.Releasing,
		RemoteRouteRefreshes: s.RemoteRouteRefreshes,
		Residents:            scopes,
		Restoring:            s.Restoring,
		RSS:                  s.RSSBytes,
		Shedding:             shedding,
		Stops:                s.Stops,
	}
}
