package fleet

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Path is the keys and list indexes that lead to a field.
type Path []string

var (
	listIndex = regexp.MustCompile(`\[(\d+)\]`)
	plainKey  = regexp.MustCompile(`^[\pL\pN_-]+$`)
)

// ParsePath reads "spec.pools[0].replicas", with or without JSONPath's leading dot.
func ParsePath(text string) (Path, error) {
	path := strings.Split(listIndex.ReplaceAllString(strings.TrimPrefix(text, "."), ".$1"), ".")
	for _, key := range path {
		if !plainKey.MatchString(key) {
			return nil, fmt.Errorf("path %q is not a dotted path, as in spec.replicas or spec.pools[0].replicas", text)
		}
	}
	return path, nil
}

// Pointer returns the path as a JSON Pointer. No key holds a character that would need escaping.
func (p Path) Pointer() string { return "/" + strings.Join(p, "/") }

// EntersList reports whether the path has a list index.
func (p Path) EntersList() bool {
	return slices.ContainsFunc(p, func(key string) bool {
		_, err := strconv.ParseUint(key, 10, 0)
		return err == nil
	})
}
