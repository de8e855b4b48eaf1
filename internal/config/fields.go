package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
)

// These are the types of the fields of [Settings]. Each decodes itself from the file, and shows itself to people.

// Setting is a single value of type T, which may be unknown. K says how it is spelt.
type Setting[T comparable, K kind[T]] struct{ poller.Optional[T] }

// kind parses one kind of value. It may have a show method too, where [fmt.Sprint] would not do.
type kind[T any] interface {
	parse(text string) (T, error)
}

// Set makes the value known.
func (s *Setting[T, K]) Set(value T) { s.Optional = poller.Known(value) }

func (s *Setting[T, K]) setUnlessZero(value T) {
	if zero := new(T); value != *zero {
		s.Set(value)
	}
}

// UnmarshalYAML reads the value as it was typed, whatever type YAML would give it.
func (s *Setting[T, K]) UnmarshalYAML(node *yaml.Node) error {
	switch {
	case isMissing(node):
		return faultAt(node, errors.New("the value is missing"))
	case node.Kind != yaml.ScalarNode:
		return faultAt(node, fmt.Errorf("expected a single value, but found %s", describe(node)))
	}
	return faultAt(node, s.parse(node.Value))
}

func (s *Setting[T, K]) parse(text string) error {
	var k K
	value, err := k.parse(strings.TrimSpace(text))
	if err == nil {
		s.Set(value)
	}
	return err
}

func (s Setting[T, K]) show() string {
	value, _ := s.Get()
	if k, ok := any(new(K)).(interface{ show(T) string }); ok {
		return k.show(value)
	}
	return fmt.Sprint(value)
}

// values is a [list] of single values.
type values[T comparable, K kind[T]] []T

func (v *values[T, K]) UnmarshalYAML(decode func(any) error) error {
	var settings list[Setting[T, K]]
	if err := decode(&settings); err != nil || settings == nil {
		return err
	}
	*v = make([]T, len(settings))
	for i, setting := range settings {
		(*v)[i], _ = setting.Get()
	}
	return nil
}

func (v values[T, K]) show() string {
	texts := make([]string, len(v))
	for i, value := range v {
		texts[i] = fmt.Sprint(value)
	}
	return cmp.Or(strings.Join(texts, ", "), "none")
}

// labels has an empty value where it undoes a lower source's label.
type labels map[string]string

func (l *labels) UnmarshalYAML(decode func(any) error) error {
	var written map[Setting[string, labelName]]Setting[string, optionalName]
	if err := decode(&written); err != nil || len(written) == 0 {
		return err
	}
	*l = labels{}
	for label, value := range written {
		if value.IsKnown() {
			(*l)[label.Or("")] = value.Or("")
		}
	}
	return nil
}

func (l labels) inForce() map[string]string {
	l = maps.Clone(l)
	maps.DeleteFunc(l, func(_, value string) bool { return value == "" })
	return l
}

func (l labels) show() string {
	var pairs values[string, name]
	for _, label := range slices.Sorted(maps.Keys(l.inForce())) {
		pairs = append(pairs, label+"="+l[label])
	}
	return pairs.show()
}

// Owner is the owner that a source names, if any.
type Owner struct{ poller.Optional[fleet.Owner] }

// UnmarshalYAML reads and validates an owner.
func (o *Owner) UnmarshalYAML(decode func(any) error) error {
	var w struct {
		Resource, Path Setting[string, name]
		Command        Setting[string, anyText]
	}
	err := decode(&w)
	owner := fleet.Owner{Resource: w.Resource.Or(""), Path: w.Path.Or(""), Command: w.Command.Or("")}
	if err != nil || owner == (fleet.Owner{}) {
		return err
	}
	o.Optional = poller.Known(owner)
	return faultAt(nodeOf(decode), owner.Validate())
}

func (o Owner) show() string {
	owner, _ := o.Get()
	return cmp.Or(owner.Command, strings.TrimSpace(owner.Resource+" "+owner.Path))
}

// calendarEntries are parsed here. Their times are checked later, when the fleet's zone is known.
type calendarEntries []calendar.Entry

func (c *calendarEntries) UnmarshalYAML(decode func(any) error) error {
	var written list[struct {
		Days                    values[string, name]
		From, Until, Load, Note Setting[string, oneLine]
		Nodes                   Setting[int, replicas]
		AtMost                  Setting[int, replicas] `yaml:"atMost"`
	}]
	if err := decode(&written); err != nil {
		return err
	}
	nodes := items(nodeOf(decode))
	for i, w := range written {
		if w.Days != nil && len(w.Days) == 0 {
			return faultAt(find(nodes[i], "days"), errors.New("no day is given"))
		}
		entry, err := calendar.Written{
			Days: strings.Join(w.Days, ", "), From: w.From.Or(""), Until: w.Until.Or(""),
			Nodes: w.Nodes.Or(0), AtMost: w.AtMost.Or(0), Load: w.Load.Or(""), Note: w.Note.Or(""),
		}.Parse()
		if err != nil {
			return faultAt(atCalendarKey(nodes[i], err))
		}
		*c = append(*c, entry)
	}
	return nil
}

// atCalendarKey moves the fault of a calendar's entry to the key that it is about, if there is one.
func atCalendarKey(entry *yaml.Node, err error) (*yaml.Node, error) {
	if inKey, ok := errors.AsType[*calendar.KeyError](err); ok {
		return find(entry, inKey.Key), inKey.Err
	}
	return entry, err
}

// show counts the steps of a schedule, which may be dozens, and lists every other entry.
func (c calendarEntries) show() string {
	const mostListed = 5
	listed := slices.DeleteFunc(slices.Clone(c), func(e calendar.Entry) bool { return e.IsStep() && e.Note == "" })
	var parts []string
	if steps := len(c) - len(listed); steps > mostListed {
		parts = append(parts, fmt.Sprintf("%d weekly entries", steps))
	} else {
		listed = c
	}
	for _, e := range listed {
		parts = append(parts, e.String())
	}
	return strings.Join(parts, "; ")
}
