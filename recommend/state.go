package recommend

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/findings"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
	"github.com/celld-exporter/celld-exporter/recommend/internal/window"
)

// State is what the policy remembers of one fleet. The zero State is a fresh
// start. It is an immutable value, safe to keep and to share.
//
// As JSON it holds what must survive a restart: open advice, cooldowns, floors,
// budgets and what was learned. Windows are left out, and start again at the next poll.
type State struct{ remembered memory }

// stateVersion is the format of a saved [memory]. Keys may be added freely. To change one takes a new version, and a migration.
const stateVersion = 2

// memory is a [State]. What has a tag is saved, and nothing else is.
type memory struct {
	Version int `json:"version"`
	// Seen is the time of the last poll. Every time here is by a clock that never steps back, which is Ahead of the real one.
	Seen  time.Time     `json:"seen,omitzero"`
	Ahead time.Duration `json:"ahead,omitzero"`

	// Size is the last size known, and Recorded the size at the last poll that listed every node.
	Size     poller.Optional[int] `json:"size"`
	Recorded poller.Optional[int] `json:"recorded,omitzero"`
	change
	// Baseline is the memory that the newest process used before it held cells.
	Baseline uint64  `json:"baseline,omitzero"`
	Budgets  budgets `json:"budgets,omitempty"`

	Processes processes `json:"processes,omitempty"`
	// KeepsIdleCells is true from when a node is seen to fill with cells that it never stops, until idle eviction is known to be on.
	KeepsIdleCells bool `json:"keepsIdleCells,omitzero"`
	// KeptIdleCellsAt is as in [Assessment].
	KeptIdleCellsAt time.Time `json:"keptIdleCellsAt,omitzero"`
	// HadItsAddition is true once a fleet that may have no idle eviction has had its one addition.
	HadItsAddition bool `json:"hadItsAddition,omitzero"`

	openAdvice
	Hold identity `json:"hold,omitzero"`
	// Evidence is a clause, in the past tense, for what last confirmed the open advice up.
	Evidence string   `json:"evidence,omitzero"`
	HeldBack heldBack `json:"heldBack,omitzero"`
	// RollsOutInIncident is true during a rollout that began in an addition's cooldown, or while advice was urgent.
	RollsOutInIncident bool `json:"rollsOutInIncident,omitzero"`
	kept
	// Needed is the most nodes that the load needed within the scale-down window.
	Needed int `json:"needed,omitzero"`

	watch    watch
	findings findings.Memory
}

// watch is the part of a memory that starts again whenever polls were missed.
type watch struct {
	since  time.Time
	basis  basis
	roster roster.Roster
	// ready is the nodes in service at the last poll.
	ready int
	// blindPolls counts the polls in a row for which the list of nodes was in doubt.
	blindPolls int
	// absentSince is since when fewer nodes have been listed than the fleet has.
	absentSince time.Time
	// seenWhole is true once there has been a poll that every node answered.
	seenWhole bool
	windows
}

// windows are what the recent polls, taken together, say for each direction.
type windows struct {
	excess excess
	doubts recentDoubts
	// steadySince is the first poll, or the last change of size, limits or targets.
	steadySince time.Time
	// peak is the most nodes that the load needed, with the margin of a removal, within the scale-down window.
	peak window.Peak
	// provedSince is since when a removal has been proved safe at every poll, and has been large enough for an HPA to take.
	provedSince time.Time
}

// MarshalJSON implements [json.Marshaler].
func (s State) MarshalJSON() ([]byte, error) {
	s.remembered.Version = stateVersion
	return json.Marshal(s.remembered)
}

// UnmarshalJSON implements [json.Unmarshaler]. It refuses the state of a newer release.
func (s *State) UnmarshalJSON(data []byte) error {
	var m memory
	err := json.Unmarshal(data, &m)
	switch {
	case m.Version == 1:
		err = m.migrateVersion1(data)
	case m.Version != stateVersion && (err == nil || m.Version > stateVersion):
		err = fmt.Errorf("the policy's state has version %d, and this release reads up to version %d", m.Version, stateVersion)
	}
	if err == nil {
		s.remembered = m
	}
	return err
}
