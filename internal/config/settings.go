// Package config reads and validates the configuration.
package config

import (
	"time"

	"github.com/celld-exporter/celld-exporter/internal/apply"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Settings is one layer of a fleet's settings: its entry, what Kubernetes says,
// or the defaults. An unknown field leaves the choice to the next layer.
type Settings struct {
	BearerTokenFile poller.Optional[string]
	WebSockets      poller.Optional[bool]
	Limits          poller.Limits

	MinReplicas, MaxReplicas                         poller.Optional[int]
	CellsTarget, MemoryTarget, CPUTarget, PeakTarget poller.Optional[recommend.Percent]
	LatencyTarget                                    poller.Optional[time.Duration]
	LatencyQuery                                     poller.Optional[string]
	ScaleUpWindow, ScaleUpCooldown                   poller.Optional[time.Duration]
	ScaleDownWindow, ScaleDownCooldown               poller.Optional[time.Duration]
	Strategy                                         poller.Optional[recommend.Strategy]
	LeadTime                                         poller.Optional[time.Duration]

	// Owner is nil when unset.
	Owner           *apply.Owner
	CostPerNodeHour poller.Optional[float64]
	// MutedFindings is nil when unset.
	MutedFindings []recommend.Code
}

// Over returns s with each unknown field taken from lower.
func (s Settings) Over(lower Settings) Settings {
	for _, row := range scalars {
		row.inherit(&s, &lower)
	}
	if s.Owner == nil {
		s.Owner = lower.Owner
	}
	if s.MutedFindings == nil {
		s.MutedFindings = lower.MutedFindings
	}
	return s
}

// Policy returns the settings that the policy takes, with its defaults filled
// in. The fleet's name and the poll interval are left to the caller.
func (s Settings) Policy() recommend.Settings {
	return recommend.Settings{
		MinReplicas: s.MinReplicas.Or(0),
		MaxReplicas: s.MaxReplicas.Or(0),
		Targets: recommend.Targets{
			Cells:   s.CellsTarget.Or(0),
			Memory:  s.MemoryTarget.Or(0),
			CPU:     s.CPUTarget.Or(0),
			Latency: s.LatencyTarget.Or(0),
			Peak:    s.PeakTarget.Or(0),
		},
		ScaleUp:       recommend.Pace{Window: s.ScaleUpWindow.Or(0), Cooldown: s.ScaleUpCooldown.Or(0)},
		ScaleDown:     recommend.Pace{Window: s.ScaleDownWindow.Or(0), Cooldown: s.ScaleDownCooldown.Or(0)},
		WebSockets:    s.WebSockets.Or(false),
		Strategy:      s.Strategy.Or(""),
		LeadTime:      s.LeadTime.Or(0),
		MutedFindings: s.MutedFindings,
	}.WithDefaults()
}

// boundsCross reports whether the minimum is above the maximum.
func (s Settings) boundsCross() bool {
	maximum, ok := s.MaxReplicas.Get()
	return ok && s.MinReplicas.Or(0) > maximum
}
