package poller

// State is the part of a /state body that says how loaded a node is. It holds
// no cell name. A field is unknown when the node's celld release lacks it, or
// sent it with an unexpected type.
type State struct {
	// Occupied counts the residency slots in use: the figure that celld compares with its cap.
	Occupied uint64 `json:"occupied"`
	// Ownership is the store backend, such as "s3" or "memory"; empty when unknown.
	Ownership string `json:"ownership"`
	// Shedding is whether the pressure latch is held, and SheddingReason is celld's word for why.
	Shedding       Optional[bool] `json:"shedding"`
	SheddingReason string         `json:"sheddingReason"`
	// Headroom is whether memory is below both of the lines at which a latch clears.
	Headroom Optional[bool] `json:"headroom"`
	// Draining is whether the node has been told to stop and is handing its cells over.
	Draining        Optional[bool] `json:"draining"`
	RebalancePaused Optional[bool] `json:"rebalancePaused"`

	// CapacityWaiting is part of Activating, which is part of Restoring. Never add them.
	Restoring         Optional[uint64] `json:"restoring"`
	Activating        Optional[uint64] `json:"activating"`
	ActivationWaiting Optional[uint64] `json:"activationWaiting"`
	CapacityWaiting   Optional[uint64] `json:"capacityWaiting"`
	Evicting          Optional[uint64] `json:"evicting"`
	Quiescing         Optional[uint64] `json:"quiescing"`
	Releasing         Optional[uint64] `json:"releasing"`
	Adopting          Optional[uint64] `json:"adopting"`
	// Swapping counts the cells that are moving to a new application deployment.
	Swapping Optional[uint64] `json:"swapping"`
	// OwnedCells includes dormant cells. It is unknown until a restarted node has confirmed its records.
	OwnedCells Optional[uint64] `json:"ownedCells"`
	// Phases is the census of the cell table. celld omits the phases that have no cell.
	Phases     []Phase          `json:"phases"`
	WebSockets Optional[uint64] `json:"websockets"`

	RSSBytes              Optional[uint64] `json:"rssBytes"`
	InUseBytes            Optional[uint64] `json:"inUseBytes"`
	CgroupWorkingSetBytes Optional[uint64] `json:"cgroupWorkingSetBytes"`
	CgroupCurrentBytes    Optional[uint64] `json:"cgroupCurrentBytes"`
	// CPUPercentX100 is CPU use over about a second; 10000 is one core.
	CPUPercentX100 Optional[uint64] `json:"cpuPercentX100"`
	OpenFDs        Optional[uint64] `json:"openFDs"`
	FDLimit        Optional[uint64] `json:"fdLimit"`

	// These counters start again from 0 when celld restarts.
	Publishes            Optional[uint64] `json:"publishes"`
	Stops                Optional[uint64] `json:"stops"`
	HandedOff            Optional[uint64] `json:"handedOff"`
	HandoffFailed        Optional[uint64] `json:"handoffFailed"`
	Rebalanced           Optional[uint64] `json:"rebalanced"`
	RebalanceFailed      Optional[uint64] `json:"rebalanceFailed"`
	RemoteRouteRefreshes Optional[uint64] `json:"remoteRouteRefreshes"`
	// Evictions is celld's shed_cells, which despite its name counts evictions of every cause.
	Evictions Optional[uint64] `json:"evictions"`
}

// Phase is the number of cells in one phase of celld's cell table.
type Phase struct {
	Name  string `json:"name"`
	Cells uint64 `json:"cells"`
}

// PressureBytes returns the figure that celld compares with its threshold: the
// larger of the memory in use and the cgroup's working set less allocator
// slack. celld also adds container reservations, which /state does not report.
func (s *State) PressureBytes() Optional[uint64] {
	inUse, ok := s.InUseBytes.Get()
	if !ok {
		return Optional[uint64]{}
	}
	slack := max(s.RSSBytes.Or(0), inUse) - inUse
	workingSet := max(s.CgroupWorkingSetBytes.Or(0), slack) - slack
	return Known(max(inUse, workingSet))
}

// HardBytes returns the figure that celld compares with 95% of memory. In a
// cgroup it includes the page cache.
func (s *State) HardBytes() Optional[uint64] {
	return s.CgroupCurrentBytes.Else(s.RSSBytes)
}
