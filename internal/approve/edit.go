package approve

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
)

// edit changes one field of one object. It has two forms, because only a JSON
// Patch can test a value, and only a merge patch can be applied again and again.
type edit struct {
	on fleet.Owner
	// holds says what the field holds, as in "the size".
	holds string
	// operations are the edit as a JSON Patch. They follow setUp, which makes a missing parent, and tests of the value that they change.
	setUp, tests, operations []operation
	// undo is a test and an operation that take the edit back. It is nil for a setting.
	undo []operation
	// merge is the edit as a merge patch. It is nil where that would replace a list.
	merge tree
	// notInGit is true for a field that an autoscaler writes too.
	notInGit bool
	// testFirst has the command test the field before it changes any object.
	testFirst bool

	// field and from are set for a size or a bound, and variable for an entry of env.
	field    string
	from     int
	variable fleet.Variable
}

// operation is one step of a JSON Patch. Value is nil in a test for an absent field.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// tree is a part of a Kubernetes object.
type tree = map[string]any

// nested returns a tree that has one value, at a dotted path.
func nested(path string, value any) tree {
	key, rest, deeper := strings.Cut(path, ".")
	if deeper {
		value = nested(rest, value)
	}
	return tree{key: value}
}

// merged lays b over a, as a strategic merge patch does: the entries of a list are matched by name.
func merged(a, b tree) tree {
	both := tree{}
	maps.Copy(both, a)
	for key, value := range b {
		switch value := value.(type) {
		case tree:
			below, _ := both[key].(tree)
			both[key] = merged(below, value)
		case []tree:
			list, _ := both[key].([]tree)
			list = slices.Clone(list)
			for _, entry := range value {
				if i := slices.IndexFunc(list, func(other tree) bool { return other["name"] == entry["name"] }); i >= 0 {
					list[i] = merged(list[i], entry)
				} else {
					list = append(list, entry)
				}
			}
			both[key] = list
		default:
			both[key] = value
		}
	}
	return both
}

// fieldEdit sets the field at a dotted path, whatever it holds now.
func fieldEdit(on fleet.Owner, holds, field string, value any) edit {
	path, _ := fleet.ParsePath(field) // A path that a person wrote has been validated.
	e := edit{on: on, holds: holds, operations: []operation{{"add", path.Pointer(), value}}}
	if !path.EntersList() {
		e.merge = nested(strings.Join(path, "."), value)
	}
	return e
}

// sizeEdit is a compare-and-set, which the API server refuses once someone else has changed the field.
func sizeEdit(on fleet.Owner, holds string, now fleet.Bound, to int) edit {
	e := fieldEdit(on, holds, now.Path, to)
	e.field, e.from = now.Path, now.Value
	at := e.operations[0].Path
	if now.Unset {
		e.tests, e.undo = []operation{{"test", at, nil}}, []operation{{"test", at, to}, {"remove", at, nil}}
	} else {
		e.tests, e.undo = []operation{{"test", at, now.Value}}, []operation{{"test", at, to}, {"replace", at, now.Value}}
		e.operations[0].Op = "replace"
	}
	return e
}

// byObject groups edits by the object that they change, in the order of each object's first.
func byObject(edits []edit) (groups [][]edit) {
	for _, e := range edits {
		if i := slices.IndexFunc(groups, func(g []edit) bool { return g[0].on.Resource == e.on.Resource }); i >= 0 {
			groups[i] = append(groups[i], e)
		} else {
			groups = append(groups, []edit{e})
		}
	}
	return groups
}

// command returns the line that makes the edits, with one patch for each object. It is empty if there is no edit.
// A namesake in another cluster has another UID, so the API server there refuses it.
func command(pods *fleet.Pods, edits []edit) string {
	var commands []string
	for _, e := range edits {
		if e.testFirst {
			commands = append(commands, testCommand(e.on, e.field, strconv.Itoa(e.from)))
		}
	}
	for _, group := range byObject(edits) {
		commands = append(commands, patchCommand(group))
	}
	line := strings.Join(commands, " && ")
	if len(edits) > 0 && edits[0].on.UID == "" {
		return inThisCluster(pods, line)
	}
	return line
}

