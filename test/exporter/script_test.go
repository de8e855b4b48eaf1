package exporter_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

// In a script, $FULL1 to $FULL5 are nodes with 900 cells, nothing listens at
// $DEAD, and "run CODE ARGS" runs the binary and checks its exit code.
func TestScripts(t *testing.T) {
	t.Parallel()
	binary, vars := testenv.Binary(t), []string{"DEAD=" + testenv.FreeAddress(t), "CELLD_EXPORTER_STATE_POLL_TIMEOUT=1m", "CELLD_EXPORTER_STATE_POLL_INTERVAL=1h"}
	for i := range 5 {
		vars = append(vars, fmt.Sprintf("FULL%d=%s", i+1, fakenode.Start(t, fakenode.Holding(900)).Address))
	}
	vars = append(vars, "DAEMON="+watchingAFleet(t).URL)
	testscript.Run(t, testscript.Params{
		Dir:   filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error { env.Vars = append(env.Vars, vars...); return nil },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"run": func(ts *testscript.TestScript, _ bool, args []string) {
				code, err := 0, ts.Exec(binary, args[1:]...)
				if exit, ok := errors.AsType[*exec.ExitError](err); ok {
					code, err = exit.ExitCode(), nil
				}
				if err != nil || strconv.Itoa(code) != args[0] {
					ts.Fatalf("exit code %d, want %s; error %v", code, args[0], err)
				}
			},
			"isjson": func(ts *testscript.TestScript, _ bool, args []string) {
				if !json.Valid([]byte(ts.ReadFile(args[0]))) {
					ts.Fatalf("%s is not JSON", args[0])
				}
			},
		},
	})
}

func TestStatusHasColourOnlyOnATerminal(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("script"); err != nil || runtime.GOOS != "linux" {
		t.Skip("a terminal comes from util-linux's script command")
	}
	status := fmt.Sprintf("'%s' status --state-poll-interval=1h --state-poll-timeout=1h --max-resident-cells 1000 --target %s",
		testenv.Binary(t), fakenode.Start(t, fakenode.Holding(900)).Address)
	for command, want := range map[string]bool{
		"TERM=xterm NO_COLOR= " + status: true, "TERM=xterm NO_COLOR= " + status + " | cat": false,
		"TERM=xterm NO_COLOR=1 " + status: false, "TERM=dumb " + status: false,
	} {
		got := testenv.Run(t, "script", "--quiet", "--command", command, "/dev/null").Stdout
		if !strings.Contains(got, "NODE") || strings.Contains(got, "\x1b[") != want {
			t.Errorf("%s: want colour %t, got %q", command, want, got)
		}
	}
}
