package findings

import (
	"fmt"
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// joinBlocked reports nodes that have lacked headroom for the scale-up window.
// celld's readiness gate keeps a new process unready while any node does, and never times out.
func joinBlocked(f *fleet, soFar suspicion) Finding {
	short := f.suspects(func(s suspect) bool {
		return s.State != nil && !s.stopping && !s.shortSince.IsZero() && (soFar.raised || f.Lasted(s.shortSince, f.UpWindow))
	})
	if len(short) == 0 {
		return Finding{}
	}
	worst := worstOf(short, func(s suspect) uint64 { return s.State.PressureBytes().Or(0) })
	evidence, room := f.shortfall(worst.Node, worst.among(short))

	outcome := "a new or restarted node would stay unready"
	if waiting := f.suspects(func(s suspect) bool { return s.State != nil && s.Pod != nil && !s.Pod.Ready && !s.stopping }); len(waiting) > 0 {
		outcome = words.Agreeing(len(waiting), "node ", "nodes ") + namesOf(waiting) + words.Agreeing(len(waiting), " stays", " stay") + " unready"
	} else if f.IdleEviction.Is(false) && roster.IsShortForItsCells(worst.State) {
		return Finding{} // Without idle eviction every node is short, and that is the one thing to mend.
	}
	found := Finding{
		Severity: Warning, Nodes: names(short),
		Detail: words.Sentences(outcome+", because "+f.theseNodesAre(short)+" low on memory", evidence),
		Fix: Fix{
			Options:   []Option{set(ReadinessGate, 0)},
			Otherwise: "Send the fleet less traffic until every node has memory to spare.",
		},
	}
	for _, option := range room { // With the gate on, the restart that these take would leave a node unready too.
		found.Fix.Options = append(found.Fix.Options, option.provided("at a quiet hour, when a restarted node can become ready"))
	}
	if worst.State.Shedding.Is(true) && roster.IsPinned(worst.State) {
		found.Fix.Advice = closeSockets(worst.Node)
	}
	// A rolling restart piles cells on the nodes that it has yet to reach, and that most often passes.
	lasting := slices.ContainsFunc(short, func(s suspect) bool { return f.Lasted(s.shortSince, f.timeToStart()) })
	if f.unsettled() && !lasting && !soFar.alarming() {
		found.Severity = Info
	}
	return found
}

func gateIsOff(f *fleet) bool { return f.GateOff }

// shortfall says which line a node is above, where that is known, and what would put it well below.
func (f *fleet) shortfall(node *poller.Node, name string) (evidence string, room []Option) {
	comfortable := 0.7
	if node.State.Occupied == 0 { // Cells need room too.
		comfortable = 0.5
	}
	used, known := node.State.PressureBytes().Get()
	if !known {
		return "", nil
	}
	hard, threshold := node.State.HardBytes().Or(0), roundedUp(float64(used)/comfortable)
	// celld's hard limit counts page cache, and only more memory raises it.
	memory := max(threshold*5/4, roundedUp(float64(hard)/comfortable))
	room = []Option{f.moreMemory(node, memory)}

	line := uint64(float64(node.Limits.Threshold().Or(0)) * roster.HeadroomShare)
	switch {
	case line == 0:
		return fmt.Sprintf("%s uses %s", name, words.Bytes(used)), room
	case used <= line:
		return fmt.Sprintf("%s uses %s with page cache", name, words.Bytes(hard)), room
	case memory <= node.Limits.MemoryBytes.Or(0)/mebibyte:
		room = []Option{f.higherThreshold(node, threshold)}
	}
	return fmt.Sprintf("%s uses %s, and celld lets a node join only while every other is under %s", name, words.Bytes(used), words.Bytes(line)), room
}
