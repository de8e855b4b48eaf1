package findings

import (
	"fmt"
	"slices"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/words"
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
	evidence, room := shortfall(worst.Node, worst.among(short))

	outcome := "a new or restarted node would stay unready"
	if waiting := f.suspects(func(s suspect) bool { return s.State != nil && s.Pod != nil && !s.Pod.Ready && !s.stopping }); len(waiting) > 0 {
		outcome = namesOf(waiting) + words.Agreeing(len(waiting), " stays", " stay") + " unready"
	}
	found := Finding{
		Severity: Warning,
		Detail:   f.theseNodesAre(short) + " out of memory headroom" + evidence + ", so " + outcome,
		Remedy:   "set CELLD_READY_FLEET_GATE_MS=0 so that a node can join, or " + room + f.toTakeEffect(),
	}
	// A rolling restart piles cells on the nodes that it has yet to reach, and that most often passes.
	lasting := slices.ContainsFunc(short, func(s suspect) bool { return f.Lasted(s.shortSince, f.timeToStart()) })
	if f.unsettled() && !lasting && !soFar.alarming() {
		found.Severity = Info
	}
	return found
}

// shortfall says which line a node is above, where that is known, and what would put it well below.
func shortfall(node *poller.Node, name string) (evidence, remedy string) {
	comfortable := 0.7
	if node.State.Occupied == 0 { // Cells need room too.
		comfortable = 0.5
	}
	used, known := node.State.PressureBytes().Get()
	if !known {
		return "", "give each node more memory"
	}
	// The threshold is 80% of memory by default, and the hard limit always 95%.
	threshold := roundedUp(float64(used) / comfortable)
	hard := node.State.HardBytes().Or(0)
	memory := max(threshold*5/4, roundedUp(float64(hard)/comfortable))

	line := uint64(float64(node.Limits.Threshold().Or(0)) * headroomShare)
	switch {
	case line == 0:
		evidence = fmt.Sprintf(" (%s uses %s)", name, words.Bytes(used))
	case used <= line:
		return fmt.Sprintf(" (%s uses %s with page cache)", name, words.Bytes(hard)),
			fmt.Sprintf("give each node %d MiB of memory", max(memory, roundedUp(1.25*float64(node.Limits.MemoryBytes.Or(0)))))
	default:
		evidence = fmt.Sprintf(" (%s uses %s, and headroom ends at %s)", name, words.Bytes(used), words.Bytes(line))
	}
	if memory <= node.Limits.MemoryBytes.Or(0)/mebibyte {
		return evidence, fmt.Sprintf("set CELLD_MAX_RSS_MB=%d", threshold)
	}
	return evidence, fmt.Sprintf("give each node %d MiB of memory and CELLD_MAX_RSS_MB=%d", memory, threshold)
}
