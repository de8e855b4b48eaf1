package findings

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/recommend/internal/words"
)

// drainUnsafe reports a node whose pinned cells no peer could take. A fleet at
// its target often has one, so it is an alarm only while nodes are being restarted.
func drainUnsafe(f *fleet, _ suspicion) Finding {
	d := f.UnsafeDrain
	if d == nil {
		return Finding{}
	}
	found := Finding{
		Severity: Info,
		Detail: fmt.Sprintf("if %s stops, one peer takes its %s with a WebSocket; that would bring %s to %s of its limit, so a restart may refuse requests",
			d.Node, words.Counted(d.Pinned, "cell"), d.Peer, words.Percent(d.Fill)),
		Remedy: "add a node before a restart, so that an empty peer takes the cells, or restart when fewer clients are connected",
	}
	if f.Rollout {
		found.Severity = Warning
	}
	return found
}
