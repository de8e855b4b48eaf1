// Package release_test tries each way of installing the exporter. Only the tests
// named Dist need what "make dist" and "make image" build.
package release_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func inRepository(t *testing.T, path string) string { return filepath.Join(testenv.Root(t), path) }

// run returns a command's stdout, and fails if the command does.
func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return string(stdout)
}

// tryDemo runs a binary's demo from an empty folder, and asks it for its status.
func tryDemo(t *testing.T, binary string) {
	t.Helper()
	demo := testenv.StartServer(t, binary, "demo")
	demo.Await(t, "/metrics", "celld_recommended_replicas{")
	testenv.Eventually(t, func() error {
		if status := testenv.Run(t, binary, "status", "--server", demo.URL); status.Code != 0 || !strings.Contains(status.Stdout, "simulated/chat") {
			return fmt.Errorf("status does not show the demo's fleets: %+v", status)
		}
		return nil
	})
	if code := demo.Stop(syscall.SIGTERM); code != 0 {
		t.Errorf("the demo exited with %d", code)
	}
}
