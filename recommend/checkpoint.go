package recommend

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
)

const checkpointVersion = 1

// checkpoint is a State as users store it. Every later release must read it, so
// it has types of its own: add keys freely, and change none.
type checkpoint struct {
	Version  int                  `json:"version"`
	Seen     time.Time            `json:"seen,omitzero"`
	Size     poller.Optional[int] `json:"size"`
	Up       storedAdvice         `json:"up,omitzero"`
	Down     storedAdvice         `json:"down,omitzero"`
	Hold     storedAdvice         `json:"hold,omitzero"`
	Changed  time.Time            `json:"changed,omitzero"`
	Added    time.Time            `json:"added,omitzero"`
	Ready    time.Time            `json:"ready,omitzero"`
	Awaited  int                  `json:"awaited,omitzero"`
	Refilled bool                 `json:"refilled,omitzero"`
	Denied   time.Time            `json:"denied,omitzero"`
	// Needed is the scale-down window's peak, kept for a removal or a restart while nobody watches.
	Needed        int                  `json:"needed,omitzero"`
	BeforeRemoval []storedMark         `json:"beforeRemoval,omitzero"`
	Undone        storedMark           `json:"undone,omitzero"`
	Raised        storedMark           `json:"raised,omitzero"`
	Reliefs       []storedTrial        `json:"reliefs,omitzero"`
	Grew          time.Time            `json:"grew,omitzero"`
	AddedTo       int                  `json:"addedTo,omitzero"`
	Cooldown      upCooldown           `json:"cooldown,omitzero"`
	Removed       storedMark           `json:"removed,omitzero"`
	Disturbed     storedMark           `json:"disturbed,omitzero"`
	Floors        floors               `json:"floors,omitempty"`
	Baseline      uint64               `json:"baseline,omitzero"`
	Recorded      poller.Optional[int] `json:"recorded,omitzero"`
}

type storedAdvice struct {
	ID       string    `json:"id,omitzero"`
	Since    time.Time `json:"since,omitzero"`
	Size     int       `json:"size,omitzero"`
	Reason   Reason    `json:"reason,omitzero"`
	Evidence string    `json:"evidence,omitzero"`
	At       time.Time `json:"at,omitzero"`
	Urgent   bool      `json:"urgent,omitzero"`
	Planned  bool      `json:"planned,omitzero"`
}

type storedMark struct {
	At    time.Time `json:"at"`
	Nodes int       `json:"nodes"`
}

type storedTrial struct {
	Signal     Reason    `json:"signal"`
	Fired      time.Time `json:"fired"`
	Level      float64   `json:"level,omitzero"`
	OnTrial    bool      `json:"onTrial,omitzero"`
	Goal       float64   `json:"goal,omitzero"`
	Cells      float64   `json:"cells,omitzero"`
	Unrelieved int       `json:"unrelieved,omitzero"`
	Relieved   bool      `json:"relieved,omitzero"`
	TookCells  bool      `json:"tookCells,omitzero"`
	FirstSize  int       `json:"firstSize,omitzero"`
	Retried    bool      `json:"retried,omitzero"`
}

// MarshalJSON implements [json.Marshaler].
func (s State) MarshalJSON() ([]byte, error) {
	a, d := &s.assessing, &s.deciding
	up, down, change := &d.open.up, &d.open.down, &a.change
	c := checkpoint{
		Version: checkpointVersion, Seen: a.seen, Size: a.size, Recorded: a.recordedSize,
		Up: storedAdvice{
			ID: up.id, Since: up.since, Size: up.size, Reason: up.reason,
			Evidence: s.upEvidence, At: up.confirmedAt, Urgent: up.urgent(),
		},
		Down:    storedAdvice{ID: down.id, Since: down.since, Size: down.size, At: down.steppedAt, Planned: down.planned},
		Hold:    storedAdvice{ID: d.holding.id, Since: d.holding.since},
		Changed: change.at, Grew: change.grewAt, Awaited: change.awaited,
		Added: change.addedAt, Ready: change.readyAt, AddedTo: change.addedTo, Cooldown: change.cooldown,
		Removed: storedMark{change.removedAt, change.removedFrom}, Floors: d.Floors,
		Refilled: a.refilled, Baseline: a.baseline, Denied: d.denial.since,
		Needed: d.calm.lastNeeded,
	}
	for _, t := range a.trials {
		c.Reliefs = append(c.Reliefs, storedTrial{
			t.signal, t.firedAt, t.level, t.open, t.goal, t.cellsGoal, t.failures, t.relieved, t.tookCells, t.firstSize, t.retried,
		})
	}
	return json.Marshal(c)
}

