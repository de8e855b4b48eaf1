package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// unknownKey refuses a value's key, and names the one that was most likely meant.
// That search waits until the error is shown, since a file of the wrong kind has thousands.
type unknownKey struct {
	at *node
	// siblings are the keys that its mapping takes.
	siblings []string
}

func (e unknownKey) Error() string {
	key := e.at.key.Value
	hint := nearest(key, e.siblings)
	// A key may be spelt right, and belong elsewhere.
	lastPart := "." + fold(key[strings.LastIndex(key, ".")+1:])
	elsewhere := slices.DeleteFunc(slices.Clone(e.at.doc.keys), func(path string) bool { return !strings.HasSuffix(fold(path), lastPart) })
	if len(elsewhere) > 0 && fold(hint) != fold(key) {
		hint = nearest(e.at.path(), elsewhere)
	}
	if strings.Contains(key, ":") {
		hint += ", and a space must follow a key's colon"
	} else if strings.Contains(key, ".") {
		hint += ", with its parts nested rather than joined by dots"
	}
	return "unknown key; the nearest valid key is " + hint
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
func syntaxError(err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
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
