package recommend

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/recommend/internal/findings"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// measureQueueing asks for one more node when any one node has had cells waiting for
// room in half of its answers over a full scale-up window. A brief wait is normal.
func measureQueueing(f *facts) reading {
	var r reading
	for node, m := range f.members() {
		// Waits from before the last addition have had their answer.
		answered := !f.awaitsJoiners() && f.Within(f.change.CooldownFrom, f.settings.ScaleUp.Window)
		if answered || !f.keptWaiting(m) {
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

func (c *census) keptWaiting(m *roster.Member) bool {
	span := c.settings.ScaleUp.Window
	return c.Lasted(m.Since, span) && c.watch.roster.KeptWaiting(m, c.Now.Add(-max(span-1, 0)))
}

func describeQueueing(_ *facts, r *reading, t tense) string {
	if r.nodes == 0 {
		return "no node " + t.are(1) + " keeping cells waiting for room"
	}
	return fmt.Sprintf("cells %s waiting for room on %s, and a request fails after 15 seconds of that", t.are(2), r.example.Name)
}