// UnmarshalJSON implements [json.Unmarshaler]. It refuses the state of a newer release.
func (s *State) UnmarshalJSON(data []byte) error {
	var c checkpoint
	if err := json.Unmarshal(data, &c); err != nil {
		return err
	}
	if c.Version != checkpointVersion {
		return fmt.Errorf("the policy's state has version %d, and this release reads version %d", c.Version, checkpointVersion)
	}
	*s = State{assessing: c.assessing(), deciding: c.deciding(), upEvidence: c.Up.Evidence}
	return nil
}

func (c *checkpoint) assessing() assessMemory {
	m := assessMemory{
		seen: c.Seen, size: c.Size, recordedSize: c.Recorded.Else(c.Size), baseline: c.Baseline, refilled: c.Refilled,
		change: change{
			at: c.Changed, grewAt: cmp.Or(c.Grew, c.Added), awaited: c.Awaited,
			addedAt: c.Added, readyAt: c.Ready, addedTo: c.AddedTo, cooldown: c.Cooldown,
			removedAt: c.Removed.At, removedFrom: c.Removed.Nodes,
		},
	}
	if last := len(c.BeforeRemoval) - 1; last >= 0 && c.Removed.At.IsZero() && c.Disturbed.At.IsZero() {
		m.change.removedAt = c.BeforeRemoval[last].At // The first release kept no other record of a removal.
	}
	for _, t := range c.Reliefs {
		m.trials = append(m.trials, trial{
			signal: t.Signal, firedAt: t.Fired, level: t.Level, open: t.OnTrial, goal: t.Goal, cellsGoal: t.Cells,
			failures: t.Unrelieved, relieved: t.Relieved, tookCells: t.TookCells, retried: t.Retried,
			firstSize: cmp.Or(t.FirstSize, when(t.OnTrial, c.Size.Or(0))),
		})
	}
	return m
}

func (c *checkpoint) deciding() decideMemory {
	m := decideMemory{
		open: openAdvice{
			up:   addition{identity: identity{c.Up.ID, c.Up.Since}, size: c.Up.Size, reason: c.Up.Reason, confirmedAt: c.Up.At},
			down: removal{identity{c.Down.ID, c.Down.Since}, c.Down.Size, c.Down.Planned, c.Down.At},
		},
		holding:  identity{c.Hold.ID, c.Hold.Since},
		evidence: evidence{calm: calm{lastNeeded: c.Needed}, kept: kept{Floors: c.Floors}},
	}
	if c.Up.Urgent {
		m.open.up.urgentAt = c.Seen
	}
	if !c.Denied.IsZero() {
		m.denial = denial{since: c.Denied, last: c.Seen}
	}
	for _, mark := range c.BeforeRemoval {
		m.Floors = m.Floors.with(floor{mark.Nodes, mark.At.Add(cellsReturnWithin), hiddenLoad})
	}
	m.Floors = m.Floors.with(floor{c.Undone.Nodes, c.Undone.At.Add(keptAfterUndoing), undoneRemoval})
	m.Floors = m.Floors.with(floor{c.Raised.Nodes, c.Raised.At.Add(RaisedFor), raisedSchedule})
	return m
}
