package testenv

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"syscall"
	"testing"
)

// PeakMB is the most memory that the running program has had resident, the binary's own pages included.
func (p *Process) PeakMB(tb testing.TB) float64 { return p.megabytes(tb, "VmHWM") }

// OwnMB is the running program's resident memory that is not pages of the binary.
func (p *Process) OwnMB(tb testing.TB) float64 { return p.megabytes(tb, "RssAnon") }

func (p *Process) megabytes(tb testing.TB, field string) float64 {
	tb.Helper()
	if runtime.GOOS != "linux" {
		tb.Skip("a running program's memory is read from /proc")
	}
	status := ReadFile(tb, fmt.Sprintf("/proc/%d/status", p.Cmd.Process.Pid))
	kibibytes, err := strconv.ParseFloat(regexp.MustCompile(field + `:\s*(\d+)`).FindStringSubmatch(status)[1], 64)
	if err != nil {
		tb.Fatal(err)
	}
	return kibibytes * 1024 / 1e6
}

// EndedPeakMB is the most memory that a program had resident before it ended. It can be too high,
// since Linux gives a program no lower a peak than that of the test that started it.
func EndedPeakMB(ended *os.ProcessState) float64 {
	peak := float64(ended.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "linux" { // It counts in KiB.
		peak *= 1024
	}
	return peak / 1e6
}
