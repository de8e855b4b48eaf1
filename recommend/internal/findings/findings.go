// Package findings names the faults that resizing will not mend. Each kind is
// one file and one row in checks. They read an [Input], and change nothing.
package findings

import (
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
)

// checks returns every kind of finding, in the order that they are given within a severity.
func checks() []check {
	return []check{
		{code: "node_unreachable", fault: "a node that does not answer", look: nodeUnreachable, linger: upWindow},
		{code: "crash_looping", fault: "a node that keeps crashing", look: crashLooping},
		{code: "nodes_will_not_help", fault: "an overload that more nodes will not help", look: nodesWillNotHelp, linger: upWindow},
		{code: "signal_unreadable", fault: "a signal that cannot be read", look: signalUnreadable, wait: upWindow, linger: upWindow},
		{code: "not_scalable", fault: "a node that cannot share its cells", look: notScalable, linger: upWindow},
		{code: "idle_eviction_off", fault: "nodes that never evict idle cells", look: keepsIdleCells, allowsRemoval: true},
		{code: "join_blocked", fault: "a lack of memory that keeps new nodes unready", look: joinBlocked, linger: downWindow, moot: gateIsOff},
		{code: "hot_node", fault: "a node that is much fuller than the rest", look: hotNode, wait: upWindow, linger: downWindow},
		{code: "cache_thrashing", fault: "a node that keeps evicting cells that it needs", look: cacheThrashing, linger: downWindow},
		{code: "memory_growth", fault: "a node whose memory keeps growing", look: memoryGrowth, linger: downWindow},
		{code: "page_cache_pressure", fault: "page cache that fills a node's memory",
			look: pageCachePressure, wait: upWindow, linger: downWindow},
		{code: "cap_exceeds_memory", fault: "a cell cap that is too high for the memory",
			look: capExceedsMemory, wait: upWindow, linger: downWindow, allowsRemoval: true},
		{code: "threshold_too_high", fault: "a memory threshold or target that is too high", look: thresholdTooHigh, allowsRemoval: true},
		{code: "threshold_not_in_force", fault: "a memory threshold that celld is not using",
			look: thresholdNotInForce, wait: upWindow, linger: downWindow},
		{code: "descriptors_low", fault: "a node that is running out of open files", look: descriptorsLow, wait: upWindow, linger: downWindow},
		// The policy checks the drain of the very node that a removal would take.
		{code: "drain_unsafe", fault: "WebSocket cells that no other node could take",
			look: drainUnsafe, wait: upWindow, linger: downWindow, allowsRemoval: true},
		{code: "grace_period_short", fault: "a grace period that is too short for a drain", look: gracePeriodShort, allowsRemoval: true},
		{code: "autoscaler_missing", fault: "a missing autoscaler", look: autoscalerMissing, wait: upWindow, allowsRemoval: true},
		{code: "autoscaler_paused", fault: "a paused autoscaler",
			look: autoscalerPaused, wait: upWindow, linger: downWindow, allowsRemoval: true},
		{code: "feeds_autoscaler", fault: "an autoscaler that reads this exporter's metrics", look: feedsAutoscaler, allowsRemoval: true},
		{code: "replicas_ignored", fault: "a replica count that the autoscaler overrides", look: replicasIgnored, allowsRemoval: true},
		{code: "limits_unknown", fault: "unknown limits", look: limitsUnknown},
		{code: "idle_eviction_unknown", fault: "an unknown setting for idle eviction",
			look: mayKeepIdleCells, linger: downWindow, moot: evictionIsSettled, allowsRemoval: true},
		{code: "single_node", fault: "the lack of a second node", look: singleNode, allowsRemoval: true},
		{code: "cap_wastes_memory", fault: "a cell cap that leaves memory unused",
			look: capWastesMemory, wait: upWindow, linger: downWindow, allowsRemoval: true},
	}
}

// Finding is a fault that resizing will not mend.
type Finding struct {
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	// Detail is the evidence, in whole sentences.
	Detail string `json:"detail"`
	// Fix is what must change.
	Fix Fix `json:"-"`
	// Remedy is Fix in words, and Command carries it out. Both depend on what runs the fleet, so the policy leaves them empty.
	Remedy  string                  `json:"remedy"`
	Command poller.Optional[string] `json:"command"`
	// Nodes are those that it is about; none if it is about the whole fleet.
	Nodes          []string `json:"-"`
	ForbidsRemoval bool     `json:"-"`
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

// Fault names a kind of finding in a few words. One that a later release recorded goes by its code.
func (code Code) Fault() string {
	for _, c := range checks() {
		if c.code == code {
			return c.fault
		}
	}
	return "the finding " + string(code)
}

// check is one kind of finding.
type check struct {
	code Code
	// fault names it in a few words, as they follow "fix".
	fault string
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
