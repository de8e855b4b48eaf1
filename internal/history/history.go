// Package history keeps each fleet's load, advice, findings and changes of
// size in one SQLite file. A [Store] writes it, and any number of [Reader]
// values, in any process, read it meanwhile.
package history

import (
	"context"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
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
	// Cluster is the cluster or site that the fleet is in. It is empty when none was named.
	Cluster   string    `json:"cluster"`
	Namespace string    `json:"namespace"`
	Name      string    `json:"fleet"`
	Seen      time.Time `json:"seen"`
	Size      int       `json:"size"`
	Live      Live      `json:"live"`
	Profile   Profile   `json:"profile"`
}

// ID returns the fleet's identity within its cluster.
func (f *Fleet) ID() fleet.ID { return fleet.ID{Namespace: f.Namespace, Name: f.Name} }

// Settings returns the policy's settings for the fleet, with defaults filled in.
func (f *Fleet) Settings() recommend.Settings {
	s := f.Profile.Settings
	s.Namespace, s.Fleet = f.Namespace, f.Name
	return s.WithDefaults()
}

// Sizing returns what a plan needs to know of the fleet.
func (f *Fleet) Sizing() fleet.Sizing {
	return fleet.Sizing{Settings: f.Settings(), Capacity: f.Profile.Capacity, Calendar: f.Profile.Calendar(), Size: f.Size, IdleEviction: f.Profile.IdleEviction}
}

// Live is the live advice at a fleet's last poll, in the terms of [recommend.Recommendation].
// Action is empty where there is no record of it. Its JSON is stored: add keys freely, and change none.
type Live struct {
	Action      recommend.Action     `json:"action"`
	Reason      recommend.Reason     `json:"reason"`
	Urgent      bool                 `json:"urgent"`
	Recommended poller.Optional[int] `json:"recommended"`
	Required    poller.Optional[int] `json:"required"`
	SafeSize    int                  `json:"safeSize"`
	Doubts      []recommend.Doubt    `json:"doubts"`
	Steps       []fleet.Step         `json:"steps"`
	Learned     recommend.Learned    `json:"learned,omitzero"`
	// SizeUnknown is true when the fleet's Size is only the number of nodes listed.
	SizeUnknown bool `json:"sizeUnknown"`
	// Removed is true once the daemon has run without the fleet.
	Removed bool `json:"removed"`
}

// Profile is a fleet's settings and limits. Its JSON is stored: add keys freely, and change none.
type Profile struct {
	// Settings and Capacity are stored whole, under the names of their fields, so a new field needs no change here.
	Settings recommend.Settings `json:"settings"`
	Capacity recommend.Capacity `json:"capacity"`
	// IdleEviction is as in [recommend.Assessment]. Like Capacity, it holds what was learned too.
	IdleEviction poller.Optional[bool] `json:"idleEviction"`
	// NodeMemoryBytes is the smallest memory limit of any node that hosts cells.
	NodeMemoryBytes poller.Optional[uint64]  `json:"nodeMemoryBytes"`
	CostPerNodeHour poller.Optional[float64] `json:"costPerNodeHour"`
	Currency        string                   `json:"currency"`
	Owner           fleet.Owner              `json:"owner"`
	Labels          map[string]string        `json:"labels,omitempty"`
	// PrometheusURL is the Prometheus that the daemon reads, if any.
	PrometheusURL string `json:"prometheusURL,omitempty"`
	// GateOff is true if celld's readiness gate is known to be off on every node.
	GateOff bool `json:"gateOff,omitempty"`
	// Timezone is unset unless one was chosen. Floors are the entries of the fleet's calendar.
	Timezone calendar.Zone    `json:"timezone,omitzero"`
	Floors   []calendar.Entry `json:"calendar,omitempty"`
}

// Calendar returns the fleet's floors, in its zone.
func (p *Profile) Calendar() calendar.Calendar {
	return calendar.Calendar{Zone: p.Timezone.Location(), Entries: p.Floors}
}

// Hosts returns how many nodes carry cells in a fleet of some size.
func (p *Profile) Hosts(size int) int { return max(size-p.Capacity.Routers, 0) }

// Choose sets the parts of a profile that people choose, and that no node reports.
func (p *Profile) Choose(spec *fleet.Spec) {
	p.Settings, p.CostPerNodeHour, p.Currency, p.Owner = spec.Settings, spec.CostPerNodeHour, spec.Currency, spec.Owner
	p.Timezone, p.Floors, p.Labels = calendar.ZoneOf(spec.Timezone), spec.Floors, spec.Labels
}

// Period is what was recorded of one fleet over some time. Each list is in order of time.
type Period struct {
	Samples  Samples   `json:"samples"`
	Advice   []Advice  `json:"advice"`
	Resizes  []Resize  `json:"resizes"`
	Findings []Finding `json:"findings"`
	// Warnings are whole sentences about what could not be read.
	Warnings []string `json:"warnings,omitempty"`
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
	// DeclinedBy describes the calendar's floor or ceiling that ended the advice, if one did.
	DeclinedBy string `json:"declinedBy"`
}

// Resize is an observed change of a fleet's size.
type Resize struct {
	At   time.Time `json:"at"`
	From int       `json:"from"`
	To   int       `json:"to"`
}

// Finding is the latest spell of one finding, in the words that it last had.
type Finding struct {
	Code     recommend.Code          `json:"code"`
	Severity recommend.Severity      `json:"severity"`
	Detail   string                  `json:"detail"`
	Remedy   string                  `json:"remedy"`
	Command  poller.Optional[string] `json:"command"`
	Since    time.Time               `json:"since"`
	Until    time.Time               `json:"until"`
	// Open is true if the finding stood at the fleet's last poll.
	Open bool `json:"open"`
	// Muted is true if people chose not to be shown it. Its words are not recorded, but the fault was as real as any.
	Muted bool `json:"muted,omitempty"`
}

// findingLull is the longest that a finding may clear for and still be in the same spell.
const findingLull = time.Hour

// AddFinding takes in a later sight of a finding, which goes on with its spell or starts a new one.
func (p *Period) AddFinding(later Finding) {
	i := slices.IndexFunc(p.Findings, func(f Finding) bool { return f.Code == later.Code })
	if i < 0 {
		p.Findings = append(p.Findings, later)
		return
	}
	if later.Since.Sub(p.Findings[i].Until) <= findingLull {
		later.Since = p.Findings[i].Since
	}
	p.Findings[i] = later
}
