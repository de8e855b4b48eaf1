package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// The refusal of an unknown key names the key that was most likely meant.

func (l *layerDecoder) refuseSetting(path string, v value) {
	keys := l.keys
	if l.root != "defaults" {
		keys = Keys()
	} else if path == "" && slices.Contains(entryKeys(), v.key) {
		l.refuse(v, errors.New("only a fleet's entry takes this key; move it under fleets"))
		return
	}
	sibling := nearest(v.key, children(keys, path))
	if home, ok := findKey(keys, v.key); ok && fold(sibling) != fold(v.key) {
		l.refuseKey(v, join(l.root, home))
		return
	}
	l.refuseKey(v, sibling)
}

func (d *fileDecoder) nearestAtTop(key string) string {
	if home, ok := findKey(d.keys, key); ok && !slices.Contains(entryKeys(), key) {
		return "defaults." + home
	}
	if home, ok := findKey(entryKeys(), key); ok {
		return "fleets[]." + home
	}
	return nearest(key, []string{"defaults", "fleets"})
}

// findKey returns the path of a key that is right in itself, but at the wrong level.
func findKey(keys []string, name string) (string, bool) {
	name = fold(name[strings.LastIndex(name, ".")+1:])
	for _, key := range keys {
		parts := strings.Split(key, ".")
		if i := slices.IndexFunc(parts, func(part string) bool { return fold(part) == name }); i >= 0 {
			return strings.Join(parts[:i+1], "."), true
		}
	}
	return "", false
}

func (w *walker) refuseKey(v value, nearest string) {
	hint := "the nearest valid key is " + nearest
	switch {
	case strings.Contains(v.key, "\u00a0"):
		hint = "replace its no-break spaces with plain ones"
	case strings.Contains(v.key, ":"):
		hint += ", and a space must follow a key's colon"
	case strings.Contains(v.key, "."):
		hint += ", with its parts nested rather than joined by dots"
	}
	w.refuse(v, fmt.Errorf("unknown key; %s", hint))
}

// nearest returns the candidate that is most like word.
func nearest(word string, candidates []string) string {
	word = fold(word)
	word = word[:min(len(word), 64)]
	distance := func(candidate string) int {
		candidate = fold(candidate)
		edits := levenshtein.ComputeDistance(word, candidate)
		if len(word) >= 3 && (strings.Contains(candidate, word) || strings.Contains(word, candidate)) {
			return edits // A part of a name, as "min" is, beats any name that is merely short.
		}
		return edits * 10
	}
	return slices.MinFunc(candidates, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
}

// fold makes camelCase, snake_case and kebab-case alike.
func fold(word string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(word, "_", ""), "-", ""))
}
