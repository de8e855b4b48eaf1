// Package sim simulates a fleet of celld nodes, from celld's documented
// behaviour and with no knowledge of the policy.
//
// A [Fleet] runs in virtual time and is determined by its [Config]. It counts
// cells and does not follow single ones. [Fleet.Observe] gives what a poll
// would find, [Serve] gives the same over HTTP, [Fleet.Truth] gives what really
// happened, and a [Loop] puts the policy and an approver around it.
package sim

import (
	"cmp"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
)

// Bytes is an amount of memory.
type Bytes uint64

// Units of memory.
const (
	MiB Bytes = 1 << 20
	GiB Bytes = 1 << 30
)

// Config describes a fleet as it starts. A zero field takes its default.
type Config struct {
	// Name is the stem of the nodes' names, "node" by default: node-0, node-1 and so on.
	Name string
	Seed uint64
	// Start defaults to midnight UTC on Monday 5 January 2026.
	Start time.Time
	// Nodes start ready, with the demand of that moment spread over them.
	Nodes int
	// Kubernetes makes the fleet a StatefulSet, with pod statuses and a workload.
	Kubernetes bool
	// BootTime passes between asking for a node and its first answer. The default is 30s.
	BootTime time.Duration
	// DrainTime passes between a stop signal and the process's exit. The default is 30s.
	DrainTime time.Duration
	// Told is which of the nodes' settings the exporter knows: all of them, by default.
	Told Told
	// BriefLatches makes nodes with idle eviction shed as those without it always do: within
	// seconds, so that few polls see it. By default they hold each latch until the next step.
	BriefLatches bool
	// Imbalance is the most that the load balancer favours or slights any node, as a share.
	Imbalance float64
	// MissedPolls is the chance that a poll of a healthy node times out.
	MissedPolls float64
	// BriefWaits is the chance that a poll finds one cell waiting on a node with room.
	BriefWaits float64

	Celld Celld
	App   App
}

// Told is what the exporter was told of the nodes, whatever is true of them.
type Told int

// What the exporter can be told.
const (
	ToldEverything Told = iota
	ToldMemory
	ToldNothing
)

func (t Told) String() string { return [...]string{"everything", "only the memory", "nothing"}[t] }

// Celld is how a node is set up. Changing it takes a restart.
type Celld struct {
	// MaxResidentCells is CELLD_MAX_RESIDENT_CELLS; there is no cap by default.
	MaxResidentCells uint64
	// Memory is the cgroup's limit. The default is 8 GiB.
	Memory Bytes
	// MaxRSS is CELLD_MAX_RSS_MB: 80% of Memory when unknown, and no shedding when 0.
	MaxRSS poller.Optional[Bytes]
	// KeepIdle leaves CELLD_IDLE_EVICT_S unset, so that idle cells stay resident.
	KeepIdle bool
	// NoGate is CELLD_READY_FLEET_GATE_MS=0.
	NoGate bool
	// CPUs defaults to 2.
	CPUs uint64
	// FDLimit defaults to 524,288.
	FDLimit uint64
	// Ownership is the store backend, "s3" by default.
	Ownership string
}

