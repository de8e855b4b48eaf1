package recommend

import (
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
)

// Observation is all that is known of a fleet at one poll.
type Observation struct {
	Snapshot poller.Snapshot
	// Workload is nil outside Kubernetes, where the nodes listed are the fleet.
	Workload *Workload
	// Stale, when not empty, says why the list of nodes may be partial or out of date. It forbids
	// advice down. Outside Kubernetes, the size is then the last one known, or unknown.
	Stale string
	// Latency matters only with a latency target.
	Latency Latency
	// Plan matters only under the [Planned] strategy, which without one acts as [Reactive].
	Plan *Plan
	// Peak matters only under the [Standing] strategy, which without one acts as [Reactive].
	Peak Peak
	// Calendar matters under any strategy.
	Calendar Calendar
}

// Size returns the fleet's present size: the workload's desired count, or else the nodes listed.
func (obs *Observation) Size() int {
	if obs.Workload != nil {
		return obs.Workload.Desired
	}
	return len(obs.Snapshot.Nodes)
}

// Workload is what an orchestrator says of a fleet.
type Workload struct {
	// Desired is the number of nodes asked for, and Ready the number in service.
	Desired, Ready int
	// Rollout, when not empty, describes the rollout in progress.
	Rollout string
	// Phase is the owner's phase; empty if it reports none.
	Phase Phase
	// Obstacle is what would keep one more node from starting, if anything.
	Obstacle *Blocked
	// NextRemoved names the node that a removal would take; empty if that cannot be known.
	NextRemoved string
	// HiddenLimit, when not empty, says why the fleet or its nodes may have a limit that cannot be read. It forbids advice down.
	HiddenLimit string
	// MaxAccepted is the largest size that the fleet's operators accept, which nobody can raise. It is 0 for none.
	MaxAccepted int
	// BucketDurability is whether every write waits for the bucket at any size, as under CELLD_DURABILITY=bucket.
	BucketDurability poller.Optional[bool]
	Autoscaler       Autoscaler
}

// Phase is the state that a fleet's operator reports.
type Phase string

// The phases that the policy tells apart. Any other holds advice, as not ready.
const (
	PhaseReady      Phase = "Ready"
	PhasePending    Phase = "Pending"
	PhaseDegraded   Phase = "Degraded"
	PhaseRollingOut Phase = "RollingOut"
	PhaseRecreating Phase = "Recreating"
)

// Latency is a reading of a fleet's p95 request latency. The zero value is unreadable.
type Latency struct {
	P95 poller.Optional[time.Duration]
	// Idle is true when the fleet served no requests, so that there is no p95.
	Idle bool
	// Problem says why there is neither a P95 nor Idle. Beside a P95, it says why that is
	// from part of the data: such a reading can ask for a node, and forbids advice down.
	Problem string
}

// Peak is the highest load of the last week. The zero Peak is none, as on a fleet's first day.
type Peak struct {
	// Size is the fewest nodes that a removal may leave for it, and At is when it was, in the fleet's time zone.
	Size int
	At   time.Time
	// Unreadable is true when the week's history cannot be read. It forbids advice down.
	Unreadable bool
}

// Plan is what a forecast asks of a fleet.
type Plan struct {
	// Size is the number of nodes to ask for now. It is 0 when the forecast cannot be trusted.
	Size int
	// Detail says what is expected and when, or why there is no Size.
	Detail string
	// Expected is the demand that was forecast for now, and Ceiling is that with
	// its margin. Both are in the unit of [Load.Demand].
	Expected, Ceiling poller.Optional[float64]
}

// Calendar is what a fleet's calendar calls for at one poll. The zero Calendar calls for nothing.
type Calendar struct {
	// Due is the floor that a person should be asked for.
	Due Bound
	// Kept is the floor that no advice goes below. It is above Due while a step of a schedule is about to happen by itself.
	Kept Bound
	// Ceiling is the size above which growth has been declined.
	Ceiling Bound
	// Scheduled is true when the calendar has a schedule. Without one, the [Scheduled] strategy acts as [Reactive].
	Scheduled bool
	// Automatic is true when a Kubernetes autoscaler carries the schedule out.
	Automatic bool
}

// Bound is a floor or a ceiling on a fleet's size. The zero Bound is none.
type Bound struct {
	Size int
	// Detail says, in whole sentences, what sets it.
	Detail string
}
