package config

import (
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// rows returns the table, for a use that needs no spec.
func (s *Settings) rows() []row { return s.table(new(fleet.Spec)) }

// Over returns s with each unknown field taken from lower.
func (s Settings) Over(lower Settings) Settings {
	inherit(s.rows(), lower.rows())
	return s
}

func inherit(rows, lower []row) {
	for i, row := range rows {
		row.inherit(lower[i].field)
	}
}

// Spec returns a fleet of the given nodes under these settings, with the policy's
// defaults filled in. A limit that a node already has stands. The fleet's name and
// the poll interval are left to the caller.
func (s Settings) Spec(nodes []poller.Target) fleet.Spec {
	spec := s.specWithoutDefaults(nodes)
	spec.Settings = spec.Settings.WithDefaults()
	return spec
}

func (s Settings) specWithoutDefaults(nodes []poller.Target) fleet.Spec {
	spec := fleet.Spec{Targets: slices.Clone(nodes)}
	for _, row := range s.table(&spec) {
		row.toSpec()
	}
	var limits poller.Limits
	own, configured := appendLimitRows(nil, &limits), appendLimitRows(nil, &s.Limits)
	for i := range spec.Targets {
		node := &spec.Targets[i]
		limits = node.Limits
		inherit(own, configured)
		node.Limits, node.BearerTokenFile = limits, s.BearerTokenFile.Or(node.BearerTokenFile)
	}
	return spec
}

// Policy returns the part of [Settings.Spec] that the policy takes.
func (s Settings) Policy() recommend.Settings { return s.Spec(nil).Settings }

// FromPolicy is the reverse of [Settings.Policy]. It returns settings that others can be put over.
func FromPolicy(policy recommend.Settings) Settings { return fromSpec(fleet.Spec{Settings: policy}) }

func fromSpec(spec fleet.Spec) (s Settings) {
	for _, row := range s.table(&spec) {
		row.fromSpec()
	}
	return s
}

// PodDefaults returns the layer that goes under all others on Kubernetes: the
// defaults of [recommend.Settings.ForPods], for pods under these settings.
func (s Settings) PodDefaults(pods []poller.Target) Layer {
	spec := s.specWithoutDefaults(pods)
	defaults := FromPolicy(spec.Settings.ForPods(spec.Targets))
	if defaults.PeakMemoryTarget == s.PeakTarget {
		defaults.PeakMemoryTarget = poller.Optional[recommend.Percent]{} // That is the user's choice, and no default.
	}
	return Layer{Settings: defaults, Source: "default for the readiness gate"}
}
