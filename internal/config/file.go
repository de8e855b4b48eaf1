package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
)

// list is a list whose items have yet to be decoded.
type list []*node

func (l *list) read(n *node) { *l = n.items() }

type fileEntry struct {
	Name        Setting[string, name]    `key:"name"`
	Namespace   namespace                `key:"namespace"`
	Targets     values[Address, target]  `key:"targets"`
	DNS         values[Address, dnsName] `key:"dns"`
	TargetFiles values[string, pattern]  `key:"targetFiles"`
	Settings
}

// namespace may be left blank, unlike any other value.
type namespace struct{ Setting[string, optionalName] }

func (s *namespace) read(n *node) {
	if !n.isMissing() {
		s.Setting.read(n)
	}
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
// more than one value is checked only where each is sound.
func (c *Config) readFile(path, text string) error {
	d, err := parse(path, text)
	if c.EmptyFile = err == nil && d.root == nil; err != nil || c.EmptyFile {
		return err
	}
	d.keys = settingKeys("defaults.")
	for _, key := range Keys() {
		d.keys = append(d.keys, "fleets[]."+key)
	}
	var f struct {
		Defaults Settings `key:"defaults"`
		Fleets   list     `key:"fleets"`
	}
	sound := d.root.decode(&f)
	zones := map[string]*time.Location{"": f.Defaults.Timezone.Or(time.UTC)}
	lines := map[fleet.ID]int{}
	for _, n := range f.Fleets {
		var written fileEntry
		if !n.decode(&written) {
			continue
		}
		id := fleet.ID{Namespace: written.Namespace.Or(""), Name: written.Name.Or("")}
		if id.Name == "" {
			n.refuse(errors.New("the fleet has no name"))
			continue
		} else if first, repeated := lines[id]; repeated {
			n.refuse(fmt.Errorf("fleet %s already has an entry on line %d", id, first))
			continue
		}
		lines[id] = n.line
		entry := Entry{ID: id, Targets: written.Targets, DNS: written.DNS, Layer: c.fileLayer(n, written.Settings)}
		for _, pattern := range written.TargetFiles {
			entry.TargetFiles = append(entry.TargetFiles, d.besideFile(pattern))
		}
		c.Entries = append(c.Entries, entry)
		zone := written.Timezone.Or(zones[""])
		zones[zone.String()] = zone
		written.Calendar.check(n, zone)
	}
	if defaults := d.root.find("defaults"); sound {
		c.defaults = append(c.defaults, c.fileLayer(defaults, f.Defaults))
		for _, zone := range zones { // The calendar in defaults is read in each fleet's zone.
			f.Defaults.Calendar.check(defaults, zone)
		}
	}
	return d.err()
}

// fileLayer completes the settings of "defaults" or of an entry, and notes the line of each.
func (c *Config) fileLayer(n *node, s Settings) Layer {
	source := func(at *node) string { return fmt.Sprintf("%s (%s:%d)", n.path(), filepath.Base(n.doc.file), at.line) }
	layer := Layer{Source: source(n), Sources: map[string]string{}}
	for key := range s.shown() {
		layer.Sources[key] = source(n.find(key))
	}
	n.find(keyMinReplicas).refuse(s.checkBounds())
	if path, ok := s.BearerTokenFile.Get(); ok {
		s.BearerTokenFile.Set(n.doc.besideFile(path))
	}
	if s.Resources.Memory.IsKnown() {
		memory := n.find(keyMemory)
		if warning := warnOfDecimalUnit(memory.Value); warning != "" {
			c.Warnings = append(c.Warnings, fmt.Sprintf("%s: %s: %s", n.doc.file, memory, warning))
		}
		if s.Resources.MemoryGi.IsKnown() {
			memory.refuse(fmt.Errorf("memoryGi on line %d sets the same thing; keep one", n.find(keyMemoryGi).line))
		}
	} else if size, ok := s.Resources.MemoryGi.Get(); ok {
		s.Resources.Memory.Set(size)
		layer.Sources[keyMemory] = layer.Sources[keyMemoryGi]
	}
	s.Resources.MemoryGi.Optional, s.Autoscaling.Enabled.Optional = poller.Optional[uint64]{}, poller.Optional[bool]{}
	layer.Settings = s
	return layer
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
	d, err := parse(path, text)
	if err == nil && d.root == nil {
		return nil, fmt.Errorf("%s is empty", path)
	} else if err == nil {
		for _, n := range d.root.items() {
			var group struct {
				Targets values[Address, target] `key:"targets"`
				Labels  list                    `key:"labels"` // They are for Prometheus, which may read the same file.
			}
			if n.decode(&group); n.isMissing() { // A file that was cut short ends so.
				n.refuse(errors.New("the group is missing"))
			}
			targets = append(targets, group.Targets...)
		}
		err = d.err()
	}
	switch {
	case err == nil:
		return targets, nil
	case strings.Contains(text, "targets"):
		return nil, err
	}
	return nil, fmt.Errorf(`%w; a target file is like [{"targets": ["HOST:PORT"]}]`, err)
}
