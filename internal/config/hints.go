package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

var indexPattern = regexp.MustCompile(`\[\d+\]`)

// unknownKey refuses the key at a place, and names the one of keys that was most likely meant.
func unknownKey(at *place, keys []string) error {
	key, section := at.node.Value, strings.TrimPrefix(indexPattern.ReplaceAllString(at.parent.path(), "[]")+".", ".")
	hint := nearestKey(key, section, keys)
	if strings.Contains(key, ":") {
		hint += ", and a space must follow a key's colon"
	} else if strings.Contains(key, ".") {
		hint += ", with its parts nested rather than joined by dots"
	}
	return fmt.Errorf("unknown key; the nearest valid key is %s", hint)
}

// nearestKey returns a key of the section, which ends in a dot, or the path of one that is spelt right but belongs elsewhere.
func nearestKey(key, section string, keys []string) string {
	if strings.Contains(section, ".calendar") {
		return nearest(key, []string{"days", "from", "until", "nodes", "atMost", "load", "note"})
	}
	var siblings, elsewhere []string
	for _, path := range keys {
		if rest, ok := strings.CutPrefix(path, section); ok {
			sibling, _, _ := strings.Cut(rest, ".")
			siblings = append(siblings, strings.TrimSuffix(sibling, "[]"))
		}
		if strings.HasSuffix(fold(path), "."+fold(key[strings.LastIndex(key, ".")+1:])) {
			elsewhere = append(elsewhere, path)
		}
	}
	if len(siblings) == 0 { // An anchor can be written in one section, and used in another.
		siblings = keys
	}
	if sibling := nearest(key, siblings); len(elsewhere) == 0 || fold(sibling) == fold(key) {
		return sibling
	}
	return nearest(section+key, elsewhere)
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

// showKey returns a key for a message. A mistyped line can turn a value into a key, so only the part before a colon is shown.
func showKey(key string) string {
	key, _, _ = strings.Cut(key, ":")
	if quoted := quote(key); quoted != `"`+key+`"` || key == "" {
		return quoted
	}
	return key
}

// syntaxError adds the usual cause to those of the parser's messages that do not give one.
func syntaxError(message string) error {
	if strings.HasPrefix(message, "found ") { // The parser leaves out the number of the first line.
		message = "line 1: " + message
	}
	switch {
	case strings.Contains(message, "exceeded max depth"):
		return fmt.Errorf("nested deeper than the limit of %d levels", maxDepth)
	case strings.Contains(message, "UTF-"), strings.Contains(message, "control characters"):
		message += "; save the file as UTF-8 text"
	case !strings.Contains(message, "end of stream") && !strings.Contains(message, "anchor"):
		message += "; from there on, indent with plain spaces, and quote a value that has brackets, a colon or a leading symbol"
	}
	return fmt.Errorf("not valid YAML or JSON: %s", message)
}
