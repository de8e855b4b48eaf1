package discovery

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/config"
)

// targetFiles reads the file_sd files that one path or pattern names.
type targetFiles struct {
	pattern string
	files   map[string]*config.TargetFile
}

// read returns the nodes of the files that are sound, and the faults of the others.
func (t *targetFiles) read() ([]config.Address, error) {
	paths, err := t.paths()
	if err != nil {
		return nil, err
	}
	var nodes []config.Address
	var problems []error
	files := make(map[string]*config.TargetFile, len(paths))
	for _, path := range paths {
		file := t.files[path]
		if file == nil {
			file = new(config.TargetFile)
		}
		files[path] = file
		found, err := file.Read(path)
		nodes, problems = append(nodes, found...), append(problems, err)
	}
	t.files = files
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
