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
	}[doubt], "the finding "+string(doubt))
}
