package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Layer is settings, with where they came from.
type Layer struct {
	Settings Settings
	// Source is the source of each key that Sources lacks.
	Source  string
	Sources map[string]string
}

func (l *Layer) source(key string) string { return cmp.Or(l.Sources[key], l.Source) }

// Layers are the sources of one fleet's settings, in order of precedence.
type Layers []Layer

// Layers returns, in order of precedence, a fleet's entry, what was discovered of it, the flags, and the file's defaults.
// Discovery puts what a pod or its owner cannot do without above all these. The built-in defaults are below them.
func (c *Config) Layers(entry Entry, discovered ...Layer) Layers {
	return slices.Concat(Layers{entry.Layer}, discovered, c.defaults)
}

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
	if chosen.Owner.IsKnown() {
		spec.Owner.Namespace = id.Namespace
	}
	return spec, chosen.Limits(), nil
}

// Over returns s with what it leaves unknown taken from lower. Labels merge one by one. The
// entries of both calendars apply, so that a fleet's schedule does not hide a launch in the defaults.
func (s Settings) Over(lower Settings) Settings {
	merged := s
	for _, f := range fields() {
		if setting := f.in(&merged); setting.IsZero() {
			setting.Set(f.in(&lower))
		}
	}
	merged.Calendar = slices.Concat(s.Calendar, lower.Calendar)
	if s.Labels != nil && lower.Labels != nil {
		merged.Labels = maps.Clone(lower.Labels)
		maps.Copy(merged.Labels, s.Labels)
	}
	return merged
}

// Merge returns the settings in force. Layers that are each sound may put the
// minimum above the maximum. Then the bound of the lower layer gives way, and
// conflict says so.
func (layers Layers) Merge() (merged Settings, conflict error) {
	for i := range layers {
		merged = merged.Over(layers[i].Settings)
	}
	if merged.checkBounds() == nil {
		return merged, nil
	}
	bounds := &merged.Autoscaling
	low := slices.IndexFunc(layers, func(l Layer) bool { return l.Settings.Autoscaling.MinReplicas.IsKnown() })
	high := slices.IndexFunc(layers, func(l Layer) bool { return l.Settings.Autoscaling.MaxReplicas.IsKnown() })
	conflict = fmt.Errorf("minReplicas %d from %s is above maxReplicas %d from %s",
		bounds.MinReplicas.Or(0), layers[low].source(keyMinReplicas), bounds.MaxReplicas.Or(0), layers[high].source(keyMaxReplicas))
	if low <= high {
		bounds.MaxReplicas = bounds.MinReplicas
	} else {
		bounds.MinReplicas = bounds.MaxReplicas
	}
	return merged, conflict
}

func (s *Settings) checkBounds() error {
	least := s.Autoscaling.MinReplicas.Or(0)
	if most := s.Autoscaling.MaxReplicas.Or(least); least > most {
		return fmt.Errorf("%d is above maxReplicas %d", least, most)
	}
	return nil
}

const builtInSource = "built-in default"

// Origins lists each setting in force, built-in defaults included, with where it came from.
func (layers Layers) Origins() (origins []fleet.Origin) {
	merged, _ := layers.Merge()
	inForce, builtIn := merged.shown(), merged.shownDefaults()
	shown := make([]map[string]string, len(layers))
	for i := range layers {
		shown[i] = layers[i].Settings.shown()
	}
	for _, f := range fields() {
		key := f.key
		origin := fleet.Origin{Key: key, Value: inForce[key]}
		switch i := slices.IndexFunc(shown, func(values map[string]string) bool { return values[key] != "" }); {
		case i < 0: // The first layer may say why it could not tell, as of a limit that a pod keeps in a Secret.
			origin.Value, origin.Source = cmp.Or(builtIn[key], f.unset), cmp.Or(layers[0].Sources[key], builtInSource)
		case shown[i][key] == origin.Value:
			origin.Source = layers[i].source(key)
		case key == keyMinReplicas || key == keyMaxReplicas:
			origin.Source = fmt.Sprintf("the other bound, in place of %s from %s", shown[i][key], layers[i].source(key))
		default:
			origin.Source = layers[i].source(key) + ", and lower layers"
		}
		if origin.Value != "" {
			origins = append(origins, origin)
		}
	}
	return origins
}

// shownDefaults returns the text of the policy's defaults, some of which depend on what is set.
func (s *Settings) shownDefaults() map[string]string {
	defaults := new(FromPolicy(s.Policy())).shown()
	if threshold, ok := s.Limits().Threshold().Get(); ok {
		defaults[keyMaxRSS] = mebibytes{}.show(threshold) + " (80% of memory)"
	}
	if s.Autoscaling.MaxReplicas.Is(1) {
		defaults[keyMinReplicas] = "1"
	}
	return defaults
}

// shown returns, by key, the text of each setting that is set.
func (s *Settings) shown() map[string]string {
	shown := map[string]string{}
	for _, f := range fields() {
		if setting := f.in(s); !setting.IsZero() {
			shown[f.key] = setting.Interface().(showable).show()
		}
	}
	return shown
}
