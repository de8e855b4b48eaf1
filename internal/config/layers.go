package config

import (
	"cmp"
	"fmt"
	"slices"
)

// Layer is settings, with where they came from.
type Layer struct {
	Settings Settings
	// Source is the source of each key that Sources lacks.
	Source  string
	Sources map[string]string
}

func (l Layer) source(key string) string { return cmp.Or(l.Sources[key], l.Source) }

// Layers are all that bear on one fleet, the one that wins first.
type Layers []Layer

// Merge returns the settings in force. Layers that are each sound may put the
// minimum above the maximum. Then the bound of the lower layer gives way, and
// conflict says so.
func (layers Layers) Merge() (merged Settings, conflict error) {
	var lower Settings
	rows, lowerRows := merged.rows(), lower.rows()
	for i := range layers {
		lower = layers[i].Settings
		inherit(rows, lowerRows)
	}
	if !merged.boundsCross() {
		return merged, nil
	}
	low, high := layers.bounds()
	conflict = fmt.Errorf("minReplicas %d from %s is above maxReplicas %d from %s",
		merged.MinReplicas.Or(0), layers[low].source(keyMinReplicas), merged.MaxReplicas.Or(0), layers[high].source(keyMaxReplicas))
	if low <= high {
		merged.MaxReplicas = merged.MinReplicas
	} else {
		merged.MinReplicas = merged.MaxReplicas
	}
	return merged, conflict
}

// bounds returns the indexes of the layers that give the minimum and the maximum.
func (layers Layers) bounds() (low, high int) {
	return slices.IndexFunc(layers, func(l Layer) bool { return l.Settings.MinReplicas.IsKnown() }),
		slices.IndexFunc(layers, func(l Layer) bool { return l.Settings.MaxReplicas.IsKnown() })
}
