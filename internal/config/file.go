package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// file is what a configuration file says.
type file struct {
	defaults Layer
	entries  []Entry
	blank    bool
	warnings []string
}

type fileDecoder struct {
	walker
	keys      []string
	calendars []layerCalendar
}

func decodeFile(path, text string) (file, error) {
	root, err := parseDocument(text)
	if err != nil {
		return file{}, fmt.Errorf("%s: %w", path, err)
	}
	if root == nil {
		return file{blank: true}, nil
	}
	d := fileDecoder{walker: walker{file: path}, keys: settingKeys()}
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
	d.checkCalendars()
	f.warnings = d.warnings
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
			entry.Targets = readList(&d.walker, field, ParseTarget)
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
	root string
	// rows are those of the settings that are being read.
	rows []row
	// places has the value that set each key.
	places   map[string]value
	calendar []placedEntry
}

func (d *fileDecoder) layer(v value, fields []value) Layer {
	source := func(line int) string { return fmt.Sprintf("%s (%s:%d)", v.path, filepath.Base(d.file), line) }
	layer := Layer{Source: source(v.line), Sources: map[string]string{}}
	l := layerDecoder{fileDecoder: d, root: v.path, rows: layer.Settings.rows(), places: map[string]value{}}
	l.section("", fields)
	d.calendars = append(d.calendars, layerCalendar{v.path == "defaults", layer.Settings.Timezone.Or(nil), l.calendar})
	if layer.Settings.boundsCross() {
		d.refuse(l.places[keyMinReplicas], crossedBounds(layer.Settings))
	}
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
		key := join(path, field.key)
		switch row, isSetting := findRow(l.rows, key); {
		case !slices.Contains(children(l.keys, path), field.key):
			l.refuseSetting(path, field)
		case isSetting:
			l.setting(row, field)
		default:
			l.section(key, l.fields(field))
		}
	}
}

func (l *layerDecoder) setting(row row, v value) {
	if !row.read(l, v) {
		return
	}
	key := cmp.Or(row.original, row.key)
	if other, ok := l.places[key]; ok {
		l.refuse(v, fmt.Errorf("%s on line %d sets the same thing; keep one", other.key, other.line))
	}
	l.places[key] = v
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
