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
	Signal      Reason    `json:"signal"`
	FiringSince time.Time `json:"firingSince,omitzero"`
	FiredAt     time.Time `json:"fired"`
	// Level is a symptom's smoothed strength, or what an average node held of a load.
	Level float64 `json:"level,omitzero"`
	// Open is true from an addition until its verdict. The addition should bring the
	// level down to Goal, unless the fleet takes in enough cells to pass CellsGoal.
	Open      bool    `json:"onTrial,omitzero"`
	Goal      float64 `json:"goal,omitzero"`
	CellsGoal float64 `json:"cells,omitzero"`
	Relieved  bool    `json:"relieved,omitzero"`
	TookCells bool    `json:"tookCells,omitzero"`
	Failures  int     `json:"unrelieved,omitzero"`
	FirstSize int     `json:"firstSize,omitzero"`
	JudgeAt   int     `json:"judgeAt,omitzero"`
	Retried   bool    `json:"retried,omitzero"`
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
			if f.Within(t.FiredAt, calmNeeded(f, n, refilled)) {
				trials = append(trials, t)
			}
		}
	}
	return trials
}

func trialOf(trials []trial, signal Reason) trial {
	for _, t := range trials {
		if t.Signal == signal {
			return t
		}
	}
	return trial{Signal: signal}
}

// opened puts an addition on trial, if this poll shows one and the signal fired before it.
func (t trial) opened(f *facts) trial {
	if f.resize.kind != added || t.FiredAt.IsZero() || t.Open && f.resize.From < t.JudgeAt {
		return t
	}
	// Half of what an even spread would bring. A symptom must also move by more than noise.
	fall := float64(f.resize.To-f.resize.From) / float64(f.resize.To) / 2
	t.CellsGoal = float64(f.Movable.Cells.Or(0)) * (1 + fall)
	if f.need(t.Signal).kind == symptom {
		fall, t.JudgeAt = max(fall, 0.03), when(t.Level > 0, f.resize.From+(f.resize.From+13)/14)
	}
	t.Open, t.Relieved, t.TookCells = true, false, false
	t.Goal, t.FirstSize = t.Level*(1-fall), cmp.Or(t.FirstSize, f.resize.From)
	return t
}

// verdictDue reports whether the last addition's nodes have had their chance.
func verdictDue(f *facts) bool { return f.Lasted(f.change.ReadyAt, f.settings.ScaleUp.Cooldown) }

func (t trial) closed(f *facts, helped bool) trial {
	t.Open, t.CellsGoal = false, float64(f.Movable.Cells.Or(0))
	if t.Failures++; helped && !lostNewNode(f) {
		t.Failures = 0
	}
	return t
}

// lostNewNode reports whether a node of the last addition has died. Its replacement may well die too.
func lostNewNode(f *facts) bool {
	for _, m := range f.members() {
		if m.Dead && m.Added && !m.Joined.Before(f.change.AddedAt) {
			return true
		}
	}
	return false
}

// reconsidered gives a silenced signal one more trial once demand is a quarter above that of the
// last. Shedding and queueing also get one, but only one, after a calm scale-down window.
func (t trial) reconsidered(f *facts, refilled bool) trial {
	if t.Failures < futileAdditions || t.Open || refilled {
		return t
	}
	calmed := f.need(t.Signal).urgent && !t.Retried && !f.Within(t.FiredAt, f.settings.ScaleDown.Window)
	if calmed || float64(f.Movable.Cells.Or(0)) > 1.25*t.CellsGoal {
		t.Failures, t.Retried = futileAdditions-1, t.Retried || calmed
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
	if f.rebased || f.resize.kind == removed && t.Failures < futileAdditions {
		t = trial{Signal: t.Signal}
	}
	all, older := meanLoads(f, n.name)
	cells := float64(f.Movable.Cells.Or(0))
	if t.Open {
		t.Relieved = t.Relieved || older > 0 && older <= t.Goal
		// Without idle eviction, a node sheds whatever the demand.
		crowded := f.Harm.Queueing > 0 || f.Harm.Shedding > 0 && !f.idleEvictionOff
		t.TookCells = t.TookCells || crowded || all*t.Level <= older*t.Goal
	} else {
		t.Level = all
	}
	if n.nodes <= f.current {
		return t
	}
	t.FiredAt = f.Now
	if !t.Open || !verdictDue(f) {
		return t
	}
	// Cells that idle eviction leaves resident are in use, so they are always real demand.
	inUse := n.name == ReasonCells && evictsIdleCells(f)
	// With no threshold, memory asks on behalf of the nodes that are short, and an empty newcomer does nothing for them.
	thinned := all <= t.Goal && (n.name == ReasonCells || f.Capacity.MemoryBytes.IsKnown())
	t = t.closed(f, inUse || t.Relieved || thinned || t.TookCells && cells >= t.CellsGoal)
	t.Level = all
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
		if m.Joined.Before(f.change.AddedAt) {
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
	if t.FiringSince = f.Streak(t.FiringSince, n.nodes > 0); n.nodes == 0 {
		return t
	}
	t.FiredAt, t.Level = f.Now, smooth(t.Level, n.level, f.Now.Sub(f.lastPoll))
	if !t.Open || f.current < t.JudgeAt || !verdictDue(f) || !n.immediate() && !f.Lasted(t.FiringSince, f.settings.ScaleUp.Window) {
		return t
	}
	stayedAway := f.Lasted(f.change.ReadyAt.Add(f.settings.ScaleUp.Cooldown), calmNeeded(f, n, refilled))
	eased := t.Level > 0 && t.Level <= t.Goal
	return t.closed(f, stayedAway || eased || t.stillTooSmall(f, refilled, loads))
}

// stillTooSmall reports whether a symptom is back because the fleet has more real load than it can carry.
func (t trial) stillTooSmall(f *facts, refilled bool, loads []trial) bool {
	if (t.Signal == ReasonLatency || t.Signal == ReasonCPU) && busyShare(f).Or(0) >= saturated {
		// The new nodes are flat out too, so they may have taken on work that had been
		// waiting. A busy loop on every node looks the same, so this excuse has an end.
		return f.current <= 3*t.FirstSize
	}
	if refilled { // Without idle eviction, full nodes are no sign of load.
		return false
	}
	for _, name := range [...]Reason{ReasonCells, ReasonMemory} {
		// With no threshold, memory counts from the ready nodes, as a symptom does.
		asks := f.need(name).nodes > when(name == ReasonCells || f.Capacity.MemoryBytes.IsKnown(), f.current)
		if asks && trialOf(loads, name).Failures == 0 {
			return true
		}
	}
	// Demand that grew as the fleet did keeps a level where it was, though the new nodes took their share.
	grew := float64(f.Movable.Cells.Or(0)) > t.CellsGoal
	return grew && (t.Signal == ReasonQueueing && !f.Capacity.Cells.IsKnown() || t.Signal == ReasonCPU && evictsIdleCells(f))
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
		at := slices.IndexFunc(needs, func(n need) bool { return n.name == t.Signal })
		lately := f.Within(t.FiredAt, f.settings.ScaleDown.Window)
		if t.Failures < futileAdditions || needs[at].kind == spreading && !lately {
			continue
		}
		needs = slices.Clone(needs)
		needs[at].futile, needs[at].recurring = cmp.Or(needs[at].futile, findings.NotRelieved), lately
	}
	return needs
}
