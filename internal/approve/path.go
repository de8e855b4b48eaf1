package approve

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// fieldPath is the keys and list indexes that lead to a field.
type fieldPath []string

var (
	listIndex = regexp.MustCompile(`\[(\d+)\]`)
	plainKey  = regexp.MustCompile(`^[\pL\pN_-]+$`)
)

// parsePath reads "spec.pools[0].replicas", with or without JSONPath's leading dot.
func parsePath(text string) (fieldPath, error) {
	path := strings.Split(listIndex.ReplaceAllString(strings.TrimPrefix(text, "."), ".$1"), ".")
	for _, key := range path {
		if !plainKey.MatchString(key) {
			return nil, fmt.Errorf("path %q is not a dotted path, as in spec.replicas or spec.pools[0].replicas", text)
		}
	}
	return path, nil
}

// pointer returns the path as a JSON Pointer. No key holds a character that would need escaping.
func (p fieldPath) pointer() string { return "/" + strings.Join(p, "/") }

func (p fieldPath) entersList() bool {
	return slices.ContainsFunc(p, func(key string) bool {
		_, err := strconv.ParseUint(key, 10, 0)
		return err == nil
	})
}
