package testenv

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Promise compares part of today's interface, a fact a line, with api/<name>.txt.
// When [Updating] it records new lines, but it never drops one: breaking a
// promise takes an edit by hand, which a reviewer sees.
func Promise(tb testing.TB, name string, today []string) {
	tb.Helper()
	file := "api/" + name + ".txt"
	path := filepath.Join(Root(tb), file)
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		tb.Fatal(err)
	}
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })

	if broken := without(promised, today); len(broken) > 0 {
		tb.Errorf("BROKEN PROMISE: each line of %s is a promise to users, and these are gone from the code, or from the docs:\n\t%s\n"+
			"Keep them. If users gain by the break, put the upgrade step in CHANGELOG.md, and delete the line by hand.",
			file, strings.Join(broken, "\n\t"))
	}
	added := without(today, promised)
	if Updating() {
		WriteFile(tb, path, strings.Join(without(append(added, promised...), nil), "\n")+"\n")
	} else if len(added) > 0 {
		tb.Errorf("these additions are not in %s yet; if they are meant to stay for good, run 'make interface':\n\t%s",
			file, strings.Join(added, "\n\t"))
	}
}

// without returns the lines that are not among others, sorted and once each.
func without(lines, others []string) []string {
	rest := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
	slices.Sort(rest)
	return slices.Compact(rest)
}
