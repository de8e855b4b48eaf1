package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func TestPromisedCommands(t *testing.T) {
	testenv.Promise(t, "commands", describeCommand(program, newParser(&cli{}).Model.Node))
}

// test/interface lists the JSON outputs by hand, since only this package can see the commands.
func TestEachJSONOutputIsRecorded(t *testing.T) {
	recorded := testenv.ReadFile(t, filepath.Join(testenv.Root(t), "api/json.txt"))
	for _, line := range describeCommand(program, newParser(&cli{}).Model.Node) {
		if command, ok := strings.CutSuffix(line, " --output=json"); ok && !strings.Contains(recorded, command+" ") {
			t.Errorf("%s writes JSON; add its type to TestPromisedJSON in test/interface, and run 'make interface'", command)
		}
	}
}

func describeCommand(path string, command *kong.Node) []string {
	lines := []string{path}
	if command.DefaultCmd != nil {
		lines = append(lines, path+" (runs "+command.DefaultCmd.Name+")")
	}
	for i, argument := range command.Positional {
		lines = append(lines, describeValue(fmt.Sprintf("%s <%d:%s>", path, i+1, argument.Name), argument)...)
	}
	for _, flag := range command.Flags {
		lines = append(lines, describeValue(path+" --"+flag.Name, flag.Value)...)
		if flag.Tag.Negatable != "" {
			lines = append(lines, path+" --no-"+flag.Name)
		}
		if flag.Short != 0 {
			lines = append(lines, fmt.Sprintf("%s -%c (is --%s)", path, flag.Short, flag.Name))
		}
	}
	for _, child := range command.Children {
		lines = append(lines, describeCommand(path+" "+child.Name, child)...)
	}
	return lines
}

// describeValue gives each choice and variable a line of its own, so that one more is an addition and not a change.
func describeValue(name string, value *kong.Value) []string {
	kind := "value"
	if value.IsBool() {
		kind = "switch"
	} else if k := value.Target.Kind(); k == reflect.Slice || k == reflect.Map {
		kind = "repeatable"
	}
	if value.Required {
		kind += ", required"
	}
	lines := []string{fmt.Sprintf("%s (%s, default %s)", name, kind, cmp.Or(value.Default, "unset"))}
	if value.Flag != nil {
		for _, variable := range value.Flag.Envs {
			if variable != "-" {
				lines = append(lines, name+" $"+variable)
			}
		}
	}
	for _, choice := range value.EnumSlice() {
		if choice != "" {
			lines = append(lines, name+"="+choice)
		}
	}
	return lines
}
