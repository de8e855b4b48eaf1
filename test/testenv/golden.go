package testenv

import (
	"os"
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
