package config

import (
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// OverRecorded lays a fleet's entry, and the defaults, over the settings that its metrics recorded.
// It is for a fleet that is read from Prometheus and not polled, so the spec has no targets.
func (c *Config) OverRecorded(id fleet.ID, recorded recommend.Settings) (fleet.Spec, poller.Limits, error) {
	entry := Entry{ID: id}
	if i := slices.IndexFunc(c.Entries, func(e Entry) bool { return e.ID == id }); i >= 0 {
		entry = c.Entries[i]
	}
	chosen, err := c.Layers(entry).Merge()
	if err != nil {
		return fleet.Spec{}, poller.Limits{}, err
	}
	spec := chosen.Over(FromPolicy(recorded)).Spec(nil)
	if chosen.Owner != nil {
		spec.Owner.Namespace = id.Namespace
	}
	return spec, chosen.Limits, nil
}
