package recommend

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// version1 has the keys of a saved state that version 2 lacks, or reads differently.
type version1 struct {
	Up struct {
		Evidence string `json:"evidence"`
		Urgent   bool   `json:"urgent"`
	} `json:"up"`
	Added    time.Time `json:"added"`
	Ready    time.Time `json:"ready"`
	Cooldown int       `json:"cooldown"`
	Reliefs  []struct {
		Signal     Reason    `json:"signal"`
		Fired      time.Time `json:"fired"`
		OnTrial    bool      `json:"onTrial"`
		Goal       float64   `json:"goal"`
		Cells      float64   `json:"cells"`
		Unrelieved int       `json:"unrelieved"`
		Retried    bool      `json:"retried"`
	} `json:"reliefs"`
	Denied        time.Time `json:"denied"`
	BeforeRemoval []mark1   `json:"beforeRemoval"`
	Disturbed     mark1     `json:"disturbed"`
	Removed       mark1     `json:"removed"`
	Undone        mark1     `json:"undone"`
	Raised        mark1     `json:"raised"`
}

type mark1 struct {
	At    time.Time `json:"at"`
	Nodes int       `json:"nodes"`
}

// migrateVersion1 completes a memory into which the keys that both versions share have been read.
func (m *memory) migrateVersion1(data []byte) error {
	var old version1
	if err := json.Unmarshal(data, &old); err != nil {
		return err
	}
	m.Recorded, m.Evidence = m.Recorded.Else(m.Size), old.Up.Evidence
	if old.Up.Urgent {
		m.Up.UrgentAt = m.Seen
	}
	if !old.Denied.IsZero() {
		m.HeldBack = heldBack{Since: old.Denied, Last: m.Seen}
	}
	m.GrewAt, m.RemovedAt, m.RemovedFrom = cmp.Or(m.GrewAt, old.Added), old.Removed.At, old.Removed.Nodes
	const fromReady, fromChange = 0, 1
	switch {
	case old.Cooldown == fromReady && !old.Added.IsZero():
		m.CooldownFrom = cmp.Or(old.Ready, old.Added.Add(roster.LongestBoot))
	case old.Cooldown == fromChange:
		m.CooldownFrom = old.Added
	}

	m.Budgets = budgets{}
	for _, r := range old.Reliefs {
		m.Budgets[r.Signal] = budget{
			Spent: min(r.Unrelieved+when(r.OnTrial, 1), additionsEach), AskedAt: r.Fired,
			ReliefLevel: r.Goal, EarningDemand: r.Cells * (1 + moreDemand), Retried: r.Retried,
		}
	}

	for _, mark := range old.BeforeRemoval {
		m.Floors = m.Floors.with(floor{mark.Nodes, mark.At.Add(cellsReturnWithin), hiddenLoad})
		if old.Removed.At.IsZero() && old.Disturbed.At.IsZero() {
			m.RemovedAt = mark.At // A folder of format 1 has no other record of a removal.
		}
	}
	m.Floors = m.Floors.with(floor{old.Undone.Nodes, old.Undone.At.Add(keptAfterUndoing), undoneRemoval})
	m.Floors = m.Floors.with(floor{old.Raised.Nodes, old.Raised.At.Add(RaisedFor), raisedSchedule})
	return nil
}
