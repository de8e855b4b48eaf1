package recommend

import (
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
	// Needed is the scale-down window's peak, kept for a removal that is made while nobody watches.
	Needed        int            `json:"needed,omitzero"`
	BeforeRemoval []storedMark   `json:"beforeRemoval,omitzero"`
	Undone        storedMark     `json:"undone,omitzero"`
	Reliefs       []storedRelief `json:"reliefs,omitzero"`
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

type storedRelief struct {
	Signal     Reason    `json:"signal"`
	Fired      time.Time `json:"fired"`
	Level      float64   `json:"level,omitzero"`
	OnTrial    bool      `json:"onTrial,omitzero"`
	Goal       float64   `json:"goal,omitzero"`
	Cells      float64   `json:"cells,omitzero"`
	Unrelieved int       `json:"unrelieved,omitzero"`
}

// MarshalJSON implements [json.Marshaler].
func (s State) MarshalJSON() ([]byte, error) {
	up, down := s.addition, s.removal
	c := checkpoint{
		Version: checkpointVersion, Seen: s.seen, Size: s.size,
		Up: storedAdvice{
			ID: up.id, Since: up.since, Size: up.size, Reason: up.reason,
			Evidence: up.evidence, At: up.confirmedAt, Urgent: up.urgent(),
		},
		Down:    storedAdvice{ID: down.id, Since: down.since, Size: down.size, At: down.steppedAt, Planned: down.planned},
		Hold:    storedAdvice{ID: s.holding.id, Since: s.holding.since},
		Changed: s.change.at, Added: s.change.addedAt, Ready: s.change.readyAt, Awaited: s.change.awaited,
		Refilled: s.refilled, Denied: s.denial.since, Needed: s.lastNeeded, Undone: storedMark{s.undone.at, s.undone.size},
	}
	for _, m := range s.beforeRemoval {
		c.BeforeRemoval = append(c.BeforeRemoval, storedMark{time.Unix(0, m.at).UTC(), m.n})
	}
	for _, r := range s.reliefs {
		c.Reliefs = append(c.Reliefs, storedRelief{r.name, r.firedAt, r.level, r.onTrial, r.goal, r.cellsGoal, r.unrelieved})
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
	d := durable{
		seen: c.Seen, size: c.Size,
		addition: addition{
			identity: identity{c.Up.ID, c.Up.Since}, size: c.Up.Size, reason: c.Up.Reason,
			evidence: c.Up.Evidence, confirmedAt: c.Up.At,
		},
		removal:  removal{identity{c.Down.ID, c.Down.Since}, c.Down.Size, c.Down.Planned, c.Down.At},
		holding:  identity{c.Hold.ID, c.Hold.Since},
		change:   change{at: c.Changed, addedAt: c.Added, readyAt: c.Ready, awaited: c.Awaited},
		refilled: c.Refilled, lastNeeded: c.Needed, undone: undone{c.Undone.At, c.Undone.Nodes},
	}
	if c.Up.Urgent {
		d.addition.urgentAt = c.Seen
	}
	if !c.Denied.IsZero() {
		d.denial = denial{since: c.Denied, last: c.Seen}
	}
	for _, m := range c.BeforeRemoval {
		d.beforeRemoval = append(d.beforeRemoval, mark{m.At.UnixNano(), m.Nodes})
	}
	for _, r := range c.Reliefs {
		d.reliefs = append(d.reliefs, relief{
			name: r.Signal, firedAt: r.Fired, level: r.Level, onTrial: r.OnTrial, goal: r.Goal, cellsGoal: r.Cells,
			unrelieved: r.Unrelieved,
		})
	}
	*s = State{durable: d}
	return nil
}
