package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
)

// file is the configuration file.
type file struct {
	Defaults Settings        `yaml:"defaults"`
	Fleets   list[fileEntry] `yaml:"fleets"`
}

type fileEntry struct {
	Name        Setting[string, name]    `yaml:"name"`
	Namespace   namespace                `yaml:"namespace"`
	Targets     values[Address, target]  `yaml:"targets"`
	DNS         values[Address, dnsName] `yaml:"dns"`
	TargetFiles values[string, pattern]  `yaml:"targetFiles"`
	Settings    Settings                 `yaml:",inline"`
}

// namespace may be left blank, unlike any other value.
type namespace struct{ Setting[string, optionalName] }

func (n *namespace) UnmarshalYAML(node *yaml.Node) error {
	if isMissing(node) {
		return nil
	}
	return n.Setting.UnmarshalYAML(node)
}

// Keys returns the dotted path of every key of a fleet's entry, in the order that people see them.
func Keys() []string {
	return append([]string{"name", "namespace", "targets", "dns", "targetFiles"}, settingKeys("")...)
}

// settingKeys returns the dotted path, after a prefix, of every key that both "defaults" and a fleet's entry take.
func settingKeys(prefix string) (keys []string) {
	for _, f := range fields() {
		if key := prefix + f.key; f.key == "owner" {
			keys = append(keys, key+".resource", key+".path", key+".command")
		} else {
			keys = append(keys, key)
		}
	}
	return keys
}

// readFile sets the entries and the lowest layer from the file's text. What involves
// more than one value is checked here, once the decoder has found each to be sound.
func (c *Config) readFile(path, text string) error {
	keys := settingKeys("defaults.")
	for _, key := range Keys() {
		keys = append(keys, "fleets[]."+key)
	}
	var f file
	d, err := decode(path, text, &f, keys)
	if c.EmptyFile = err == nil && d.isBlank(); err != nil || c.EmptyFile {
		return err
	}
	defaults, entries := find(d.places[0].node, "defaults"), items(find(d.places[0].node, "fleets"))
	c.defaults = append(c.defaults, c.fileLayer(d, defaults, f.Defaults))
	zones := map[string]*time.Location{"": f.Defaults.Timezone.Or(time.UTC)}
	lines := map[fleet.ID]int{}
	for i, written := range f.Fleets {
		node, id := entries[i], fleet.ID{Namespace: written.Namespace.Or(""), Name: written.Name.Or("")}
		if id.Name == "" {
			d.record(node, errors.New("the fleet has no name"))
			continue
		} else if first, repeated := lines[id]; repeated {
			d.record(node, fmt.Errorf("fleet %s already has an entry on line %d", id, first))
			continue
		}
		lines[id] = d.place(node).line
		entry := Entry{ID: id, Targets: written.Targets, DNS: written.DNS, Layer: c.fileLayer(d, node, written.Settings)}
		for _, pattern := range written.TargetFiles {
			entry.TargetFiles = append(entry.TargetFiles, d.besideFile(pattern))
		}
		c.Entries = append(c.Entries, entry)
		zone := written.Settings.Timezone.Or(zones[""])
		zones[zone.String()] = zone
		d.checkCalendar(node, written.Settings.Calendar, zone)
	}
	for _, zone := range zones { // The calendar in defaults is read in each fleet's zone.
		d.checkCalendar(defaults, f.Defaults.Calendar, zone)
	}
	return d.err()
}

// fileLayer completes the settings of "defaults" or of an entry, and notes the line of each.
func (c *Config) fileLayer(d *document, node *yaml.Node, s Settings) Layer {
	source := func(at *yaml.Node) string {
		return fmt.Sprintf("%s (%s:%d)", d.place(node).path(), filepath.Base(d.file), d.place(at).line)
	}
	layer := Layer{Source: source(node), Sources: map[string]string{}}
	for key := range s.shown() {
		layer.Sources[key] = source(find(node, key))
	}
	if err := s.checkBounds(); err != nil {
		d.record(find(node, keyMinReplicas), err)
	}
	if path, ok := s.BearerTokenFile.Get(); ok {
		s.BearerTokenFile.Set(d.besideFile(path))
	}
	if s.Resources.Memory.IsKnown() {
		memory := find(node, keyMemory)
		if warning := warnOfDecimalUnit(memory.Value); warning != "" {
			c.Warnings = append(c.Warnings, fmt.Sprintf("%s: %s: %s", d.file, d.place(memory), warning))
		}
		if s.Resources.MemoryGi.IsKnown() {
			d.record(memory, fmt.Errorf("memoryGi on line %d sets the same thing; keep one", d.place(find(node, keyMemoryGi)).line))
		}
	} else if size, ok := s.Resources.MemoryGi.Get(); ok {
		s.Resources.Memory.Set(size)
		layer.Sources[keyMemory] = layer.Sources[keyMemoryGi]
	}
	s.Resources.MemoryGi.Optional, s.Autoscaling.Enabled.Optional = poller.Optional[uint64]{}, poller.Optional[bool]{}
	layer.Settings = s
	return layer
}

// checkCalendar refuses the entries whose times a zone's clocks skip or repeat.
func (d *document) checkCalendar(settings *yaml.Node, entries []calendar.Entry, zone *time.Location) {
	for i := range entries {
		if err := entries[i].Check(zone); err != nil {
			d.record(atCalendarKey(items(find(settings, "calendar"))[i], err))
		}
	}
}

// besideFile takes a relative path from the file's folder, as Prometheus does.
func (d *document) besideFile(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(d.file), path)
}

// ParseTargetFile returns the targets in the text of a Prometheus file_sd file.
func ParseTargetFile(path, text string) (targets []Address, _ error) {
	var groups list[struct {
		Targets values[Address, target] `yaml:"targets"`
		Labels  nodeCatcher             `yaml:"labels"` // They are for Prometheus, which may read the same file.
	}]
	d, err := decode(path, text, &groups, []string{"[].targets", "[].labels"})
	if err != nil && strings.Contains(text, "targets") {
		return nil, err
	} else if err != nil { // This is some other kind of file.
		return nil, fmt.Errorf(`%w; a target file is like [{"targets": ["HOST:PORT"]}]`, err)
	} else if d.isBlank() {
		return nil, fmt.Errorf("%s is empty", path)
	}
	nodes := items(d.places[0].node)
	if i := slices.IndexFunc(nodes, isMissing); i >= 0 { // A file that was cut short ends so.
		d.record(nodes[i], errors.New("the group is missing"))
		return nil, d.err()
	}
	for _, group := range groups {
		targets = append(targets, group.Targets...)
	}
	return targets, nil
}
