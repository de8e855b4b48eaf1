package review

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// WritePatches writes a file for each fleet whose decision has a patch for Git, and returns the
// files' paths. Of several removals, a patch makes only the first. No other file is touched.
func (r *Review) WritePatches(dir string) (paths []string, err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	for _, f := range r.Decisions() {
		if change := f.NextChange(); change != nil && change.Patch.IsKnown() {
			path := filepath.Join(dir, f.fileName())
			if err := os.WriteFile(path, []byte(change.Patch.Or("")), 0o666); err != nil {
				return paths, err
			}
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// fileName is [CLUSTER_][NAMESPACE_]NAME.yaml. Each part is escaped, so that
// no name leads out of the folder and no two fleets share a file.
func (f *Fleet) fileName() string {
	parts := []string{f.Cluster.Or(""), f.Namespace, f.Name}
	for i, part := range parts {
		parts[i] = strings.ReplaceAll(url.QueryEscape(part), "_", "%5F")
	}
	return strings.TrimLeft(strings.Join(parts, "_"), "_") + ".yaml"
}
