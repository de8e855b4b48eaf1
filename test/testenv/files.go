package testenv

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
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

// InSource returns what a pattern's group matches in the product's code under
// some of the repository's folders, and fails if that is nothing.
func InSource(tb testing.TB, pattern string, dirs ...string) (found []string) {
	tb.Helper()
	search := regexp.MustCompile(pattern)
	for _, dir := range dirs {
		err := filepath.WalkDir(filepath.Join(Root(tb), dir), func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
				for _, match := range search.FindAllStringSubmatch(ReadFile(tb, path), -1) {
					found = append(found, match[1])
				}
			}
			return err
		})
		if err != nil {
			tb.Fatal(err)
		}
	}
	if len(found) == 0 {
		tb.Fatalf("nothing in %v matches %s", dirs, pattern)
	}
	return found
}
