package release_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// installedUnit returns the unit as it would be with everything installed under a temporary folder.
func installedUnit(t *testing.T, dir string) string {
	return strings.NewReplacer(
		"/usr/local/bin/celld-exporter", testenv.Binary(t),
		"=/etc/celld-exporter", "="+dir+"/etc",
		"=/var/lib/", "="+dir+"/state/",
	).Replace(testenv.ReadFile(t, inRepository(t, "deploy/systemd/celld-exporter.service")))
}

func directives(unit, name string) (values []string) {
	for _, match := range regexp.MustCompile(`(?m)^`+name+`=(.*)$`).FindAllStringSubmatch(unit, -1) {
		values = append(values, match[1])
	}
	return values
}

func TestSystemdAcceptsTheUnitAndRatesItHardened(t *testing.T) {
	t.Parallel()
	analyze, dir := testenv.Tool(t, "systemd-analyze"), t.TempDir()
	file := testenv.WriteFile(t, filepath.Join(dir, "celld-exporter.service"), installedUnit(t, dir))
	// A misspelt directive is only a warning.
	if result := testenv.Run(t, analyze, "verify", file); result.Code != 0 || strings.Contains(result.Stderr, "celld-exporter") {
		t.Errorf("verify exited with %d:\n%s", result.Code, result.Stderr)
	}
	run(t, dir, analyze, "security", "--offline=true", "--threshold=15", file) // In tenths: 1.5 out of 10.
}

func TestTheUnitsCommandsStartAndReload(t *testing.T) {
	dir := t.TempDir()
	unit := installedUnit(t, dir)
	for _, variable := range directives(unit, "Environment") {
		name, value, _ := strings.Cut(variable, "=")
		if name == listenVariable {
			t.Errorf("the unit sets %s, and must stay on loopback", variable)
		}
		t.Setenv(name, value)
	}
	configure := func(format string) {
		// The exporter watches the file, and must never find it empty.
		next := testenv.WriteFile(t, filepath.Join(dir, "etc/next.yml"), fmt.Sprintf(format, testenv.FreeAddress(t)))
		if err := os.Rename(next, filepath.Join(dir, "etc/config.yml")); err != nil {
			t.Fatal(err)
		}
	}
	configure("fleets: [{name: before, targets: [%q]}]")
	start := strings.Fields(directives(unit, "ExecStart")[0])
	exporter := testenv.StartServer(t, start[0], start[1:]...)
	reload := func() (result testenv.Result) {
		for _, line := range directives(unit, "ExecReload") {
			command := strings.Fields(strings.ReplaceAll(line, "$MAINPID", strconv.Itoa(exporter.Cmd.Process.Pid)))
			if result = testenv.Run(t, command[0], command[1:]...); result.Code != 0 {
				break
			}
		}
		return result
	}

	configure("fleets: [{name: after, tragets: [%q]}]")
	if result := reload(); result.Code == 0 || !strings.Contains(result.Stderr, "tragets") {
		t.Errorf("a reload of a bad file should fail and name the key: %+v", result)
	}
	configure("fleets: [{name: after, targets: [%q]}]")
	if result := reload(); result.Code != 0 {
		t.Errorf("a reload of a good file failed: %+v", result)
	}
	exporter.Await(t, "/metrics", `workerapp="after"`, "celld_exporter_history_healthy 1")
	if files, _ := filepath.Glob(filepath.Join(dir, "state", directives(unit, "StateDirectory")[0], "*")); len(files) == 0 {
		t.Error("history is not in the StateDirectory, the one folder that the service may write")
	}
}

func TestTheRecipeConfiguresOneFleetAndClaimsNothingOfIt(t *testing.T) {
	t.Parallel()
	_, section, _ := strings.Cut(testenv.ReadFile(t, inRepository(t, "docs/install.md")), "\n## systemd\n")
	_, recipe, _ := strings.Cut(section, "```sh\n")
	recipe, _, found := strings.Cut(recipe, "systemctl daemon-reload")
	if !found {
		t.Fatal("docs/install.md has no recipe for systemd")
	}
	archive, root := t.TempDir(), t.TempDir()
	for name, target := range map[string]string{"celld-exporter": testenv.Binary(t), "deploy": inRepository(t, "deploy"), "examples": inRepository(t, "examples")} {
		if err := os.Symlink(target, filepath.Join(archive, name)); err != nil {
			t.Fatal(err)
		}
	}
	run(t, root, "mkdir", "-p", "usr/local/bin", "etc/systemd/system")
	recipe = strings.NewReplacer(" /usr/", " "+root+"/usr/", " /etc/", " "+root+"/etc/").Replace(recipe)
	run(t, archive, "sh", "-ec", recipe)

	file := filepath.Join(root, "etc/celld-exporter/config.yml")
	run(t, root, filepath.Join(root, "usr/local/bin/celld-exporter"), "check", "--config.file", file)
	var config map[string][]map[string]yaml.Node
	if err := yaml.Unmarshal([]byte(testenv.ReadFile(t, file)), &config); err != nil || len(config) != 1 || len(config["fleets"]) != 1 ||
		!slices.Equal(slices.Sorted(maps.Keys(config["fleets"][0])), []string{"name", "targets"}) {
		t.Errorf("want one fleet with only a name and targets (error: %v):\n%s", err, testenv.ReadFile(t, file))
	}
}
