package config

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

const builtInSource = "built-in default"

// Origins lists each setting in force, built-in defaults included, with where it came from.
func (layers Layers) Origins() []fleet.Origin {
	merged, _ := layers.Merge()
	// Some of the policy's defaults depend on what is set.
	builtIn := Layer{Settings: FromPolicy(merged.Policy()), Source: builtInSource}
	inForce := merged.rows()
	origins := make([]fleet.Origin, len(inForce))
	var current Settings
	rows := current.rows()
	for _, layer := range append(slices.Clip(layers), builtIn) {
		current = layer.Settings
		for r, row := range rows {
			if origins[r].Key == "" {
				origins[r] = originIn(layer, row, inForce[r])
			}
		}
	}
	for r, row := range inForce {
		if origins[r].Key == "" && row.unset != "" {
			// The first layer may say why it could not tell, as of a limit that a pod keeps in a Secret.
			origins[r] = fleet.Origin{Key: row.key, Value: row.unset, Source: cmp.Or(layers[0].Sources[row.key], builtInSource)}
		}
	}
	return slices.DeleteFunc(origins, func(origin fleet.Origin) bool { return origin.Key == "" })
}

// originIn returns the origin of a setting that no higher layer has, or the zero Origin if this one lacks it too.
func originIn(layer Layer, own, inForce row) fleet.Origin {
	value, set := own.show()
	if !set || own.original != "" {
		return fleet.Origin{}
	}
	origin := fleet.Origin{Key: own.key, Value: value, Source: layer.source(own.key)}
	switch merged, set := inForce.show(); {
	case !set || merged == value:
	case own.key == keyMinReplicas || own.key == keyMaxReplicas:
		origin.Value, origin.Source = merged, fmt.Sprintf("the other bound, in place of %s from %s", value, origin.Source)
	default: // The value is merged from several layers, as labels are.
		origin.Value, origin.Source = merged, origin.Source+", and lower layers"
	}
	return origin
}
