package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
)

var indexPattern = regexp.MustCompile(`\[\d+\]`)

// unknownKey refuses the key at a place, and names the one of keys that was most likely meant.
func unknownKey(at *place, value *yaml.Node, keys []string) error {
	key, section := at.node.Value, strings.TrimPrefix(indexPattern.ReplaceAllString(at.parent.path(), "[]")+".", ".")
	hint := "the nearest valid key is " + nearestKey(key, section, keys)
	switch {
	case strings.Contains(key, "\u00a0"):
		hint = "replace its no-break spaces with plain ones"
	case strings.Contains(key, ":"):
		hint += ", and a space must follow a key's colon"
	case strings.Contains(key, "."):
		hint += ", with its parts nested rather than joined by dots"
	case isMissing(value) && at.parent.node.Style == yaml.FlowStyle:
		hint = "between { and }, put quotes around a value that has a comma"
	}
	return errors.New("unknown key; " + hint)
}

// nearestKey returns a key of the section, which ends in a dot, or the path of one that is spelt right but belongs elsewhere.
func nearestKey(key, section string, keys []string) string {
	if strings.Contains(section, ".calendar") {
		synonyms := map[string]string{"start": "from", "end": "until", "to": "until", "replicas": "nodes", "size": "nodes", "max": "atMost", "maxreplicas": "atMost"}
		return cmp.Or(synonyms[fold(key)], nearest(key, []string{"days", "from", "until", "nodes", "atMost", "load", "note"}))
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
func syntaxError(err error, text string) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	switch pasted := findPasted(text); {
	case strings.Contains(message, "exceeded max depth"):
		return fmt.Errorf("nested deeper than the limit of %d levels", maxDepth)
	case pasted != "":
		message += "; " + pasted
	case strings.Contains(message, "UTF-"), strings.Contains(message, "control characters"):
		message += "; save the file as UTF-8 text"
	case strings.Contains(message, "cannot start any token"), strings.Contains(message, "tab character"):
		message += "; indent with spaces, not tabs, and quote a value that starts with a symbol"
	case strings.Contains(message, "did not find expected"), strings.Contains(message, "are not allowed in this context"):
		message += "; from there on, check the indentation, and quote a value that has brackets or a colon"
	}
	return fmt.Errorf("not valid YAML or JSON: %s", message)
}

// findPasted describes the first thing in a text that was probably pasted with it. The parser reports these elsewhere, or nowhere.
func findPasted(text string) string {
	for i, line := range strings.Split(text, "\n") {
		switch line = strings.TrimLeft(line, " \t"); {
		case strings.HasPrefix(line, "```"):
			return fmt.Sprintf("remove the Markdown fence on line %d", i+1)
		case strings.HasPrefix(line, "//"):
			return fmt.Sprintf("remove the // comment on line %d", i+1)
		case strings.Contains(line, "\u00a0") && !strings.HasPrefix(line, "#"):
			return fmt.Sprintf("replace the no-break space on line %d with a plain one", i+1)
		}
	}
	return ""
}
