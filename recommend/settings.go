package recommend

import (
	"cmp"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
)

// Settings are one fleet's choices. A zero field takes its default.
type Settings struct {
	// Namespace and Fleet name the fleet in its recommendations.
	Namespace, Fleet string
	// MinReplicas defaults to 2, except that a fleet of one node is not raised to the default.
	MinReplicas int
	// MaxReplicas defaults to no maximum.
	MaxReplicas int
	Targets     Targets
	// ScaleUp defaults to a window of 2m and a cooldown of 3m.
	ScaleUp Pace
	// ScaleDown defaults to a window of 10m, or 30m with WebSockets, and a cooldown of 5m.
	ScaleDown  Pace
	WebSockets bool
	// Strategy defaults to [Standing].
	Strategy Strategy
	// LeadTime is how long people take to approve a change. The default is 30m.
	LeadTime time.Duration
	// PollInterval is the time between observations. When it is set, a longer
	// silence, as from a suspended process, counts as a gap in the data.
	PollInterval time.Duration
	// MutedFindings are the codes to leave out of recommendations.
	MutedFindings []Code
	// SkipFindings saves the cost of looking for findings at all. None then forbids a removal.
	SkipFindings bool
}

// Percent is a whole percentage, from 1 to 100.
type Percent int

// Targets are the levels that advice aims to stay under.
type Targets struct {
	// Cells is a share of the cell cap. The default is 70.
	Cells Percent
	// Memory is a share of celld's shedding threshold. The default is 70, but see [Settings.ForPods].
	Memory Percent
	// CPU is a share of a node's CPUs. The signal is off by default.
	CPU Percent
	// Latency is the highest acceptable p95. The signal is off by default.
	Latency time.Duration
	// Peak replaces Cells and Memory while a [Plan] is in force. The default is 85.
	Peak Percent
	// MemoryPeak replaces Peak for memory. The default is Peak if that is set, and otherwise 70:
	// above 80, a node takes no cells from its peers, and keeps new nodes from becoming ready.
	MemoryPeak Percent
}

// UnderPlan returns the targets that are in force while a [Plan] is. They are
// higher, because the usual room for surprises is mostly room for the rise that was forecast.
func (t Targets) UnderPlan() Targets {
	t.Cells, t.Memory = t.Peak, cmp.Or(t.MemoryPeak, t.Peak)
	return t
}

// UnderSchedule returns the targets that are in force while a schedule is. A schedule is sized for the
// highest load of recent weeks, so load may go a little past the peak targets before a person is asked.
func (t Targets) UnderSchedule() Targets {
	const allowance, highest Percent = 7, 95
	raise := func(peak Percent) Percent { return max(peak, min(peak+allowance, highest)) }
	t = t.UnderPlan()
	t.Cells, t.Memory = raise(t.Cells), raise(t.Memory)
	return t
}

// Pace slows advice in one direction.
type Pace struct {
	// Window is how long a need must last before it becomes advice.
	Window time.Duration
	// Cooldown is the wait after an observed change of size.
	Cooldown time.Duration
}

// WithDefaults returns s with each zero field that has a default set to it.
// MinReplicas is left alone, because its default depends on the fleet's size.
func (s Settings) WithDefaults() Settings {
	downWindow := 10 * time.Minute
	if s.WebSockets {
		downWindow = 30 * time.Minute // A removal closes sockets, so it takes more evidence.
	}
	s.Targets.Cells = cmp.Or(s.Targets.Cells, 70)
	s.Targets.Memory = cmp.Or(s.Targets.Memory, 70)
	s.Targets.MemoryPeak = cmp.Or(s.Targets.MemoryPeak, s.Targets.Peak, 70)
	s.Targets.Peak = cmp.Or(s.Targets.Peak, 85)
	s.ScaleUp = Pace{cmp.Or(s.ScaleUp.Window, 2*time.Minute), cmp.Or(s.ScaleUp.Cooldown, 3*time.Minute)}
	s.ScaleDown = Pace{cmp.Or(s.ScaleDown.Window, downWindow), cmp.Or(s.ScaleDown.Cooldown, 5*time.Minute)}
	s.Strategy = cmp.Or(s.Strategy, Standing)
	s.LeadTime = cmp.Or(s.LeadTime, 30*time.Minute)
	return s
}

// ForPods returns s with the default memory target of a fleet on Kubernetes.
// Call it before [Settings.WithDefaults]. A target that is already set stands.
//
// celld's readiness gate keeps a new pod unready once any other is above 80% of
// its threshold. Unless the gate is known to be off, the default is 60,
// so that a late approval still finds the gate open.
func (s Settings) ForPods(pods []poller.Target) Settings {
	if gateIsOff(pods, func(pod *poller.Target) *poller.Limits { return &pod.Limits }) {
		return s
	}
	return s.behindGate()
}

func gateIsOff[Pod poller.Target | poller.Node](pods []Pod, limits func(*Pod) *poller.Limits) bool {
	for i := range pods {
		if !limits(&pods[i]).ReadinessGate.Is(false) {
			return false
		}
	}
	return len(pods) > 0
}

func (s Settings) behindGate() Settings {
	s.Targets.Memory = cmp.Or(s.Targets.Memory, 60)
	return s
}

// Bound returns size brought within the bounds of a fleet that has current nodes.
func (s Settings) Bound(size, current int) int {
	// celld's default durability sends each write to a peer, so it takes two nodes.
	size = max(size, cmp.Or(s.MinReplicas, min(2, max(current, 1))))
	if s.MaxReplicas > 0 {
		return min(size, s.MaxReplicas)
	}
	return size
}
