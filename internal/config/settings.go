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
