package config

import "strings"

// settingKeys returns the path of every key that both "defaults" and a fleet's entry take.
func settingKeys() []string {
	var keys []string
	for _, row := range new(Settings).rows() {
		if len(row.parts) == 0 {
			keys = append(keys, row.key)
		}
		for _, part := range row.parts {
			keys = append(keys, join(row.key, part))
		}
	}
	return keys
}

// entryKeys returns the keys that only a fleet's entry takes.
func entryKeys() []string { return []string{"name", "namespace", "targets", "dns", "targetFiles"} }

// Keys returns the dotted path of every key of a fleet's entry.
func Keys() []string { return append(entryKeys(), settingKeys()...) }

// children returns the keys directly under path.
func children(keys []string, path string) []string {
	if path != "" {
		path += "."
	}
	var names []string
	for _, key := range keys {
		if rest, ok := strings.CutPrefix(key, path); ok {
			name, _, _ := strings.Cut(rest, ".")
			names = append(names, name)
		}
	}
	return names
}

func findRow(rows []row, key string) (row, bool) {
	for _, row := range rows {
		if row.key == key {
			return row, true
		}
	}
	return row{}, false
}
