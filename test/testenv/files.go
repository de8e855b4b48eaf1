package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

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

// ReplaceFile is [WriteFile] for a file that is being watched: no reader sees half of it.
func ReplaceFile(tb testing.TB, path, text string) {
	tb.Helper()
	if err := os.Rename(WriteFile(tb, path+".new", text), path); err != nil {
		tb.Fatal(err)
	}
}
