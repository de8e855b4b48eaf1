package review

import (
	"cmp"
	"fmt"

	"github.com/celld-exporter/celld-exporter/recommend"
)

// doubt says, in a sentence, why history cannot vouch for a size below the present one. It is empty if it can.
func (e *evidence) doubt(size int) string {
	if doubt := e.doubtNow(); doubt != "" {
		return doubt
	}
	for _, finding := range e.findings {
		if finding.Code == "join_blocked" && !e.sizer.capacity.MemoryBytes.IsKnown() {
			return fmt.Sprintf("But a node ran short of memory on %s, and no memory threshold is known to size by.", e.moment(finding.Until))
		}
	}
	return e.gap(size)
}

// doubtNow says why live advice would remove no node at the fleet's last poll. It is empty if nothing forbids that.
func (e *evidence) doubtNow() string {
	doubts := e.fleet.Live.Doubts
	if !e.liveRecorded() {
		// The last sample stands in for live advice. Nothing says which findings would allow a removal.
		for _, finding := range e.findings {
			if finding.Open && finding.Severity != recommend.Info {
				doubts = append(doubts, recommend.Doubt(finding.Code))
			}
		}
		for _, doubt := range e.samples[len(e.samples)-1].Doubts {
			doubts = append(doubts, doubt.Code)
		}
	}
	if len(doubts) == 0 {
		return ""
	}
	return fmt.Sprintf("But no removal is safe now, because of %s.", inWords(doubts[0]))
}

// nodesWillNotHelp reports that live advice has tried more nodes, and given up on them.
func (e *evidence) nodesWillNotHelp() bool {
	return e.fleet.Live.Reason == recommend.ReasonNodesWillNotHelp || e.openFinding("nodes_will_not_help") != nil
}

// inWords returns a doubt as it follows "because of".
func inWords(doubt recommend.Doubt) string {
	return cmp.Or(map[recommend.Doubt]string{
		recommend.DoubtNoData:         "silence from every node",
		recommend.DoubtIncompleteData: "missing data",
		recommend.DoubtLimitsUnknown:  "unknown limits",
		recommend.DoubtNoHeadroom:     "a node that is short of memory",
		recommend.DoubtChurn:          "cells that come and go too fast to count",
		recommend.DoubtShedding:       "shedding",
		recommend.DoubtQueueing:       "cells waiting for room",
		recommend.DoubtRollout:        "a rollout",
		recommend.DoubtNotReady:       "nodes that are not ready",
		recommend.DoubtRestart:        "a node's restart",
		recommend.DoubtMembersChanged: "a node joining or leaving",
		recommend.DoubtDrainUnsafe:    "WebSocket cells that no other node could take",
		recommend.DoubtWouldNotFit:    "CPU, latency or open files that would not fit on fewer nodes",
		recommend.DoubtHiddenLoad:     "load that a recent restart or removal may be hiding",
	}[doubt], faultInWords(recommend.Code(doubt)))
}

// faultInWords returns a finding as it follows "fix" or "because of". A later release may have recorded one that has no words here.
func faultInWords(code recommend.Code) string {
	return cmp.Or(map[recommend.Code]string{
		"node_unreachable":       "a node that does not answer",
		"crash_looping":          "a node that keeps crashing",
		"nodes_will_not_help":    "an overload that more nodes will not help",
		"signal_unreadable":      "a signal that cannot be read",
		"not_scalable":           "a node that cannot share its cells",
		"idle_eviction_off":      "nodes that never evict idle cells",
		"join_blocked":           "a lack of memory that keeps new nodes unready",
		"hot_node":               "a node that is much fuller than the rest",
		"cache_thrashing":        "a node that keeps evicting cells that it needs",
		"memory_growth":          "a node whose memory keeps growing",
		"page_cache_pressure":    "page cache that fills a node's memory",
		"cap_exceeds_memory":     "a cell cap that is too high for the memory",
		"threshold_too_high":     "a memory threshold or target that is too high",
		"threshold_not_in_force": "a memory threshold that celld is not using",
		"descriptors_low":        "a node that is running out of open files",
		"drain_unsafe":           "WebSocket cells that no other node could take",
		"grace_period_short":     "a grace period that is too short for a drain",
		"autoscaler_missing":     "a missing autoscaler",
		"autoscaler_paused":      "a paused autoscaler",
		"feeds_autoscaler":       "an autoscaler that reads this exporter's metrics",
		"replicas_ignored":       "a replica count that the autoscaler overrides",
		"limits_unknown":         "unknown limits",
		"idle_eviction_unknown":  "an unknown setting for idle eviction",
		"single_node":            "the lack of a second node",
		"cap_wastes_memory":      "a cell cap that leaves memory unused",
	}[code], "the finding "+string(code))
}
