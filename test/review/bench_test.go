package review_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/web/pages"
	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func ownCPU(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkReviewPages serves each page from 35 days of history. It fails if one takes a
// second of CPU for 50 fleets, or if ten times the fleets cost more than ten such seconds.
func BenchmarkReviewPages(b *testing.B) {
	for _, fleets := range []int{50, 500} {
		dir := b.TempDir()
		historytest.Days(b, dir, fleets, 35)
		views, last := make([]fleet.View, fleets), fmt.Sprintf("fleet-%03d", fleets-1)
		for i := range views {
			views[i].Spec.ID = fleet.ID{Namespace: "prod", Name: fmt.Sprintf("fleet-%03d", i)}
		}
		routes := http.NewServeMux()
		for pattern, handler := range pages.Routes(pages.Options{Views: func() []fleet.View { return views }, Store: historytest.Open(b, dir)}) {
			routes.Handle(pattern, handler)
		}
		for _, page := range []string{
			"/", "/fleet?period=90d&fleet=" + last, "/review", "/review?decisions=true", "/review?period=366d&all=true", "/review?scale=3",
			"/api/v1/review", "/api/v1/review?decisions=true",
		} {
			b.Run(fmt.Sprintf("fleets=%d%s", fleets, page), func(b *testing.B) {
				before := ownCPU(b)
				for b.Loop() {
					response := httptest.NewRecorder()
					routes.ServeHTTP(response, httptest.NewRequest(http.MethodGet, page, nil))
					if !strings.Contains(response.Body.String(), last) {
						b.Fatalf("%d, without the last fleet: %.300s", response.Code, response.Body)
					}
				}
				cpu := (ownCPU(b) - before).Seconds() / float64(b.N)
				if b.ReportMetric(cpu, "cpu-s/op"); cpu >= float64(fleets)/50 {
					b.Errorf("it took %.2f s of CPU", cpu)
				}
			})
		}
	}
}

// BenchmarkReviewCommand reviews a week of a full data folder with no daemon, so that the command tests every fleet's offers itself.
func BenchmarkReviewCommand(b *testing.B) {
	const fleets = 10
	binary, dir := testenv.Binary(b), b.TempDir()
	historytest.NinetyDays(b, dir, fleets)
	file, err := os.Stat(filepath.Join(dir, history.FileName))
	if err != nil {
		b.Fatal(err)
	}
	var peak float64
	var cpu time.Duration
	for b.Loop() {
		command := exec.Command(binary, "review", "--data-dir", dir)
		if err := command.Run(); err != nil {
			b.Fatal(err)
		}
		peak = max(peak, testenv.EndedPeakMB(command.ProcessState))
		cpu += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	}
	b.ReportMetric(cpu.Seconds()/float64(b.N)/fleets, "cpu-s/fleet")
	b.ReportMetric(peak, "peak-MB")
	b.ReportMetric(float64(file.Size())/1e6/fleets, "file-MB/fleet")
}

// BenchmarkReviewMemory asks a daemon for a review of 90 days, and fails if ten times the fleets take half as much memory again.
func BenchmarkReviewMemory(b *testing.B) {
	peaks := map[string]float64{}
	for _, fleets := range []int{50, 500} {
		dir := b.TempDir()
		historytest.NinetyDays(b, dir, fleets)
		for name, path := range map[string]string{"json": "/api/v1/review?period=90d", "page": "/review?period=90d"} {
			b.Run(fmt.Sprintf("fleets=%d/%s", fleets, name), func(b *testing.B) {
				daemon := testenv.StartExporter(b, "--data-dir", dir, "--target", testenv.FreeAddress(b), "--history.retention=100d")
				var size int64
				for b.Loop() {
					response, err := http.Get(daemon.URL + path)
					if err != nil {
						b.Fatal(err)
					}
					size, err = io.Copy(io.Discard, response.Body)
					if response.Body.Close(); err != nil || response.StatusCode != http.StatusOK {
						b.Fatal(response.Status, err)
					}
				}
				peak := daemon.PeakMB(b)
				b.ReportMetric(peak, "peak-MB")
				b.ReportMetric(float64(size)/1e6, "body-MB")
				if fewer, measured := peaks[name]; measured && peak > 1.5*fewer {
					b.Errorf("the daemon took %.0f MB, and %.0f MB with a tenth of the fleets", peak, fewer)
				}
				peaks[name] = peak
			})
		}
	}
}
