// Package discovery finds each fleet's nodes, and merges its settings.
package discovery

import (
	"time"

	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Cluster is an orchestrator that knows of fleets.
type Cluster interface {
	// Fleets returns the fleets as last seen, without blocking on the network.
	Fleets() []Found
	// Changed receives a value when Fleets may have changed.
	Changed() <-chan struct{}
}

// Found is a fleet as a [Cluster] sees it.
type Found struct {
	ID fleet.ID
	// Targets carry the limits that each pod itself sets, which no configuration overrides.
	Targets    []poller.Target
	PodSources PodSources
	// HiddenCap and HiddenThreshold, when not empty, say why a pod may set that limit out of sight.
	HiddenCap, HiddenThreshold string
	Workload                   recommend.Workload
	WorkloadName               string
	// Settings are those of the fleet's owner, which Source names.
	Settings config.Settings
	Source   string
	// HiddenSettings, when not empty, says why the owner's settings cannot be read.
	HiddenSettings string
	// Schedule has what an autoscaler's cron triggers say. ScheduleZone is their zone, which any configured one beats.
	Schedule     config.Layer
	ScheduleZone *time.Location
	// Least and Most are the sizes that the owner accepts, whatever the configuration says.
	Least, Most Bound
	// Ceiling is an autoscaler's. It counts as the maximum too, but a person can raise it.
	Ceiling Bound
	Owner   fleet.Owner
	// OwnerFor completes an owner that the configuration names with what the
	// cluster knows of it, such as its present value. It may be nil.
	OwnerFor func(configured fleet.Owner) fleet.Owner
	// Stale, when not empty, says why all this may be out of date.
	Stale string
}

// PodSources say where the pods' port and each of their limits came from, or why one is unknown.
type PodSources struct{ Port, Cap, Memory, Threshold, CPUs, IdleEviction, ReadinessGate string }

// Bound is a limit on a fleet's size. The zero Bound is none.
type Bound struct {
	Replicas int
	// Source names the field that demands it, and that field's object.
	Source string
}
