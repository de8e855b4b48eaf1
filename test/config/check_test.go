// Package config_test tests the configuration through the built binary.
package config_test

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// unhurried runs check again if it gave up waiting for a target file, as it does when the machine stalls.
func unhurried(check func() testenv.Result) (result testenv.Result) {
	for range 10 {
		if result = check(); !strings.Contains(result.Stderr, "no answer in time") {
			break
		}
	}
	return result
}

// In a script, "check ARGS" runs that command, and "! check ARGS" expects it to exit 2.
func TestCheckScripts(t *testing.T) {
	binary := testenv.Binary(t)
	check := func(ts *testscript.TestScript, refused bool, args []string) {
		var err error
		unhurried(func() testenv.Result {
			err = ts.Exec(binary, append([]string{"check"}, args...)...)
			return testenv.Result{Stderr: ts.ReadFile("stderr")}
		})
		if exit, _ := errors.AsType[*exec.ExitError](err); !refused {
			ts.Check(err)
		} else if exit == nil || exit.ExitCode() != 2 {
			ts.Fatalf("got %v, want exit status 2", err)
		}
	}
	testscript.Run(t, testscript.Params{Dir: "testdata", Cmds: map[string]func(*testscript.TestScript, bool, []string){"check": check}})
}

func TestTheExampleConfiguration(t *testing.T) {
	result := checkCapped(t, filepath.Join(testenv.Root(t), "examples", "config.yml"))
	if result.Code != 0 || result.Stderr != "" {
		t.Errorf("exit %d: %s", result.Code, result.Stderr)
	}
	testenv.Golden(t, "testdata/example.golden", result.Stdout)
}

func TestEveryCommandExits2OnABadConfiguration(t *testing.T) {
	path := testenv.WriteFile(t, filepath.Join(t.TempDir(), "config.yml"), "fleets: [{name: chat, websockets: maybe}]")
	want := testenv.Result{Code: 2, Stderr: "celld-exporter: " + path + `: fleets[0].websockets (line 1): "maybe" is neither true nor false` + "\n"}
	for _, command := range [][]string{{"check"}, {"status"}, {"serve", "--web.listen-address=127.0.0.1:0"}} {
		args := append(command, "--config.file", path, "--target", testenv.FreeAddress(t))
		if got := testenv.Run(t, testenv.Binary(t), args...); got != want {
			t.Errorf("%s: got %+v", command[0], got)
		}
	}
}
