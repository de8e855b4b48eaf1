package testenv

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Updating reports whether golden files are being rewritten, as by "make golden".
func Updating() bool { return os.Getenv("UPDATE_GOLDEN") == "1" }

// Golden compares got with the file at path, or rewrites the file when [Updating].
func Golden(tb testing.TB, path, got string) {
	tb.Helper()
	if Updating() {
		WriteFile(tb, path, got)
	}
	if diff := cmp.Diff(strings.Split(ReadFile(tb, path), "\n"), strings.Split(got, "\n")); diff != "" {
		tb.Errorf("%s differs (-file +got); if that is meant, run 'make golden':\n%s", path, diff)
	}
}

// ReadFile returns a file's text.
func ReadFile(tb testing.TB, path string) string {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

// WriteFile writes a file, making its folder if need be, and returns its path.
func WriteFile(tb testing.TB, path, text string) string {
	tb.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		tb.Fatal(err)
	}
	return path
}
