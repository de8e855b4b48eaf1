package recommend

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/recommend/internal/findings"
)

// queueing asks for one more node when any one node has had cells waiting for
// room in half the polls of a full scale-up window. A brief wait is normal.
func queueing(f *facts) reading {
	var r reading
	for node, m := range f.members() {
		from := m.Since
		if f.change.readyAt.After(from) { // Earlier waits have had their answer.
			from = f.change.readyAt
		}
		if m.Waits == nil || !f.Lasted(from, f.settings.ScaleUp.Window) || 2*m.Waits.Since(from) < f.watch.roster.Polls.Since(from) {
			continue
		}
		r = exactly(f.more(1))
		if r.example = node; !f.shedsEmpty(m) {
			break
		}
		r.futile = findings.ShedsEmpty
	}
	return r
}

func describeQueueing(_ *facts, r *reading, t tense) string {
	if r.nodes == 0 {
		return "no node " + t.are(1) + " keeping cells waiting for room"
	}
	return fmt.Sprintf("cells %s waiting for room on %s, and a request fails after 15 seconds of that", t.are(2), r.example.Name)
}
