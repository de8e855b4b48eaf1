package config

import (
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/celld-exporter/celld-exporter/internal/input"
)

// TargetFile is a Prometheus file_sd file, as last read. The zero TargetFile has never been read.
type TargetFile struct {
	text    string
	decoded bool
	targets []Address
	err     error
}

// Read returns the targets in the file at path. It decodes the file only when its text has changed.
func (f *TargetFile) Read(path string) ([]Address, error) {
	text, err := input.ReadRegularFile(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	if !f.decoded || text != f.text {
		f.text, f.decoded = text, true
		f.targets, f.err = decodeTargets(path, text)
	}
	return f.targets, f.err
}

func decodeTargets(path, text string) ([]Address, error) {
	root, err := parseDocument(text)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	case root == nil:
		return nil, fmt.Errorf("%s is empty", path)
	}
	w := walker{file: path}
	var targets []Address
	for _, group := range w.items(rootValue(root)) {
		if group.node.Kind != yaml.MappingNode {
			w.refuse(group, errors.New(`expected a group such as {"targets": ["HOST:PORT"]}`))
			continue
		}
		for _, field := range w.fields(group) {
			switch field.key {
			case "targets":
				targets = append(targets, readList(&w, field, ParseTarget)...)
			case "labels": // They are for Prometheus, which may read the same file.
			default:
				w.refuseKey(field, nearest(field.key, []string{"targets", "labels"}))
			}
		}
	}
	if err := w.err(); err != nil {
		return nil, err
	}
	return targets, nil
}
