package recommend

import (
	"slices"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/findings"
)

// Finding is a fault that resizing will not mend.
type Finding struct {
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	// Detail is the evidence, in whole sentences.
	Detail string `json:"detail"`
	// Fix is what must change.
	Fix Fix `json:"-"`
	// Remedy is Fix in words, and Command carries it out. Both depend on what runs the fleet, so [Evaluate] leaves them empty.
	Remedy  string                  `json:"remedy"`
	Command poller.Optional[string] `json:"command"`
}

// A fix, and its parts.
type (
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

// Code is the stable name of a kind of [Finding].
type Code string

// Severity is how much a [Finding] matters.
type Severity string

// The severities. A healthy fleet has no finding above [Info].
const (
	Info     Severity = "info"
	Warning  Severity = "warning"
	Critical Severity = "critical" // The service is being harmed now.
)

// Fault names the kind of finding in a few words, as in "a node that does not answer".
func (c Code) Fault() string { return findings.Fault(string(c)) }

// Codes returns the code of every kind of finding.
func Codes() []Code {
	var codes []Code
	for _, code := range findings.Codes() {
		codes = append(codes, Code(code))
	}
	return codes
}

func diagnose(m memory, f *measured) (_ memory, found []findings.Finding) {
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
		in.Workload = &findings.Workload{Phase: string(w.Phase), BucketDurability: w.BucketDurability, Autoscaler: findings.Autoscaler(w.Autoscaler)}
	}
	for i := range f.needs {
		if n := &f.needs[i]; n.unreadable {
			in.Unreadable = append(in.Unreadable, findings.Unreadable{Signal: findings.Signal(n.name), Detail: n.describeNow(f.facts)})
		}
	}
	if n := f.futileNeed(); n != nil {
		in.Futile = &findings.Futility{
			Signal: findings.Signal(n.name), Cause: n.futile, Detail: describeFutile(f.facts, n), Node: n.example,
			BaselineBytes: f.Movable.BaselineBytes, Harmful: f.harmLasts(),
		}
	}
	return in
}

// harmLasts reports whether cells have been refused or kept waiting for a scale-up window.
func (f *measured) harmLasts() bool {
	for _, m := range f.hosts() {
		if f.Lasted(m.LatchedSince, f.settings.ScaleUp.Window) {
			return true
		}
	}
	return f.need(ReasonQueueing).nodes > 0
}

func nodesOf(found []findings.Finding) (nodes map[Code][]string) {
	for _, f := range found {
		if len(f.Nodes) == 0 {
			continue
		}
		if nodes == nil {
			nodes = map[Code][]string{}
		}
		nodes[Code(f.Code)] = slices.Clone(f.Nodes)
	}
	return nodes
}

// publish sorts findings into those to show and those that are muted.
func publish(found []findings.Finding, mutedCodes []Code) (shown, muted []Finding) {
	shown = make([]Finding, 0, len(found))
	for _, f := range found {
		finding := Finding{Code: Code(f.Code), Severity: Severity(f.Severity), Detail: f.Detail, Fix: f.Fix}
		if slices.Contains(mutedCodes, finding.Code) {
			muted = append(muted, finding)
		} else {
			shown = append(shown, finding)
		}
	}
	return shown, muted
}
