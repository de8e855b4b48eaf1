package approve

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// fields are where an operator's resource keeps each setting that it has a field for.
type fields map[recommend.Setting]struct {
	path string
	// value writes a change's value as the field takes it, in JSON.
	value func(uint64) string
}

func number(n uint64) string            { return strconv.FormatUint(n, 10) }
func gibibytes(mebibytes uint64) string { return number((mebibytes + 1023) / 1024) }
func quantity(mebibytes uint64) string  { return fmt.Sprintf(`"%dMi"`, mebibytes) }

func (f fields) change(o *fleet.Pods, c recommend.Change) (action, command string) {
	field, ok := f[c.Setting]
	if !ok {
		return changeMachines(c), ""
	}
	value := field.value(c.Value)
	return fmt.Sprintf("set %s to %s", field.path, strings.Trim(value, `"`)), mergePatch(o, field.path, value)
}

// orEnv puts a variable that has no field of its own in the list spec.env. A
// merge patch would replace the whole list, so this is a JSON Patch.
func (f fields) orEnv(o *fleet.Pods, c recommend.Change) (action, command string) {
	name := variable(c.Setting)
	if _, hasField := f[c.Setting]; hasField || name == "" {
		return f.change(o, c)
	}
	entry := fmt.Sprintf(`{"name":%q,"value":"%d"}`, name, c.Value)
	patch := fmt.Sprintf(`[{"op":"add","path":"/spec/env/-","value":%s}]`, entry)
	if i := slices.Index(o.Env, name); i >= 0 {
		patch = fmt.Sprintf(`[{"op":"test","path":"/spec/env/%d/name","value":%q},{"op":"replace","path":"/spec/env/%[1]d","value":%[3]s}]`, i, name, entry)
	} else if o.Env == nil {
		patch = fmt.Sprintf(`[{"op":"test","path":"/spec/env","value":null},{"op":"add","path":"/spec/env","value":[%s]}]`, entry)
	}
	return "set " + assignment(c) + " in spec.env", Kubectl(o.Namespace, "patch", o.Resource, "--type=json", "-p", patch)
}

// mergePatch returns the command that sets the field at a dotted path to a value, which is JSON.
func mergePatch(o *fleet.Pods, path, value string) string {
	for _, key := range slices.Backward(strings.Split(path, ".")) {
		value = fmt.Sprintf("{%q:%s}", key, value)
	}
	return Kubectl(o.Namespace, "patch", o.Resource, "--type=merge", "-p", value)
}

// Kubectl returns a command line, quoted for the shell. The namespace may be empty.
func Kubectl(namespace string, args ...string) string {
	words := []string{"kubectl"}
	if namespace != "" {
		words = append(words, "-n", namespace)
	}
	return shellescape.QuoteCommand(append(words, args...))
}
