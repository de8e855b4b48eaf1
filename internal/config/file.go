package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/apply"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// file is what a configuration file says.
type file struct {
	defaults Layer
	entries  []Entry
	blank    bool
}

type fileDecoder struct {
	walker
	keys []string
}

func decodeFile(path, text string) (file, error) {
	root, err := parseDocument(text)
	if err != nil {
		return file{}, fmt.Errorf("%s: %w", path, err)
	}
	if root == nil {
		return file{blank: true}, nil
	}
	d := fileDecoder{walker{file: path}, settingKeys()}
	var f file
	for _, field := range d.fields(rootValue(root)) {
		switch field.key {
		case "defaults":
			f.defaults = d.layer(field, d.fields(field))
		case "fleets":
			f.entries = d.entries(field)
		default:
			d.refuseKey(field, d.nearestAtTop(field.key))
		}
	}
	return f, d.err()
}

func (d *fileDecoder) entries(list value) []Entry {
	var entries []Entry
	lines := map[fleet.ID]int{}
	for _, item := range d.items(list) {
		faults := len(d.problems)
		entry := d.entry(item)
		switch first, repeated := lines[entry.ID]; {
		case d.full():
			return nil
		case entry.ID.Name == "":
			if len(d.problems) == faults {
				d.refuse(item, errors.New("the fleet has no name"))
			}
		case repeated:
			d.refuse(item, fmt.Errorf("fleet %s already has an entry on line %d", entry.ID, first))
		default:
			lines[entry.ID] = item.line
			entries = append(entries, entry)
		}
	}
	return entries
}

func (d *fileDecoder) entry(v value) Entry {
	var entry Entry
	var settings []value
	for _, field := range d.fields(v) {
		switch field.key {
		case "name":
			readInto(&d.walker, field, &entry.ID.Name, parseName)
		case "namespace":
			if field.node.Value != "" || len(field.node.Content) > 0 {
				readInto(&d.walker, field, &entry.ID.Namespace, parseName)
			}
		case "targets":
			entry.Targets = readList(&d.walker, field, parseTarget)
		case "dns":
			entry.DNS = readList(&d.walker, field, parseDNSName)
		case "targetFiles":
			entry.TargetFiles = readList(&d.walker, field, d.parsePattern)
		default:
			settings = append(settings, field)
		}
	}
	entry.Layer = d.layer(v, settings)
	return entry
}

// layerDecoder reads the settings of "defaults", or of one entry.
type layerDecoder struct {
	*fileDecoder
	// root is the path of "defaults" or of the entry.
	root     string
	settings Settings
	owner    apply.Owner
	// places has the value that set each key.
	places map[string]value
}

func (d *fileDecoder) layer(v value, fields []value) Layer {
	l := layerDecoder{fileDecoder: d, root: v.path, places: map[string]value{}}
	l.section("", fields)
	if l.settings.boundsCross() {
		d.refuse(l.places[keyMinReplicas], crossedBounds(l.settings))
	}
	if path, ok := l.settings.BearerTokenFile.Get(); ok {
		l.settings.BearerTokenFile = poller.Known(d.besideFile(path))
	}
	source := func(line int) string { return fmt.Sprintf("%s (%s:%d)", v.path, filepath.Base(d.file), line) }
	layer := Layer{Settings: l.settings, Source: source(v.line), Sources: map[string]string{}}
	for key, place := range l.places {
		layer.Sources[key] = source(place.line)
	}
	return layer
}

func (l *layerDecoder) section(path string, fields []value) {
	for _, field := range fields {
		if l.full() {
			return
		}
		switch key := join(path, field.key); {
		case !slices.Contains(children(l.keys, path), field.key):
			l.refuseSetting(path, field)
		case key == keyOwner:
			l.readOwner(field)
		case slices.Contains(l.keys, key):
			l.setting(key, field)
		default:
			l.section(key, l.fields(field))
		}
	}
}

func (l *layerDecoder) setting(key string, v value) {
	var read bool
	switch key {
	case keyEnabled: // A WorkerApp's block has it. Advice is given either way.
		readInto(&l.walker, v, new(bool), parseBool)
	case "owner.resource":
		readInto(&l.walker, v, &l.owner.Resource, parseName)
	case "owner.path":
		readInto(&l.walker, v, &l.owner.Path, parseName)
	case "owner.command":
		readInto(&l.walker, v, &l.owner.Command, parseText)
	case keyMuted:
		if read = !isNull(v.node); read {
			l.settings.MutedFindings = readList(&l.walker, v, parseCode)
		}
	case keyMemoryGi:
		var size uint64
		if key, read = keyMemory, readInto(&l.walker, v, &size, parseMemoryGi); read {
			l.settings.Limits.MemoryBytes = poller.Known(size)
		}
	default:
		read = l.scalar(v, func(text string) error { return l.settings.set(key, text) })
	}
	if !read {
		return
	}
	if other, ok := l.places[key]; ok {
		l.refuse(v, fmt.Errorf("%s on line %d sets the same thing; keep one", other.key, other.line))
	}
	l.places[key] = v
}

func (l *layerDecoder) readOwner(v value) {
	faults, fields := len(l.problems), l.fields(v)
	l.section(keyOwner, fields)
	if len(fields) == 0 || len(l.problems) > faults {
		return
	}
	if err := l.owner.Validate(); err != nil {
		l.refuse(v, err)
	}
	l.settings.Owner, l.places[keyOwner] = new(l.owner), v
}

func parseCode(text string) (recommend.Code, error) {
	var codes []string
	for _, code := range recommend.Codes() {
		codes = append(codes, string(code))
	}
	if !slices.Contains(codes, text) {
		return "", fmt.Errorf("%s is not a finding's code; the nearest is %s", quote(text), nearest(text, codes))
	}
	return recommend.Code(text), nil
}

// besideFile takes a relative path from the file's folder, as Prometheus does.
func (d *fileDecoder) besideFile(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(d.file), path)
}

func (d *fileDecoder) parsePattern(text string) (string, error) {
	if _, err := filepath.Match(filepath.Base(text), ""); err != nil {
		return "", fmt.Errorf("%s is not a valid pattern", quote(text))
	}
	path, err := parseName(text)
	return d.besideFile(path), err
}

// children returns the keys directly under path.
func children(keys []string, path string) []string {
	if path != "" {
		path += "."
	}
	var names []string
	for _, key := range keys {
		if rest, ok := strings.CutPrefix(key, path); ok {
			name, _, _ := strings.Cut(rest, ".")
			names = append(names, name)
		}
	}
	return names
}
