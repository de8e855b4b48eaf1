package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/input"
	"github.com/celld-exporter/celld-exporter/poller"
)

// These are the types of the fields of [Settings]. Each reads itself from the file, and shows itself to people.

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

// read takes the value as it was typed, whatever type YAML would give it.
func (s *Setting[T, K]) read(n *node) {
	switch {
	case n.isMissing():
		n.refuse(errors.New("the value is missing"))
	case n.Kind != yaml.ScalarNode:
		n.refuse(fmt.Errorf("expected a single value, but found %s", describe(n.Node)))
	default:
		n.refuse(s.parse(n.Value))
	}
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

// values is a list of single values. It is nil if it was left out, and not if it is empty.
type values[T comparable, K kind[T]] []T

func (v *values[T, K]) read(n *node) {
	if !n.isMissing() {
		*v = values[T, K]{}
	}
	for _, item := range n.items() {
		var setting Setting[T, K]
		item.decode(&setting)
		value, _ := setting.Get()
		*v = append(*v, value)
	}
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

func (l *labels) read(n *node) {
	written := labels{}
	for _, label := range n.values() {
		label.refuse(input.CheckLabelName(label.key.Value))
		var value Setting[string, optionalName]
		if label.decode(&value); value.IsKnown() {
			written[label.key.Value], *l = value.Or(""), written
		}
	}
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

func (o *Owner) read(n *node) {
	var w struct {
		Resource Setting[string, name]    `key:"resource"`
		Path     Setting[string, name]    `key:"path"`
		Command  Setting[string, anyText] `key:"command"`
	}
	sound := n.decode(&w)
	owner := fleet.Owner{Resource: w.Resource.Or(""), Path: w.Path.Or(""), Command: w.Command.Or("")}
	if sound && owner != (fleet.Owner{}) {
		o.Optional = poller.Known(owner)
		n.refuse(owner.Validate())
	}
}

func (o Owner) show() string {
	owner, _ := o.Get()
	return cmp.Or(owner.Command, strings.TrimSpace(owner.Resource+" "+owner.Path))
}

// calendarEntries are parsed here. Their times are checked later, when the fleet's zone is known.
type calendarEntries []calendar.Entry

func (c *calendarEntries) read(n *node) {
	for _, item := range n.items() {
		var w struct {
			Days   values[string, name]     `key:"days"`
			From   Setting[string, oneLine] `key:"from"`
			Until  Setting[string, oneLine] `key:"until"`
			Nodes  Setting[int, replicas]   `key:"nodes"`
			AtMost Setting[int, replicas]   `key:"atMost"`
			Load   Setting[string, oneLine] `key:"load"`
			Note   Setting[string, oneLine] `key:"note"`
		}
		if !item.decode(&w) {
			continue
		}
		entry, err := calendar.Written{
			Days: strings.Join(w.Days, ", "), From: w.From.Or(""), Until: w.Until.Or(""),
			Nodes: w.Nodes.Or(0), AtMost: w.AtMost.Or(0), Load: w.Load.Or(""), Note: w.Note.Or(""),
		}.Parse()
		if w.Days != nil && len(w.Days) == 0 {
			item.find("days").refuse(errors.New("no day is given"))
		} else {
			refuseEntry(item, err)
		}
		*c = append(*c, entry)
	}
}

// check refuses the entries whose times a zone's clocks skip or repeat.
func (c calendarEntries) check(settings *node, zone *time.Location) {
	for i := range c {
		if err := c[i].Check(zone); err != nil {
			refuseEntry(settings.find("calendar").items()[i], err)
		}
	}
}

// refuseEntry notes any fault of a calendar's entry, at the key that it is about if there is one.
func refuseEntry(entry *node, err error) {
	if inKey, ok := errors.AsType[*calendar.KeyError](err); ok {
		entry, err = entry.find(inKey.Key), inKey.Err
	}
	entry.refuse(err)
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
