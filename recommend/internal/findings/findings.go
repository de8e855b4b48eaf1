// Package findings names the faults that resizing will not mend. Each kind is
// one file and one row in checks. They read an [Input], and change nothing.
package findings

import (
	"slices"
	"time"
)

// checks returns every kind of finding, in the order that they are given within a severity.
func checks() []check {
	return []check{
		{code: "node_unreachable", look: nodeUnreachable, linger: upWindow},
		{code: "crash_looping", look: crashLooping},
		{code: "nodes_will_not_help", look: nodesWillNotHelp, linger: upWindow},
		{code: "signal_unreadable", look: signalUnreadable, wait: upWindow, linger: upWindow},
		{code: "not_scalable", look: notScalable, linger: upWindow},
		{code: "idle_eviction_off", look: keepsIdleCells, allowsRemoval: true},
		{code: "join_blocked", look: joinBlocked, linger: downWindow, moot: gateIsOff},
		{code: "hot_node", look: hotNode, wait: upWindow, linger: downWindow},
		{code: "cache_thrashing", look: cacheThrashing, linger: downWindow},
		{code: "memory_growth", look: memoryGrowth, linger: downWindow},
		{code: "page_cache_pressure", look: pageCachePressure, wait: upWindow, linger: downWindow},
		{code: "cap_exceeds_memory", look: capExceedsMemory, wait: upWindow, linger: downWindow, allowsRemoval: true},
		{code: "threshold_too_high", look: thresholdTooHigh, allowsRemoval: true},
		{code: "threshold_not_in_force", look: thresholdNotInForce, wait: upWindow, linger: downWindow},
		{code: "descriptors_low", look: descriptorsLow, wait: upWindow, linger: downWindow},
		// The policy checks the drain of the very node that a removal would take.
		{code: "drain_unsafe", look: drainUnsafe, wait: upWindow, linger: downWindow, allowsRemoval: true},
		{code: "grace_period_short", look: gracePeriodShort, allowsRemoval: true},
		{code: "autoscaler_missing", look: autoscalerMissing, wait: upWindow, allowsRemoval: true},
		{code: "autoscaler_paused", look: autoscalerPaused, wait: upWindow, linger: downWindow, allowsRemoval: true},
		{code: "feeds_autoscaler", look: feedsAutoscaler, allowsRemoval: true},
		{code: "replicas_ignored", look: replicasIgnored, allowsRemoval: true},
		{code: "limits_unknown", look: limitsUnknown},
		{code: "idle_eviction_unknown", look: mayKeepIdleCells, linger: downWindow, moot: evictionIsSettled, allowsRemoval: true},
		{code: "single_node", look: singleNode, allowsRemoval: true},
		{code: "cap_wastes_memory", look: capWastesMemory, wait: upWindow, linger: downWindow, allowsRemoval: true},
	}
}

// Finding is one fault that is open.
type Finding struct {
	Code     string
	Severity Severity
	// Detail is the evidence, in whole sentences.
	Detail string
	Fix    Fix
	// Nodes are those that it is about; none if it is about the whole fleet.
	Nodes          []string
	ForbidsRemoval bool
}

// Severity is how much a [Finding] matters.
type Severity string

// The severities.
const (
	Info     Severity = "info"
	Warning  Severity = "warning"
	Critical Severity = "critical"
)

func (s Severity) rank() int { return slices.Index([]Severity{Info, Warning, Critical}, s) }

// Codes returns the code of every kind of finding.
func Codes() []string {
	var codes []string
	for _, c := range checks() {
		codes = append(codes, c.code)
	}
	return codes
}

// check is one kind of finding.
type check struct {
	code string
	// look says what this poll shows, or returns the zero Finding. It is given
	// the case so far, so that it can ask less of a fault that is already raised.
	look func(f *fleet, soFar suspicion) Finding
	// A fault is raised once it has shown at every poll for wait. It ends, or
	// loses severity, only when it has not shown for linger.
	wait, linger patience
	// moot, if set, reports that a setting rules the fault out. It then ends without lingering.
	moot func(*fleet) bool
	// A finding forbids a removal, unless it says here that it has no bearing on one.
	allowsRemoval bool
}

// patience is a length of time in terms of the fleet's own windows.
type patience int

const (
	upWindow patience = iota + 1
	downWindow
)

func (p patience) of(in *Input) time.Duration {
	switch p {
	case upWindow:
		return in.UpWindow
	case downWindow:
		return in.DownWindow
	}
	return 0
}
