package fleet

import (
	"fmt"
	"slices"
	"strings"
)

// Label chooses the fleets that have one label with exactly one value. An empty
// Value chooses those without the label, as it does in Prometheus.
type Label struct{ Name, Value string }

// UnmarshalText reads NAME=VALUE. The value may be in double quotes, as in PromQL.
func (l *Label) UnmarshalText(text []byte) error {
	name, value, found := strings.Cut(string(text), "=")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	if !found || name == "" || strings.HasSuffix(name, "!") || strings.HasPrefix(value, "~") {
		return fmt.Errorf("%q is not a label and its whole value, such as team=chat", text)
	}
	if len(value) > 1 && value[0] == '"' && value[len(value)-1] == '"' {
		value = value[1 : len(value)-1]
	}
	*l = Label{name, value}
	return nil
}

func (l Label) String() string { return l.Name + "=" + l.Value }

// Matches reports whether a fleet with these labels has l.
func (l Label) Matches(labels map[string]string) bool { return labels[l.Name] == l.Value }

// Selector chooses fleets by label. An empty one chooses them all.
type Selector []Label

// Matches reports whether a fleet has, for every name in the selector, one of the values given for that name.
func (s Selector) Matches(labels map[string]string) bool {
	for _, wanted := range s {
		if !slices.ContainsFunc(s, func(l Label) bool { return l.Name == wanted.Name && l.Matches(labels) }) {
			return false
		}
	}
	return true
}
