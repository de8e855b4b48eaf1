// Package history keeps each fleet's load, advice, findings and changes of
// size in one SQLite file. A [Store] writes it, and any number of [Reader]
// values, in any process, read it meanwhile.
package history

import (
	"context"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/apply"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Source is somewhere that history can be read from.
type Source interface {
	// Fleets lists every recorded fleet, in order of ID.
	Fleets(ctx context.Context) ([]Fleet, error)
	// Period returns what was recorded of a fleet from one time to another. It is empty for an unknown fleet.
	Period(ctx context.Context, id fleet.ID, from, to time.Time) (Period, error)
}

// Fleet is a fleet as it was last seen.
type Fleet struct {
	Namespace string    `json:"namespace"`
	Name      string    `json:"fleet"`
	Seen      time.Time `json:"seen"`
	Size      int       `json:"size"`
	Profile   Profile   `json:"profile"`
}

// ID returns the fleet's identity.
func (f *Fleet) ID() fleet.ID { return fleet.ID{Namespace: f.Namespace, Name: f.Name} }

// Profile is a fleet's settings and limits. Its JSON is part of the file's format.
type Profile struct {
	MinReplicas   int                `json:"minReplicas"`
	MaxReplicas   int                `json:"maxReplicas"`
	CellsTarget   recommend.Percent  `json:"cellsTarget"`
	MemoryTarget  recommend.Percent  `json:"memoryTarget"`
	CPUTarget     recommend.Percent  `json:"cpuTarget"`
	PeakTarget    recommend.Percent  `json:"peakTarget"`
	LatencyTarget time.Duration      `json:"latencyTargetNs"`
	UpWindow      time.Duration      `json:"upWindowNs"`
	UpCooldown    time.Duration      `json:"upCooldownNs"`
	DownWindow    time.Duration      `json:"downWindowNs"`
	DownCooldown  time.Duration      `json:"downCooldownNs"`
	LeadTime      time.Duration      `json:"leadTimeNs"`
	WebSockets    bool               `json:"websockets"`
	Strategy      recommend.Strategy `json:"strategy"`

	// CellCap and Threshold are the smallest of any node. IdleEviction is false if it is off on any.
	CellCap      poller.Optional[uint64] `json:"cellCap"`
	Threshold    poller.Optional[uint64] `json:"thresholdBytes"`
	IdleEviction poller.Optional[bool]   `json:"idleEviction"`
	// Routers are the nodes that are set to host no cells.
	Routers int `json:"routers,omitzero"`

	CostPerNodeHour poller.Optional[float64] `json:"costPerNodeHour"`
	Owner           apply.Owner              `json:"owner"`
}

// Hosts returns how many nodes carry cells in a fleet of some size.
func (p *Profile) Hosts(size int) int { return max(size-p.Routers, 0) }

func profileOf(view *fleet.View) Profile {
	s := &view.Spec.Settings
	p := Profile{
		MinReplicas: s.MinReplicas, MaxReplicas: s.MaxReplicas,
		CellsTarget: s.Targets.Cells, MemoryTarget: s.Targets.Memory, CPUTarget: s.Targets.CPU,
		PeakTarget: s.Targets.Peak, LatencyTarget: s.Targets.Latency,
		UpWindow: s.ScaleUp.Window, UpCooldown: s.ScaleUp.Cooldown,
		DownWindow: s.ScaleDown.Window, DownCooldown: s.ScaleDown.Cooldown,
		LeadTime: s.LeadTime, WebSockets: s.WebSockets, Strategy: s.Strategy,
		CellCap: view.Advice.Load.CellCap, Threshold: view.Advice.Load.Threshold,
		CostPerNodeHour: view.Spec.CostPerNodeHour, Owner: view.Spec.Owner,
	}
	for i := range view.Spec.Targets {
		if limits := &view.Spec.Targets[i].Limits; limits.MaxResidentCells.Is(0) {
			p.Routers++
		} else if !p.IdleEviction.Is(false) {
			p.IdleEviction = limits.IdleEviction.Else(p.IdleEviction)
		}
	}
	return p
}

// Settings returns the policy's settings for the fleet, with defaults filled in.
func (f *Fleet) Settings() recommend.Settings {
	p := &f.Profile
	return recommend.Settings{
		Namespace: f.Namespace, Fleet: f.Name, MinReplicas: p.MinReplicas, MaxReplicas: p.MaxReplicas,
		Targets: recommend.Targets{
			Cells: p.CellsTarget, Memory: p.MemoryTarget, CPU: p.CPUTarget, Latency: p.LatencyTarget, Peak: p.PeakTarget,
		},
		ScaleUp:    recommend.Pace{Window: p.UpWindow, Cooldown: p.UpCooldown},
		ScaleDown:  recommend.Pace{Window: p.DownWindow, Cooldown: p.DownCooldown},
		WebSockets: p.WebSockets, Strategy: p.Strategy, LeadTime: p.LeadTime,
	}.WithDefaults()
}

// Period is what was recorded of one fleet over some time. Each list is in order of time.
type Period struct {
	Samples  Samples   `json:"samples"`
	Advice   []Advice  `json:"advice"`
	Resizes  []Resize  `json:"resizes"`
	Findings []Finding `json:"findings"`
}

// Advice is one recommendation up or down, over the time that it pointed that way.
type Advice struct {
	ID     string           `json:"id"`
	Action recommend.Action `json:"action"`
	// Reason and From, the fleet's size, are as they were when the advice opened.
	Reason recommend.Reason `json:"reason"`
	From   int              `json:"from"`
	// To, the size asked for, and Summary are as they last stood.
	To      int    `json:"to"`
	Summary string `json:"summary"`
	// Urgent is true if the advice ever was.
	Urgent bool      `json:"urgent"`
	Since  time.Time `json:"since"`
	// Until is the poll that closed the advice or, while it is Open, the last one.
	Until time.Time `json:"until"`
	Open  bool      `json:"open"`
	// Shedding and Queueing are how long the fleet did so while the advice stood.
	Shedding time.Duration `json:"sheddingNs"`
	Queueing time.Duration `json:"queueingNs"`
}

// Resize is an observed change of a fleet's size.
type Resize struct {
	At   time.Time `json:"at"`
	From int       `json:"from"`
	To   int       `json:"to"`
}

// Finding is the latest spell of one finding, in the words that it last had.
type Finding struct {
	Code     recommend.Code     `json:"code"`
	Severity recommend.Severity `json:"severity"`
	Detail   string             `json:"detail"`
	Remedy   string             `json:"remedy"`
	Since    time.Time          `json:"since"`
	Until    time.Time          `json:"until"`
	// Open is true if the finding stood at the fleet's last poll.
	Open bool `json:"open"`
}

// Muted reports a finding that was recorded without its words. It is not to be shown, but the fault was as real as any.
func (f *Finding) Muted() bool { return f.Detail == "" }

func asks(action recommend.Action) bool {
	return action == recommend.ScaleUp || action == recommend.ScaleDown
}

// pollTime is on the wall clock, and as precise as the file.
func pollTime(view *fleet.View) time.Time {
	return fromMillis(view.Observation.Snapshot.Time.UnixMilli())
}

func fromMillis(ms int64) time.Time { return time.UnixMilli(ms).UTC() }
