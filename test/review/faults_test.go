package review_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// awaitFault checks that a daemon with a shedding node shows a fault of history everywhere, and does the rest of its job.
func awaitFault(t *testing.T, daemon *testenv.Server, cause string) {
	t.Helper()
	metrics := daemon.Await(t, "/metrics", "celld_exporter_history_healthy 0", `celld_recommendation{action="scale_up"`)
	if strings.Contains(metrics, "celld_exporter_history_write_failures_total 0") {
		t.Error("no failure was counted")
	}
	for _, path := range []string{"/", "/fleet?fleet=default", "/review", "/api/v1/review"} {
		daemon.Await(t, path, "History is not being written", cause)
	}
	testenv.Eventually(t, func() error {
		if !strings.Contains(daemon.Output(), "history is not being written") {
			return fmt.Errorf("the log is %s", daemon.Output())
		}
		return nil
	})
}

func awaitRecovery(t *testing.T, daemon *testenv.Server, dir string) review.Fleet {
	t.Helper()
	daemon.Await(t, "/metrics", "celld_exporter_history_healthy 1")
	return awaitOnDisk(t, dir, func(f review.Fleet) bool { return len(f.Recommendations) == 1 })
}

func TestABadFileIsLeftAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	store := historytest.Open(t, dir)
	historytest.New(store, "chat", time.Now().Add(-time.Hour), 3, 2520).Run(time.Hour)
	store.Close()
	good := testenv.ReadFile(t, filepath.Join(dir, history.FileName))
	const userVersionEnd = 64
	for name, test := range map[string]struct{ content, cause string }{
		"cut":     {good[:len(good)/2], "damaged"},
		"garbage": {strings.Repeat("garbage ", 1024), "damaged"},
		"newer":   {good[:userVersionEnd-1] + "\x63" + good[userVersionEnd:], "newer release: its format is 99"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, n := t.TempDir(), startNode(t, 100)
			path := testenv.WriteFile(t, filepath.Join(dir, history.FileName), test.content)
			n.shedding.Store(true)
			daemon := startDaemon(t, dir, n)
			awaitFault(t, daemon, test.cause)
			for _, source := range []string{"--data-dir=" + dir, "--server=" + daemon.URL} {
				if result := runReview(t, source); result.Code != 1 || !strings.Contains(result.Stderr, test.cause) {
					t.Errorf("review %s gives %+v", source, result)
				}
			}
			if code := daemon.Stop(syscall.SIGTERM); code != 0 || testenv.ReadFile(t, path) != test.content {
				t.Errorf("exited %d, and should have left the file as it was", code)
			}
		})
	}
}

// A limit on the size of the daemon's files fails its writes part-way, as a full disk does, and needs no mount.
func TestAFullDisk(t *testing.T) {
	t.Parallel()
	prlimit, dir, n := testenv.Tool(t, "prlimit"), t.TempDir(), startNode(t, 555)
	daemon := startDaemon(t, dir, n)
	awaitOnDisk(t, dir, func(f review.Fleet) bool { return f.Peak.ResidentCells.Is(555) })
	limit := func(bytes string) {
		if result := testenv.Run(t, prlimit, "--pid", fmt.Sprint(daemon.Cmd.Process.Pid), "--fsize="+bytes+":"); result.Code != 0 {
			t.Fatal(result.Stderr)
		}
	}
	limit("6000")
	n.cells.Store(100)
	n.shedding.Store(true)
	awaitFault(t, daemon, "disk has room")
	if f := reviewOf(t, "--data-dir", dir).Fleets[0]; !f.Peak.ResidentCells.Is(555) || len(f.Recommendations) != 0 {
		t.Errorf("on the full disk the review is %+v", f)
	}
	limit("unlimited")
	if f := awaitRecovery(t, daemon, dir); !f.Peak.ResidentCells.Is(555) {
		t.Errorf("afterwards the peak is %+v", f.Peak)
	}
}

func TestAFolderThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	dir, n := filepath.Join(t.TempDir(), "data"), startNode(t, 100)
	n.shedding.Store(true)
	obstruct, mend, cause := func() error { return os.Mkdir(dir, 0o500) }, func() error { return os.Chmod(dir, 0o700) }, "permission denied"
	if os.Getuid() == 0 { // Permissions do not hold root back.
		obstruct, mend, cause = func() error { return os.WriteFile(dir, nil, 0o600) }, func() error { return os.Remove(dir) }, "not a directory"
	}
	if err := obstruct(); err != nil {
		t.Fatal(err)
	}
	daemon := startDaemon(t, dir, n)
	awaitFault(t, daemon, cause)
	if err := mend(); err != nil {
		t.Fatal(err)
	}
	awaitRecovery(t, daemon, dir)
}
