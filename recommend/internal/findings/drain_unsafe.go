package findings

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/internal/words"
)

// drainUnsafe reports a node whose pinned cells no peer could take. A fleet at
// its target often has one, so it is an alarm only while nodes are being restarted.
func drainUnsafe(f *fleet, _ suspicion) Finding {
	d := f.UnsafeDrain
	if d == nil {
		return Finding{}
	}
	found := Finding{
		Severity: Info, Nodes: []string{d.Node},
		Detail: words.Sentences("restarting node "+d.Node+" may refuse requests",
			"one peer would take all of its "+words.Counted(d.Pinned, "cell")+" with a WebSocket",
			fmt.Sprintf("that would bring node %s to %s of its limit", d.Peer, words.Percent(d.Fill))),
		Fix: advise("add a node before a restart, so that an empty peer takes the cells", "or restart when fewer clients are connected"),
	}
	if f.Rollout {
		found.Severity = Warning
	}
	return found
}
