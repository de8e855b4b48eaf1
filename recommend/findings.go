package recommend

import (
	"slices"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/findings"
)

// These types are explained where the findings are made.
type (
	// Finding is a fault that resizing will not mend. Its Code is stable.
	Finding = findings.Finding
	// Code names a kind of finding.
	Code = findings.Code
	// Severity is how much a finding matters.
	Severity = findings.Severity
	// Fix says what must change to mend a fault.
	Fix = findings.Fix
	// Option is changes that are made together.
	Option = findings.Option
	// Change gives a setting a new value.
	Change = findings.Change
	// Setting is something about how celld's nodes are run.
	Setting = findings.Setting
	// Task is something to do to what runs the fleet.
	Task = findings.Task
	// Autoscaler is what is known of anything else that sizes the fleet.
	Autoscaler = findings.Autoscaler
)

// The severities.
const (
	Info     = findings.Info
	Warning  = findings.Warning
	Critical = findings.Critical
)

// The settings, each with the unit of its [Change].
const (
	IdleEviction  = findings.IdleEviction  // Seconds.
	ReadinessGate = findings.ReadinessGate // Milliseconds; 0 turns it off.
	CellCap       = findings.CellCap       // Cells.
	Threshold     = findings.Threshold     // MiB.
	MemoryLimit   = findings.MemoryLimit   // MiB.
	MemoryHigh    = findings.MemoryHigh    // MiB.
	OpenFiles     = findings.OpenFiles     // Descriptors.
	GracePeriod   = findings.GracePeriod   // Seconds.
)

// IdleEvictionSeconds is the value at which a fix turns idle eviction on.
const IdleEvictionSeconds = findings.IdleEvictionSeconds

// The tasks.
const (
	ReadOwnerStatus  = findings.ReadOwnerStatus
	ResumeAutoscaler = findings.ResumeAutoscaler
	StopAutoscaling  = findings.StopAutoscaling
)

// Codes returns the code of every kind of finding.
func Codes() []Code { return findings.Codes() }

func diagnose(m memory, f *measured) (_ memory, found []Finding) {
	if f.settings.SkipFindings {
		m.findings = findings.Memory{}
	} else {
		m.findings, found = findings.Diagnose(m.findings, findingsInput(f))
	}
	return m, found
}

// findingsInput is the view of the facts that the findings get.
func findingsInput(f *measured) *findings.Input {
	in := &findings.Input{
		Clock: f.Clock, WatchedSince: f.watch.since, Once: f.once,
		Nodes: f.obs.Snapshot.Nodes, Members: f.watch.roster.Members, Roll: f.roll,
		Size: f.current, Cells: f.load.Cells, CellCap: f.load.CellCap, Threshold: f.load.Threshold, LimitsKnown: f.Capacity.Known(),
		LearnedCap: f.learned.CellCap, IdleEviction: f.idleEviction, Full: f.onlyFull() || f.need(ReasonThrashing).nodes > 0,
		Rollout: f.pause.reason() == ReasonRollout, UnsafeDrain: f.drains.worst,
		UpWindow: f.settings.ScaleUp.Window, DownWindow: f.settings.ScaleDown.Window,
		CellsTarget: int(f.targets.Cells), MemoryTarget: int(f.targets.Memory), CPUTarget: int(f.targets.CPU),
		UsualMemoryTarget: int(f.settings.Targets.Memory),
	}
	in.GateOff = gateIsOff(in.Nodes, func(node *poller.Node) *poller.Limits { return &node.Limits })
	_, in.Needed = f.needed()
	if w := f.obs.Workload; w != nil {
		in.Workload = &findings.Workload{Phase: string(w.Phase), BucketDurability: w.BucketDurability, Autoscaler: w.Autoscaler}
	}
	for i := range f.needs {
		if n := &f.needs[i]; n.unreadable {
			in.Unreadable = append(in.Unreadable, findings.Unreadable{Signal: findings.Signal(n.name), Detail: n.describeNow(f.facts)})
		}
	}
	if n := f.futileNeed(); n != nil {
		in.Futile = &findings.Futility{
			Signal: findings.Signal(n.name), Cause: n.futile, Detail: describeFutile(f.facts, n), Node: n.example,
			BaselineBytes: f.Movable.BaselineBytes, Harmful: f.latchLasts(),
		}
	}
	return in
}

// latchLasts reports whether a node has refused cells for a scale-up window.
func (f *measured) latchLasts() bool {
	for _, m := range f.hosts() {
		if f.Lasted(m.LatchedSince, f.settings.ScaleUp.Window) {
			return true
		}
	}
	return false
}

// publish sorts findings into those to show and those that are muted.
func publish(found []Finding, mutedCodes []Code) (shown, muted []Finding) {
	shown = make([]Finding, 0, len(found))
	for _, f := range found {
		if slices.Contains(mutedCodes, f.Code) {
			muted = append(muted, f)
		} else {
			shown = append(shown, f)
		}
	}
	return shown, muted
}
