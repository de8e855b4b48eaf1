package testenv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Process is a program that a test started, and that ends with the test.
type Process struct {
	Cmd    *exec.Cmd
	output lockedBuffer
	exited chan struct{}
}

// Start runs a program in an empty folder, with its output shown if the test fails.
func Start(tb testing.TB, program string, args ...string) *Process {
	tb.Helper()
	p := &Process{Cmd: exec.Command(program, args...), exited: make(chan struct{})}
	p.Cmd.Dir = tb.TempDir()
	p.Cmd.Stdout, p.Cmd.Stderr = &p.output, &p.output
	if err := p.Cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	go func() {
		_ = p.Cmd.Wait() // Stop reports the exit code.
		close(p.exited)
	}()
	tb.Cleanup(func() {
		p.Stop(syscall.SIGKILL)
		if tb.Failed() {
			output := p.Output()
			tb.Logf("the last output of %s:\n%s", filepath.Base(program), output[max(0, len(output)-6000):])
		}
	})
	return p
}

// Output returns what the program has written to stdout and stderr so far.
func (p *Process) Output() string { return p.output.String() }

// Exited reports whether the program has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Stop sends a signal, waits for the program to end, and returns its exit code.
func (p *Process) Stop(signal os.Signal) int {
	_ = p.Cmd.Process.Signal(signal) // It may have ended already.
	select {
	case <-p.exited:
	case <-time.After(patience):
		_ = p.Cmd.Process.Kill()
		<-p.exited
	}
	return p.Cmd.ProcessState.ExitCode()
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs a program to its end, in an empty folder.
func Run(tb testing.TB, program string, args ...string) Result {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), 3*patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = tb.TempDir(), &stdout, &stderr
	var exit *exec.ExitError
	if err := cmd.Run(); err != nil && !errors.As(err, &exit) {
		tb.Fatal(err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Capped returns the arguments for sh to run the built binary with that much
// memory, and a minute of CPU time, which a stall does not use up. Each thread's
// stack counts as memory, so the cap would otherwise shrink as the cores grow.
func Capped(tb testing.TB, mebibytes int, args ...string) []string {
	tb.Helper()
	script := fmt.Sprintf(`ulimit -d %d && ulimit -s 512 && ulimit -t 60 && GOMAXPROCS=2 exec "$0" "$@"`, mebibytes<<10)
	return append([]string{"-c", script, Binary(tb)}, args...)
}

type lockedBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}
