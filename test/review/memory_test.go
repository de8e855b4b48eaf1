package review_test

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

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
