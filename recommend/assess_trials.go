package recommend

import (
	"cmp"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/recommend/internal/findings"
)

// Every addition is on trial for each signal that had fired before it. If the
// signal fires again, and the addition made no difference to it, the trial fails.
// After two failures in a row the signal is silenced: more nodes will not help.

// futileAdditions is how many trials in a row may fail before a signal is silenced.
const futileAdditions = 2

// saturated is the mean CPU share at which a fleet's level cannot show how far short it is.
const saturated = 0.95

// trial follows whether additions relieve one signal. It exists from when the
// signal fires until it has been calm for long enough.
type trial struct {
	signal               Reason
	firingSince, firedAt time.Time
	// level is a symptom's smoothed strength, or what an average node held of a load.
	level float64
	// open is true from an addition until its verdict. The addition should bring the
	// level down to goal, unless the fleet takes in enough cells to pass cellsGoal.
	// After the verdict, cellsGoal is the cells that the fleet held then.
	open            bool
	goal, cellsGoal float64
	// For a load, relieved is true once the older nodes have come down to the goal. tookCells is true
	// once the new nodes were seen to be lighter than they, or a node was seen to have no place for a cell.
	relieved, tookCells bool
	// failures counts the failed trials in a row. firstSize is the size before the first addition.
	failures, firstSize int
	// judgeAt is the least size at which a level could be seen to fall. Smaller additions share one trial.
	judgeAt int
	// retried is true once a calm window has earned a silenced signal another trial.
	retried bool
}

// nextTrials opens a trial at an addition, and gives the verdicts that are due.
func nextTrials(f *facts, before []trial, refilled bool) []trial {
	var trials []trial
	// Loads come first, because a load that nodes do relieve explains a symptom.
	for _, kind := range [...]signalKind{spreading, symptom} {
		for i := range f.needs {
			n := &f.needs[i]
			if n.kind != kind {
				continue
			}
			t := trialOf(before, n.name).opened(f).reconsidered(f, refilled)
			if kind == spreading {
				t = t.followLoad(f, n)
			} else {
				t = t.followSymptom(f, n, refilled, trials)
			}
			if f.Within(t.firedAt, calmNeeded(f, n, refilled)) {
				trials = append(trials, t)
			}
		}
	}
	return trials
}

func trialOf(trials []trial, signal Reason) trial {
	for _, t := range trials {
		if t.signal == signal {
			return t
		}
	}
	return trial{signal: signal}
}

// opened puts an addition on trial, if this poll shows one and the signal fired before it.
func (t trial) opened(f *facts) trial {
	if f.resize.kind != added || t.firedAt.IsZero() || t.open && f.resize.From < t.judgeAt {
		return t
	}
	// Half of what an even spread would bring. A symptom must also move by more than noise.
	fall := float64(f.resize.To-f.resize.From) / float64(f.resize.To) / 2
	t.cellsGoal = float64(f.Movable.Cells.Or(0)) * (1 + fall)
	if f.need(t.signal).kind == symptom {
		fall, t.judgeAt = max(fall, 0.03), when(t.level > 0, f.resize.From+(f.resize.From+13)/14)
	}
	t.open, t.relieved, t.tookCells = true, false, false
	t.goal, t.firstSize = t.level*(1-fall), cmp.Or(t.firstSize, f.resize.From)
	return t
}

// verdictDue reports whether the last addition's nodes have had their chance.
func verdictDue(f *facts) bool { return f.Lasted(f.change.readyAt, f.settings.ScaleUp.Cooldown) }

func (t trial) closed(f *facts, helped bool) trial {
	t.open, t.cellsGoal = false, float64(f.Movable.Cells.Or(0))
	if t.failures++; helped && !lostNewNode(f) {
		t.failures = 0
	}
	return t
}

// lostNewNode reports whether a node of the last addition has died. Its replacement may well die too.
func lostNewNode(f *facts) bool {
	for _, m := range f.members() {
		if m.Dead && m.Added && !m.Joined.Before(f.change.addedAt) {
			return true
		}
	}
	return false
}

// reconsidered gives a silenced signal one more trial once demand is a quarter above that of the
// last. Shedding and queueing also get one, but only one, after a calm scale-down window.
func (t trial) reconsidered(f *facts, refilled bool) trial {
	if t.failures < futileAdditions || t.open || refilled {
		return t
	}
	calmed := f.need(t.signal).urgent && !t.retried && !f.Within(t.firedAt, f.settings.ScaleDown.Window)
	if calmed || float64(f.Movable.Cells.Or(0)) > 1.25*t.cellsGoal {
		t.failures, t.retried = futileAdditions-1, t.retried || calmed
	}
	return t
}

