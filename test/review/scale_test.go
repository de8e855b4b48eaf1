package review_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// BenchmarkReview runs the command for a week's review of a full data folder.
func BenchmarkReview(b *testing.B) {
	binary := testenv.Binary(b)
	for _, fleets := range []int{50, 500} {
		dir := b.TempDir()
		historytest.NinetyDays(b, dir, fleets)
		file, err := os.Stat(filepath.Join(dir, history.FileName))
		if err != nil {
			b.Fatal(err)
		}
		for _, output := range []string{"text", "json", "html"} {
			b.Run(fmt.Sprintf("fleets=%d/%s", fleets, output), func(b *testing.B) {
				var peak float64
				var cpu time.Duration
				for b.Loop() {
					command := exec.Command(binary, "review", "--data-dir", dir, "--output", output)
					if err := command.Run(); err != nil {
						b.Fatal(err)
					}
					peak = max(peak, testenv.EndedPeakMB(command.ProcessState))
					cpu += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
				}
				b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
				b.ReportMetric(peak, "peak-MB")
				b.ReportMetric(float64(file.Size())/1e6, "file-MB")
			})
		}
	}
}
