// Package config_test tests the configuration through the built binary.
package config_test

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/celld-exporter/celld-exporter/internal/testenv"
)

func TestCheckScripts(t *testing.T) {
	binary := testenv.Binary(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", filepath.Dir(binary)+string(filepath.ListSeparator)+env.Getenv("PATH"))
			return nil
		},
	})
}

func TestTheExampleConfiguration(t *testing.T) {
	result := testenv.Run(t, testenv.Binary(t), "check", "--config.file", filepath.Join(testenv.Root(t), "examples", "config.yml"))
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