// followLoad judges an addition for cells or memory. It helped if load left the
// older nodes, or if the fleet has since taken in more cells. A load that does
// neither is each node's own, and every new node would bring as much again.
func (t trial) followLoad(f *facts, n *need) trial {
	if f.load.Answered == 0 {
		return t
	}
	if f.rebased || f.resize.kind == removed && t.failures < futileAdditions {
		t = trial{signal: t.signal}
	}
	all, older := meanLoads(f, n.name)
	cells := float64(f.Movable.Cells.Or(0))
	if t.open {
		t.relieved = t.relieved || older > 0 && older <= t.goal
		// Without idle eviction, a node sheds whatever the demand.
		crowded := f.Harm.Queueing > 0 || f.Harm.Shedding > 0 && !f.idleEvictionOff
		t.tookCells = t.tookCells || crowded || all*t.level <= older*t.goal
	} else {
		t.level = all
	}
	if n.nodes <= f.current {
		return t
	}
	t.firedAt = f.Now
	if !t.open || !verdictDue(f) {
		return t
	}
	// Cells that idle eviction leaves resident are in use, so they are always real demand.
	inUse := n.name == ReasonCells && evictsIdleCells(f)
	// With no threshold, memory asks on behalf of the nodes that are short, and an empty newcomer does nothing for them.
	thinned := all <= t.goal && (n.name == ReasonCells || f.Capacity.MemoryBytes.IsKnown())
	t = t.closed(f, inUse || t.relieved || thinned || t.tookCells && cells >= t.cellsGoal)
	t.level = all
	return t
}

// meanLoads returns the cells or the memory of an average node, and of an average node from before the last addition.
func meanLoads(f *facts, signal Reason) (all, older float64) {
	var nodes, olderNodes float64
	for _, m := range f.hosts() {
		amount := float64(m.Load.Cells)
		if signal == ReasonMemory {
			amount = float64(m.Load.MemoryBytes.Or(0))
		}
		all, nodes = all+amount, nodes+1
		if m.Joined.Before(f.change.addedAt) {
			older, olderNodes = older+amount, olderNodes+1
		}
	}
	return all / max(nodes, 1), older / max(olderNodes, 1)
}

func evictsIdleCells(f *facts) bool {
	for node := range f.hosts() {
		if !node.Limits.IdleEviction.Is(true) {
			return false
		}
	}
	return true
}

// followSymptom judges an addition for a symptom that is back after it.
func (t trial) followSymptom(f *facts, n *need, refilled bool, loads []trial) trial {
	if t.firingSince = f.Streak(t.firingSince, n.nodes > 0); n.nodes == 0 {
		return t
	}
	t.firedAt, t.level = f.Now, smooth(t.level, n.level, f.Now.Sub(f.lastPoll))
	if !t.open || f.current < t.judgeAt || !verdictDue(f) || !n.immediate() && !f.Lasted(t.firingSince, f.settings.ScaleUp.Window) {
		return t
	}
	stayedAway := f.Lasted(f.change.readyAt.Add(f.settings.ScaleUp.Cooldown), calmNeeded(f, n, refilled))
	eased := t.level > 0 && t.level <= t.goal
	return t.closed(f, stayedAway || eased || t.stillTooSmall(f, refilled, loads))
}

// stillTooSmall reports whether a symptom is back because the fleet has more real load than it can carry.
func (t trial) stillTooSmall(f *facts, refilled bool, loads []trial) bool {
	if (t.signal == ReasonLatency || t.signal == ReasonCPU) && busyShare(f).Or(0) >= saturated {
		// The new nodes are flat out too, so they may have taken on work that had been
		// waiting. A busy loop on every node looks the same, so this excuse has an end.
		return f.current <= 3*t.firstSize
	}
	if refilled { // Without idle eviction, full nodes are no sign of load.
		return false
	}
	for _, name := range [...]Reason{ReasonCells, ReasonMemory} {
		// With no threshold, memory counts from the ready nodes, as a symptom does.
		asks := f.need(name).nodes > when(name == ReasonCells || f.Capacity.MemoryBytes.IsKnown(), f.current)
		if asks && trialOf(loads, name).failures == 0 {
			return true
		}
	}
	// Demand that grew as the fleet did keeps a level where it was, though the new nodes took their share.
	grew := float64(f.Movable.Cells.Or(0)) > t.cellsGoal
	return grew && (t.signal == ReasonQueueing && !f.Capacity.Cells.IsKnown() || t.signal == ReasonCPU && evictsIdleCells(f))
}

// calmNeeded is how long a signal must stay away to count as relieved.
func calmNeeded(f *facts, n *need, refilled bool) time.Duration {
	least := time.Duration(0)
	switch {
	case n.kind == spreading, n.name == ReasonShedding && refilled:
		least = 24 * time.Hour // The time that a new node takes to fill is no relief.
	case n.urgent:
		least = recentChange // Or a fault that outwaits a scale-down window would earn a node each time.
	}
	return max(f.settings.ScaleDown.Window, least)
}

// smooth averages over about a minute, or four polls if they are closer together than that.
func smooth(average, level float64, elapsed time.Duration) float64 {
	if average == 0 {
		return level
	}
	return average + (level-average)*min(max(elapsed.Minutes(), 0.25), 1)
}

// withVerdicts returns the needs, with each signal silenced whose trials have failed.
func withVerdicts(f *facts, trials []trial) []need {
	needs := f.needs
	for _, t := range trials {
		at := slices.IndexFunc(needs, func(n need) bool { return n.name == t.signal })
		lately := f.Within(t.firedAt, f.settings.ScaleDown.Window)
		if t.failures < futileAdditions || needs[at].kind == spreading && !lately {
			continue
		}
		needs = slices.Clone(needs)
		needs[at].futile, needs[at].recurring = cmp.Or(needs[at].futile, findings.NotRelieved), lately
	}
	return needs
}