func patchCommand(edits []edit) string {
	on := edits[0].on
	namespace := on.Namespace
	if on.ClusterScoped {
		namespace = ""
	}
	var operations []operation
	var patch tree
	if on.UID != "" {
		operations, patch = []operation{{"test", "/metadata/uid", on.UID}}, nested("metadata.uid", on.UID)
	}
	mergeable := true
	for _, e := range edits {
		patch = merged(patch, e.merge)
		mergeable = mergeable && e.merge != nil && e.tests == nil
	}
	switch {
	case !mergeable:
		return Kubectl(namespace, "patch", on.Resource, "--type=json", "-p", toJSON(append(operations, operationsOf(edits, true)...)))
	case isWorkload(on):
		return Kubectl(namespace, "patch", on.Resource, "-p", toJSON(patch))
	}
	return Kubectl(namespace, "patch", on.Resource, "--type=merge", "-p", toJSON(patch))
}

// operationsOf returns one object's edits as one JSON Patch.
func operationsOf(edits []edit, withTests bool) (operations []operation) {
	made := map[string]bool{}
	for _, e := range edits {
		if e.setUp != nil && !made[e.setUp[0].Path] {
			operations, made[e.setUp[0].Path] = append(operations, e.setUp...), true
		}
		if withTests {
			operations = append(operations, e.tests...)
		}
		operations = append(operations, e.operations...)
	}
	return operations
}

// inThisCluster makes a command that cannot test a UID itself wait on a test of the workload's.
func inThisCluster(pods *fleet.Pods, command string) string {
	if pods == nil || pods.Workload.UID == "" {
		return command
	}
	return testCommand(pods.Workload, "metadata.uid", pods.Workload.UID) + " && " + command
}

// testCommand fails unless a field has a value.
func testCommand(on fleet.Owner, field, value string) string {
	return Kubectl(on.Namespace, "wait", on.Resource, "--for=jsonpath={."+field+"}="+value, "--timeout=0")
}

// changeOf describes a resize for the API and for Git. It is nil if no field of the size changes.
func changeOf(o fleet.Owner, r fleet.Request, edits []edit) *fleet.Change {
	if o.Command != "" {
		run, _ := o.CommandFor(r) // The configuration has validated it.
		undo, _ := o.CommandFor(fleet.Request{Namespace: r.Namespace, Fleet: r.Fleet, From: r.To, To: r.From})
		return &fleet.Change{From: r.From, To: r.To, Command: unlessEmpty(run), Undo: unlessEmpty(undo)}
	}
	i := slices.IndexFunc(edits, func(e edit) bool { return e.field != "" })
	if i < 0 {
		return nil
	}
	// The undo leaves the pods' settings, since putting them back would restart every pod again.
	var back []edit
	var managedBy string
	for _, e := range edits {
		if e.undo != nil {
			back = append(back, edit{on: e.on, tests: e.undo[:1], operations: e.undo[1:]})
		}
		if !e.notInGit {
			managedBy = cmp.Or(managedBy, e.on.ManagedBy)
		}
	}
	whole, files := patches(o.Pods, edits)
	return &fleet.Change{
		Owner: poller.Known(edits[i].on.Resource), ManagedBy: unlessEmpty(managedBy), Field: poller.Known(edits[i].field), From: edits[i].from, To: r.To,
		Command: poller.Known(command(o.Pods, edits)), Undo: unlessEmpty(command(o.Pods, back)), Patch: unlessEmpty(whole), Files: files,
	}
}

// Kubectl returns a command line, quoted for the shell. The namespace may be empty.
func Kubectl(namespace string, args ...string) string {
	line := []string{"kubectl"}
	if namespace != "" {
		line = append(line, "-n", namespace)
	}
	return shellescape.QuoteCommand(append(line, args...))
}

func toJSON[T tree | []operation](value T) string {
	text, _ := json.Marshal(value) // Strings and numbers always marshal.
	return string(text)
}

func unlessEmpty(text string) poller.Optional[string] {
	if text == "" {
		return poller.Optional[string]{}
	}
	return poller.Known(text)
}
