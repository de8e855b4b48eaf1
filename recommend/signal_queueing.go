package recommend

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/recommend/internal/findings"
)

// measureQueueing asks for one more node when any one node has had cells waiting for
// room in half of its answers over a full scale-up window. A brief wait is normal.
func measureQueueing(f *facts) reading {
	var r reading
	span := f.settings.ScaleUp.Window
	for node, m := range f.members() {
		// Waits from before the last addition have had their answer.
		if !f.Lasted(m.Since, span) || !f.awaitsJoiners() && f.Within(f.change.CooldownFrom, span) || !f.watch.roster.KeptWaiting(m, f.Now.Add(-max(span-1, 0))) {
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
