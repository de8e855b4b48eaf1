package poller

import "time"

// Target is a node to poll, with what is known of it before the poll.
type Target struct {
	// Name identifies the node within its fleet: a pod's name, or HOST:PORT.
	Name string
	// Address is the HOST:PORT of celld's internal listener.
	Address string
	// BearerTokenFile, if set, is read at each poll and sent as a bearer token.
	BearerTokenFile string
	Limits          Limits
	// Pod is nil outside Kubernetes.
	Pod *Pod
}

// Limits are the settings of a node that /state does not report.
type Limits struct {
	// MaxResidentCells is CELLD_MAX_RESIDENT_CELLS. A known 0 is a router, which hosts no cells.
	MaxResidentCells Optional[uint64] `json:"maxResidentCells"`
	// MemoryBytes is the cgroup's memory limit, or else the host's memory.
	MemoryBytes Optional[uint64] `json:"memoryBytes"`
	// MaxRSSBytes is CELLD_MAX_RSS_MB where that is set. A known 0 turns shedding off.
	MaxRSSBytes Optional[uint64] `json:"maxRSSBytes"`
	// MilliCPUs is what CPU use is a share of; 1000 is one core.
	MilliCPUs Optional[uint64] `json:"milliCPUs"`
	// IdleEviction is whether CELLD_IDLE_EVICT_S is set.
	IdleEviction Optional[bool] `json:"idleEviction"`
	// ReadinessGate is whether a new process stays unready while any peer lacks
	// memory headroom. It is false under CELLD_READY_FLEET_GATE_MS=0.
	ReadinessGate Optional[bool] `json:"readinessGate"`
}

// Threshold returns the memory figure at which the node starts to shed:
// MaxRSSBytes, or celld's default of 80% of memory, and never more than celld's
// hard line of 95% of memory. It is unknown when neither is known, and when shedding is off.
func (l Limits) Threshold() Optional[uint64] {
	threshold := l.MaxRSSBytes
	if memory := l.MemoryBytes.Or(0); memory > 0 {
		usual, hard := memory/5*4+memory%5*4/5, memory/20*19+memory%20*19/20
		threshold = Known(min(threshold.Or(usual), hard))
	}
	if threshold.Is(0) {
		return Optional[uint64]{}
	}
	return threshold
}

// Pod is what Kubernetes says of a node.
type Pod struct {
	Ready bool
	// Terminating is true once the pod has been told to stop.
	Terminating bool
	// Restarts counts the restarts of the celld container.
	Restarts uint64
	// SelfFenced is true when the container last exited with code 3, as celld
	// does on losing its lease.
	SelfFenced bool
	// GracePeriod is the pod's terminationGracePeriodSeconds.
	GracePeriod Optional[time.Duration]
	// DrainTime is CELLD_SHUTDOWN_TOTAL_MS where the pod sets it.
	DrainTime Optional[time.Duration]
}
