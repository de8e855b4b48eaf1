package recommend

import (
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
)

// Recommendation is the advice for one fleet at one poll.
type Recommendation struct {
	// ID is opaque, and lasts as long as the advice points one way, which it has done from Since.
	ID        string    `json:"id"`
	Since     time.Time `json:"since"`
	Namespace string    `json:"namespace"`
	Fleet     string    `json:"fleet"`
	Action    Action    `json:"action"`
	Reason    Reason    `json:"reason"`
	// Urgent is true when the need comes from shedding or queueing, even on a hold.
	Urgent  bool `json:"urgent"`
	Current int  `json:"current"`
	// Recommended equals Current on a hold, and is unknown when no node answers or the size is unknown.
	Recommended poller.Optional[int] `json:"recommended"`
	// Required is the largest need of any signal, before windows, holds and bounds.
	Required poller.Optional[int] `json:"required"`
	// Headline is the action, in at most 80 characters. It has no fleet name, and no live figure but sizes.
	Headline string `json:"headline"`
	// Doubts are the codes of what forbids a removal now.
	Doubts []Doubt `json:"doubts"`
	// Summary says why, in whole sentences.
	Summary  string    `json:"summary"`
	Signals  []Signal  `json:"signals"`
	Blocked  *Blocked  `json:"blocked"`
	Removes  *Removal  `json:"removes"`
	Findings []Finding `json:"findings"`

	// Muted are the findings that Settings.MutedFindings leaves out. They are not to be shown, but are as real as any.
	Muted []Finding `json:"-"`
	// Assessment is what the advice was decided from.
	Assessment Assessment `json:"-"`
	// Learned is what /state has proved of the settings that nobody declared.
	Learned Learned `json:"-"`
	// SafeSize is the smallest size that is proved safe to go to now: one below
	// Current when a removal is proved, and otherwise Current.
	SafeSize int `json:"-"`
	// Load is the totals of the nodes that answered.
	Load Load `json:"-"`
	// Targets are those in force at this poll.
	Targets Targets `json:"-"`
	// Resized is set on the one poll that first saw a change of size.
	Resized *Resize `json:"-"`
}

// Action is the way that advice points.
type Action string

// The actions.
const (
	ScaleUp   Action = "scale_up"
	ScaleDown Action = "scale_down"
	Hold      Action = "hold"
)

// Reason is a stable code for why advice points as it does.
type Reason string

// The reasons for [ScaleUp]. All but the last also name a [Signal].
const (
	ReasonShedding     Reason = "shedding"
	ReasonQueueing     Reason = "queueing"
	ReasonCells        Reason = "cells"
	ReasonMemory       Reason = "memory"
	ReasonThrashing    Reason = "thrashing"
	ReasonLatency      Reason = "latency"
	ReasonCPU          Reason = "cpu"
	ReasonCalendar     Reason = "calendar" // Also for [ScaleDown], when a schedule's removal has not happened.
	ReasonForecast     Reason = "forecast"
	ReasonBelowMinimum Reason = "below_minimum"
)

// The reasons for [ScaleDown].
const (
	ReasonUnderused    Reason = "underused"
	ReasonAboveMaximum Reason = "above_maximum"
)

// The reasons for [Hold]. The first that applies is given.
const (
	ReasonStopped          Reason = "stopped"
	ReasonNoData           Reason = "no_data"
	ReasonRollout          Reason = "rollout"
	ReasonNotReady         Reason = "not_ready"
	ReasonNodesWillNotHelp Reason = "nodes_will_not_help"
	ReasonDeclined         Reason = "declined"
	ReasonAtMaximum        Reason = "at_maximum"
	ReasonCooldown         Reason = "cooldown"
	ReasonIncompleteData   Reason = "incomplete_data"
	ReasonLimitsUnknown    Reason = "limits_unknown"
	ReasonNoHeadroom       Reason = "no_headroom"
	ReasonChurn            Reason = "churn"
	ReasonRemovalUnsafe    Reason = "removal_unsafe"
	ReasonStanding         Reason = "standing"
	ReasonStabilizing      Reason = "stabilizing"
	ReasonSteady           Reason = "steady"
)

// Signal is one measure's view of how many nodes the fleet needs.
type Signal struct {
	Name Reason `json:"name"`
	// Required is unknown when the signal abstains. Detail then says why.
	Required poller.Optional[int] `json:"required"`
	Detail   string               `json:"detail"`
}

// Blocked is something that stands in the way of needed capacity.
type Blocked struct {
	Reason BlockedReason `json:"reason"`
	Detail string        `json:"detail"`
}

// BlockedReason is a stable code for a [Blocked].
type BlockedReason string

// The reasons for a [Blocked]. The last four come only with [ScaleUp].
const (
	BlockedAtMaximum     BlockedReason = "at_maximum"
	BlockedRollout       BlockedReason = "rollout"
	BlockedNotReady      BlockedReason = "not_ready"
	BlockedJoinerUnready BlockedReason = "joiner_unready"
	BlockedNoRoom        BlockedReason = "no_room"
	BlockedDiskPressure  BlockedReason = "disk_pressure"
	BlockedQuota         BlockedReason = "quota"
	BlockedScaleFailed   BlockedReason = "scale_failed"
)

// Removal names the node that advice down would remove, and what it would hand over.
type Removal struct {
	Node          string                  `json:"node"`
	ResidentCells poller.Optional[uint64] `json:"residentCells"`
	WebSockets    poller.Optional[uint64] `json:"websockets"`
}

// Resize is an observed change of a fleet's size.
type Resize struct{ From, To int }
