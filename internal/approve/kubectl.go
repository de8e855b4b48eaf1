package approve

import (
	"encoding/json"
	"fmt"
)

// operation is one step of a JSON Patch.
type operation struct {
	Op   string `json:"op"   yaml:"op"`
	Path string `json:"path" yaml:"path"`
	// Value is null in a test for an absent field. The API server ignores it in a removal.
	Value *int `json:"value" yaml:"value"`
}

// kubectl returns a command and its undo. Each is a compare-and-set, which the
// API server refuses once someone else has changed the field.
func (o owner) kubectl(edits []edit) (command, undo string) {
	if e := edits[0]; o.Scale && o.Floor.Path == "" && !e.unset {
		return o.scale(e.from, e.to), o.scale(e.to, e.from)
	}
	var forward, back []operation
	for _, e := range edits {
		at := e.path.Pointer()
		if e.unset {
			forward = append(forward, operation{"test", at, nil}, operation{"add", at, &e.to})
			back = append(back, operation{"test", at, &e.to}, operation{"remove", at, nil})
		} else {
			forward = append(forward, operation{"test", at, &e.from}, operation{"replace", at, &e.to})
			back = append(back, operation{"test", at, &e.to}, operation{"replace", at, &e.from})
		}
	}
	return o.jsonPatch(forward), o.jsonPatch(back)
}

func (o owner) scale(from, to int) string {
	return o.commandLine("scale", fmt.Sprint("--current-replicas=", from), fmt.Sprint("--replicas=", to))
}

func (o owner) jsonPatch(operations []operation) string {
	patch, _ := json.Marshal(operations) // Strings and integers always marshal.
	return o.commandLine("patch", "--type=json", "-p", string(patch))
}

func (o owner) commandLine(verb string, flags ...string) string {
	return Kubectl(o.Namespace, append([]string{verb, o.Resource}, flags...)...)
}
