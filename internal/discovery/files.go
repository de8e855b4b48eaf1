package discovery

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/input"
)

// targetFiles reads the file_sd files that one path or pattern names.
type targetFiles struct {
	pattern string
	// last has each file as it was last read, so that only a change is parsed.
	last map[string]targetFile
}

type targetFile struct {
	text  string
	nodes []config.Address
	err   error
}

// read returns the nodes of the files that are sound, and the faults of the others.
func (t *targetFiles) read() ([]config.Address, error) {
	paths, err := t.paths()
	if err != nil {
		return nil, err
	}
	var nodes []config.Address
	var problems []error
	files := make(map[string]targetFile, len(paths))
	for _, path := range paths {
		text, err := input.ReadRegularFile(path, config.MaxFileSize)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		file, seen := t.last[path]
		if !seen || file.text != text {
			file.text = text
			file.nodes, file.err = config.ParseTargetFile(path, text)
		}
		files[path], nodes, problems = file, append(nodes, file.nodes...), append(problems, file.err)
	}
	t.last = files
	return nodes, errors.Join(problems...)
}

// paths matches the last part of the pattern alone, as Prometheus does, so a folder may have any name.
func (t *targetFiles) paths() ([]string, error) {
	dir, pattern := filepath.Dir(t.pattern), filepath.Base(t.pattern)
	if !strings.ContainsAny(pattern, "*?[") {
		return []string{t.pattern}, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		// As in a shell: a hidden name is an editor's lock, a file on its way in, or a ConfigMap's ..data.
		hidden := strings.HasPrefix(entry.Name(), ".") && !strings.HasPrefix(pattern, ".")
		if matched, _ := filepath.Match(pattern, entry.Name()); matched && !hidden && !entry.IsDir() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s: %w", t.pattern, os.ErrNotExist)
	}
	return paths, nil
}
