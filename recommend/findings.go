package recommend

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
		{code: "idle_eviction_off", look: keepsIdleCells},
		{code: "join_blocked", look: joinBlocked, linger: downWindow},
		{code: "hot_node", look: hotNode, wait: upWindow, linger: downWindow},
		{code: "memory_growth", look: memoryGrowth, linger: downWindow},
		{code: "page_cache_pressure", look: pageCachePressure, wait: upWindow, linger: downWindow},
		{code: "cap_exceeds_memory", look: capExceedsMemory, wait: upWindow, linger: downWindow},
		{code: "threshold_too_high", look: thresholdTooHigh},
		{code: "descriptors_low", look: descriptorsLow, wait: upWindow, linger: downWindow},
		{code: "grace_period_short", look: gracePeriodShort},
		{code: "autoscaler_missing", look: autoscalerMissing, wait: upWindow},
		{code: "autoscaler_paused", look: autoscalerPaused, wait: upWindow, linger: downWindow},
		{code: "feeds_autoscaler", look: feedsAutoscaler},
		{code: "replicas_ignored", look: replicasIgnored},
		{code: "limits_unknown", look: limitsUnknown},
		{code: "idle_eviction_unknown", look: mayKeepIdleCells},
		{code: "single_node", look: singleNode},
		{code: "cap_wastes_memory", look: capWastesMemory, wait: upWindow, linger: downWindow},
	}
}

// Finding is a fault that resizing will not mend.
type Finding struct {
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	// Detail is the evidence, in numbers.
	Detail string `json:"detail"`
	Remedy string `json:"remedy"`
}

// Code is the stable name of a kind of [Finding].
type Code string

// Severity is how much a [Finding] matters.
type Severity string

// The severities. A healthy fleet has no finding above [Info].
const (
	Info     Severity = "info"
	Warning  Severity = "warning"
	Critical Severity = "critical" // The service is being harmed now.
)

func (s Severity) rank() int { return slices.Index([]Severity{Info, Warning, Critical}, s) }

// Codes returns the code of every kind of finding.
func Codes() []Code {
	var codes []Code
	for _, c := range checks() {
		codes = append(codes, c.code)
	}
	return codes
}

// check is one kind of finding.
type check struct {
	code Code
	// look says what this poll shows, or returns the zero Finding. It is given
	// the case so far, so that it can ask less of a fault that is already raised.
	look func(e *evaluation, soFar suspicion) Finding
	// A fault is raised once it has shown at every poll for wait. It ends, or
	// loses severity, only when it has not shown for linger.
	wait, linger patience
}

// patience is a length of time in terms of the fleet's own windows.
type patience int

const (
	upWindow patience = iota + 1
	downWindow
)

func (p patience) of(s *Settings) time.Duration {
	switch p {
	case upWindow:
		return s.ScaleUp.Window
	case downWindow:
		return s.ScaleDown.Window
	}
	return 0
}