// App is the application and its traffic.
type App struct {
	// Demand is the number of cells that want to be resident.
	Demand Curve
	// Noise moves Demand and Requests at each step by up to this share, either way.
	Noise float64
	// Turnover is how long a cell stays in use, 20m by default. Resident cells
	// never move, so this is also how slowly a new node takes up its share.
	Turnover time.Duration
	// Revisit is the time between the requests to a cell in use, 40s by default.
	// Each is a cold start if the cell is not resident.
	Revisit time.Duration
	// Dip is how long the cells of a node that drained or crashed stay dormant. The
	// default is 1m. Pinned cells have none, because their clients reconnect at once.
	Dip time.Duration

	// EmptyMemory is a node's baseline: what it uses with no cells. The default is 48 MiB.
	EmptyMemory Bytes
	// CellMemory is what each resident cell adds. The default is 3 MiB.
	CellMemory Bytes
	// MemoryNoise is the most that garbage adds to a node at any step.
	MemoryNoise Bytes
	// LeakPerHour is lost until the process restarts.
	LeakPerHour Bytes
	// PageCache is inactive, and counts only towards the hard limit.
	// ActiveCache is in the working set, and counts towards the threshold too.
	PageCache, ActiveCache Bytes

	// WebSocketsPerCell are held by each cell in use, and each is a descriptor too.
	// Below 1 it is the share of cells that hold one. A cell with a WebSocket is
	// pinned: celld can neither evict nor shed it.
	WebSocketsPerCell float64
	// Hibernating sockets pin no cell, though /state counts them like any other.
	Hibernating bool

	// Requests is the fleet's requests a second. The default is one for every ten cells of Demand.
	Requests Curve
	// BackendLatency is spent waiting on something else, which more nodes do not relieve.
	BackendLatency time.Duration
}

// Fault is what is wrong with one node. It outlasts restarts; the zero Fault mends it.
type Fault struct {
	// Dead refuses connections and Hung never answers. Both lose their cells to their peers.
	Dead, Hung bool
	// Firewalled serves its cells, but polls time out.
	Firewalled bool
	// CrashAfter is how long each process lasts before it fences itself.
	CrashAfter time.Duration
	// Backoff is how long a crashed process stays down. The default is 2m.
	Backoff time.Duration
	// LatchEvery and LatchFor give a recurring burst of memory that alone passes the threshold.
	LatchEvery, LatchFor time.Duration
	// ExtraTraffic makes a hot node: at 1, it gets twice what its peers get.
	ExtraTraffic float64
	// ExtraMemory is in use whatever the node holds.
	ExtraMemory Bytes
}

// Epoch returns the default of [Config.Start].
func Epoch() time.Time { return time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC) }

func (c Config) withDefaults() Config {
	c.Name = cmp.Or(c.Name, "node")
	if c.Start.IsZero() {
		c.Start = Epoch()
	}
	c.BootTime = cmp.Or(c.BootTime, 30*time.Second)
	c.DrainTime = cmp.Or(c.DrainTime, 30*time.Second)
	c.Celld, c.App = c.Celld.withDefaults(), c.App.withDefaults()
	return c
}

func (c Celld) withDefaults() Celld {
	c.Memory = cmp.Or(c.Memory, 8*GiB)
	c.CPUs = cmp.Or(c.CPUs, 2)
	c.FDLimit = cmp.Or(c.FDLimit, 524288)
	c.Ownership = cmp.Or(c.Ownership, "s3")
	return c
}

func (a App) withDefaults() App {
	if a.Demand == nil {
		a.Demand = Flat(0)
	}
	a.Turnover = cmp.Or(a.Turnover, 20*time.Minute)
	a.Revisit = cmp.Or(a.Revisit, 40*time.Second)
	a.Dip = cmp.Or(a.Dip, time.Minute)
	a.EmptyMemory = cmp.Or(a.EmptyMemory, 48*MiB)
	a.CellMemory = cmp.Or(a.CellMemory, 3*MiB)
	return a
}

// pinnedShare is the share of the cells in use that are pinned.
func (a *App) pinnedShare() float64 {
	if a.Hibernating {
		return 0
	}
	return min(a.WebSocketsPerCell, 1)
}

// Curve is a quantity that varies with time.
type Curve func(at time.Time) float64

// Flat returns a Curve that stays at value.
func Flat(value float64) Curve {
	return func(time.Time) float64 { return value }
}

// Ramp returns a Curve that moves evenly between two values, and is flat before and after.
func Ramp(from, to float64, start time.Time, length time.Duration) Curve {
	return func(at time.Time) float64 {
		return from + (to-from)*min(max(float64(at.Sub(start))/float64(length), 0), 1)
	}
}
