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
	builtIn := FromPolicy(merged.Policy())
	all := append(slices.Clip(layers), Layer{Settings: builtIn, Source: builtInSource})
	tables := make([][]row, len(all))
	for i := range all {
		tables[i] = all[i].Settings.rows()
	}
	inForce := merged.rows()
	inherit(inForce, tables[len(layers)])

	origins := make([]fleet.Origin, 0, len(inForce))
	for r, row := range inForce {
		switch value, set := row.show(); {
		case row.original != "":
		case set:
			origins = append(origins, fleet.Origin{Key: row.key, Value: value, Source: sourceOf(value, r, all, tables)})
		case row.unset != "":
			// The first layer may say why it could not tell, as of a limit that a pod keeps in a Secret.
			origins = append(origins, fleet.Origin{Key: row.key, Value: row.unset, Source: cmp.Or(all[0].Sources[row.key], builtInSource)})
		}
	}
	return origins
}

// sourceOf says which layer gave the value that is in force in row r of their tables.
func sourceOf(inForce string, r int, layers Layers, tables [][]row) string {
	for i, table := range tables {
		key := table[r].key
		switch value, set := table[r].show(); {
		case !set:
		case value == inForce:
			return layers[i].source(key)
		case key == keyMinReplicas || key == keyMaxReplicas:
			return fmt.Sprintf("the other bound, in place of %s from %s", value, layers[i].source(key))
		default:
			return layers[i].source(key) + ", and lower layers" // The value is merged from several, as labels are.
		}
	}
	return builtInSource
}
