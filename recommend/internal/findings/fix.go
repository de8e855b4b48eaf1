package findings

// Fix says what must change to mend a fault. It does not say how, which depends on what runs the nodes.
type Fix struct {
	// Advice is whole sentences, which come first.
	Advice string
	// UnderOperator, if not empty, replaces Advice where an operator writes celld's environment.
	UnderOperator string
	// Task, if not empty, is the part of Advice that one command can carry out.
	Task Task
	// Options each mend the fault, and the best is first.
	Options []Option
	// Otherwise says what is left to do where none of the options is possible.
	Otherwise string
}

// Option is changes that are made together.
type Option struct {
	// If is a clause that the changes depend on, as in "if memory allows". It may be empty.
	If      string
	Changes []Change
}

// Change gives a setting a new value.
type Change struct {
	Setting Setting
	Value   uint64
}

// Setting is something about how celld's nodes are run. Its value names it in a sentence.
type Setting string

// The settings, each with the unit of its [Change].
const (
	IdleEviction  Setting = "idle eviction"           // Seconds.
	ReadinessGate Setting = "the readiness gate"      // Milliseconds; 0 turns it off.
	CellCap       Setting = "the cell cap"            // Cells.
	Threshold     Setting = "the memory threshold"    // MiB.
	MemoryLimit   Setting = "the memory limit"        // MiB.
	MemoryHigh    Setting = "reclaiming page cache"   // MiB.
	OpenFiles     Setting = "the limit on open files" // Descriptors.
	GracePeriod   Setting = "the grace period"        // Seconds.
)

// IdleEvictionSeconds is the value at which a fix turns idle eviction on.
const IdleEvictionSeconds = 300

// Task is something to do to what runs the fleet, and not to its nodes.
type Task string

// The tasks.
const (
	ReadOwnerStatus  Task = "read the owner's status"
	ResumeAutoscaler Task = "resume the autoscaler"
	StopAutoscaling  Task = "turn autoscaling off, at the present size"
)
