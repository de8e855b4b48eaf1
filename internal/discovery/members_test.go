package discovery

import (
	"os"
	"path/filepath"
	"testing"
)

// Each step writes a file and says what the fleet then has. It must not matter how the files are named.
func TestAListIsStaleExactlyWhileItIsPartial(t *testing.T) {
	type step struct{ file, text, nodes, stale string }
	for name, steps := range map[string][]step{
		"broken from the start": {
			{"b.yml", "[", "a:1", "b.yml: not valid"},
			{"b.yml", "", "a:1", "b.yml is empty"},
			{"b.yml", group("b:1"), "a:1 b:1", ""},
		},
		"broken later": {
			{"b.yml", group("b:1"), "a:1 b:1", ""},
			{"b.yml", group("b"), "a:1 b:1", "has no port"},
			{"a.yml", group("a:1", "a:2"), "a:1 a:2 b:1", "has no port"},
			{"b.yml", group("b:2"), "a:1 a:2 b:2", ""},
		},
		"no nodes from the start": {
			{"b.yml", "[]", "a:1", ""},
			{"b.yml", `[{"targets": []}]`, "a:1", ""},
		},
		"dropped nodes stay dropped": {
			{"b.yml", group("b:1"), "a:1 b:1", ""},
			{"b.yml", "[]", "a:1", ""},
			{"b.yml", "[", "a:1", "b.yml: not valid"},
		},
		"the last nodes of all are kept": {
			{"b.yml", group("b:1"), "a:1 b:1", ""},
			{"b.yml", "[]", "a:1", ""},
			{"a.yml", "[]", "a:1", "lists no nodes"},
			{"a.yml", "[", "a:1", "a.yml: not valid"},
			{"a.yml", "[]", "a:1", "lists no nodes"},
			{"b.yml", group("b:2"), "b:2", ""},
		},
	} {
		for _, files := range []string{`sd/a.yml, sd/b.yml`, `"sd/*.yml"`, `"sd/a*", "sd/b*"`, `sd/b.yml, "sd/*.yml"`} {
			t.Run(name+" in "+files, func(t *testing.T) {
				r := newObserved(t, "fleets: [{name: chat, targetFiles: ["+files+"]}]", nil)
				r.write("sd/a.yml", group("a:1"))
				for _, step := range steps {
					r.write("sd/"+step.file, step.text)
					r.Refresh(t.Context())
					r.expect("chat", step.nodes, step.stale)
				}
			})
		}
	}
}

func TestAMissingFileAmongSeveralIsAPartialList(t *testing.T) {
	for _, second := range []string{"b.yml", `"b*.yml"`} {
		r := newObserved(t, "fleets: [{name: chat, targets: [c:1], targetFiles: [a.yml, "+second+"]}]", nil)
		r.write("a.yml", group("a:1"))
		r.Refresh(t.Context())
		r.expect("chat", "a:1 c:1", filepath.Join(r.dir, "b"))

		path := r.write("b.yml", group("b:1"))
		r.Refresh(t.Context())
		r.expect("chat", "a:1 b:1 c:1", "")

		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
		r.Refresh(t.Context())
		r.expect("chat", "a:1 b:1 c:1", filepath.Join(r.dir, "b"))
	}
}
