package recommend

import (
	"cmp"
	"fmt"

	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/findings"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// measureShedding asks for one more node for each that holds the pressure latch,
// whatever the average: a latched node admits no cell.
func measureShedding(f *facts) reading {
	if f.Harm.Shedding == 0 {
		return reading{unreadable: f.count(hidesShedding) > 0}
	}
	var example *poller.Node
	withCells := 0
	for node, m := range f.members() {
		switch {
		case !m.Shedding:
		case !f.shedsEmpty(m):
			withCells, example = withCells+1, node
		case example == nil:
			example = node
		}
	}
	r := exactly(f.more(cmp.Or(withCells, f.Harm.Shedding)))
	if r.example = example; withCells == 0 {
		r.futile = findings.ShedsEmpty
	}
	return r
}

func hidesShedding(s *poller.State) bool { return !s.Shedding.IsKnown() }

// shedsEmpty reports whether a node is shedding though it has held no cell for
// the scale-up window. Its memory is its own, and no peer can take any of it.
func (f *facts) shedsEmpty(m *roster.Member) bool {
	return m.Shedding && f.Lasted(m.EmptySince, f.settings.ScaleUp.Window)
}

func describeShedding(f *facts, r *reading, t tense) string {
	switch {
	case r.unreadable:
		return words.Nodes(f.count(hidesShedding)) + " gave no shedding flag"
	case r.nodes == 0 && f.load.Shedding > 0:
		return f.someNodesAre(f.load.Shedding, t) + " shedding, which is normal for a few seconds on a node with no idle eviction"
	case r.nodes == 0:
		return "no node " + t.are(1) + " shedding"
	}
	clause := f.someNodesAre(f.Harm.Shedding, t) + " refusing new cells"
	switch reason := r.example.State.SheddingReason; reason {
	case "memory", "rss", "rss-hard":
		clause += " because memory " + t.are(1) + " full"
	case "":
	default:
		clause += fmt.Sprintf(" for the reason %q", reason)
	}
	if f.Harm.Shedding < f.load.Nodes {
		clause += " (" + r.example.Name + words.Agreeing(f.Harm.Shedding, "", " and others") + ")"
	}
	return clause
}
