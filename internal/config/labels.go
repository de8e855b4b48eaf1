package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/celld-exporter/celld-exporter/exporter"
)

// labelsField is a fleet's labels. Layers merge label by label, and an empty value undoes that of a lower one.
type labelsField struct{ held, inSpec *map[string]string }

func (f labelsField) read(l *layerDecoder, v value) bool {
	labels := map[string]string{}
	for _, label := range l.fields(v) {
		if err := exporter.CheckLabel(label.key); err != nil {
			l.refuse(label, err)
			continue
		}
		l.scalar(label, func(text string) (err error) {
			if labels[label.key] = text; text != "" {
				_, err = parseName(text)
			}
			return err
		})
	}
	if len(labels) > 0 {
		*f.held = labels
	}
	return len(labels) > 0
}

func (f labelsField) inherit(lower field) {
	if merged := maps.Clone(*lower.(labelsField).held); merged != nil {
		maps.Copy(merged, *f.held)
		*f.held = merged
	}
}

func (f labelsField) inForce() map[string]string {
	labels := maps.Clone(*f.held)
	maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
	return labels
}

func (f labelsField) show() (string, bool) {
	var pairs []string
	for name, value := range f.inForce() {
		pairs = append(pairs, name+"="+value)
	}
	slices.Sort(pairs)
	return cmp.Or(strings.Join(pairs, ", "), "none"), *f.held != nil
}

func (f labelsField) toSpec()   { *f.inSpec = f.inForce() }
func (f labelsField) fromSpec() { *f.held = *f.inSpec }
