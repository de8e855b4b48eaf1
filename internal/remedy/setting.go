package remedy

import "fmt"

// Setting is something about how celld's nodes are run. Its value names it in a sentence.
type Setting string

// The settings, each with the unit of its [Change].
const (
	IdleEviction  Setting = "idle eviction"           // Seconds.
	ReadinessGate Setting = "the readiness gate"      // Milliseconds; 0 turns it off.
	CellCap       Setting = "the cell cap"            // Cells.
	Threshold     Setting = "the memory threshold"    // MiB.
	Memory        Setting = "the memory limit"        // MiB.
	MemoryHigh    Setting = "reclaiming page cache"   // MiB.
	OpenFiles     Setting = "the limit on open files" // Descriptors.
	GracePeriod   Setting = "the grace period"        // Seconds.
)

// Change gives a setting a new value.
type Change struct {
	Setting Setting
	Value   uint64
}

// variable returns the name under which celld reads the setting from its environment, if it does.
func (s Setting) variable() string {
	switch s {
	case IdleEviction:
		return "CELLD_IDLE_EVICT_S"
	case ReadinessGate:
		return "CELLD_READY_FLEET_GATE_MS"
	case CellCap:
		return "CELLD_MAX_RESIDENT_CELLS"
	case Threshold:
		return "CELLD_MAX_RSS_MB"
	}
	return ""
}

// assignment is for a setting that has a variable.
func (c Change) assignment() string { return fmt.Sprintf("%s=%d", c.Setting.variable(), c.Value) }
