// Package testenv gives tests the real things that they run against: the built
// binary, installed servers, and data from outside the repository.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Root returns the repository's root folder.
func Root(tb testing.TB) string {
	tb.Helper()
	dir, err := os.Getwd()
	for err == nil && dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "cmd", "celld-exporter")); err == nil {
			return dir
		}
		dir = filepath.Dir(dir)
	}
	tb.Fatal("the test is not running inside the repository")
	return ""
}

// Tool returns the path of a program that "make tools" installs, or else one on
// PATH. Without it the test is skipped, or under REQUIRE_TOOLS=1 fails.
func Tool(tb testing.TB, name string) string {
	tb.Helper()
	for _, candidate := range []string{filepath.Join(Root(tb), ".tools", "bin", name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	if os.Getenv("REQUIRE_TOOLS") == "1" {
		tb.Fatalf("%s is not installed; run 'make tools'", name)
	}
	tb.Skipf("%s is not installed; run 'make tools'", name)
	return ""
}

// OutsideData returns a path under $OUTSIDE_DATA, the folder of other people's
// data that the repository does not carry. Without it the test is skipped.
func OutsideData(tb testing.TB, path string) string {
	tb.Helper()
	dir := os.Getenv("OUTSIDE_DATA")
	if dir == "" {
		tb.Skipf("set OUTSIDE_DATA to a folder that holds %s", path)
	}
	return filepath.Join(dir, path)
}

var built struct {
	once   sync.Once
	output []byte
	err    error
}

// Binary returns the path of celld-exporter, freshly built.
func Binary(tb testing.TB) string {
	tb.Helper()
	root := Root(tb)
	path := filepath.Join(root, "bin", "test", "celld-exporter")
	built.once.Do(func() { built.output, built.err = build(root, path) })
	if built.err != nil {
		tb.Fatalf("building celld-exporter: %v\n%s", built.err, built.output)
	}
	return path
}

// build takes a lock, since each test package is a process of its own. All but the first find nothing to do.
func build(root, path string) ([]byte, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "./cmd/celld-exporter")
	cmd.Dir = root
	return cmd.CombinedOutput()
}
