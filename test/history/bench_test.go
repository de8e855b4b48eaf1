package history_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

// BenchmarkReviewFromPrometheus reviews a week of 50 fleets of ten nodes, from the operator's series scraped every 30 s.
func BenchmarkReviewFromPrometheus(b *testing.B) {
	const fleets = 50
	binary, prometheus, now := testenv.Binary(b), startPrometheus(b, "--web.enable-admin-api"), time.Now()
	for i := range fleets {
		operatorFleet{
			labels: labels{"namespace": "prod", "workerapp": fmt.Sprintf("fleet-%02d", i)}, podLabel: "pod", nodes: 10, cellCap: 1000,
			from: now.Add(-7 * day), to: now, every: 30 * time.Second,
			cells: func(node int, at time.Time) float64 {
				return daily(200, 500, at) + float64((at.Unix()*int64(node+i))%23)
			},
		}.write(b, prometheus)
	}
	prometheus = restartedFromBlocks(b, prometheus)
	serverCPU := func() float64 { return prometheus.Scrape(b).Sum("process_cpu_seconds_total") }
	before, cpu, peak := serverCPU(), time.Duration(0), 0.0
	for b.Loop() {
		command := exec.Command(binary, "review", "--prometheus-url", prometheus.URL, "--output=json")
		var result review.Review
		output, err := command.Output()
		if err != nil || json.Unmarshal(output, &result) != nil || len(result.Fleets) != fleets || !result.Fleets[0].StandingSize.Is(9) {
			b.Fatalf("error %v; the review begins %.2000s", err, output)
		}
		peak, cpu = max(peak, testenv.EndedPeakMB(command.ProcessState)), cpu+command.ProcessState.UserTime()+command.ProcessState.SystemTime()
	}
	b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
	b.ReportMetric((serverCPU()-before)/float64(b.N), "prometheus-cpu-s/op")
	b.ReportMetric(peak, "peak-MB")
	if took := b.Elapsed() / time.Duration(b.N); peak > 300 || took > 30*time.Second {
		b.Errorf("the review took %.0f MB and %s; the budget is 300 MB and 30s", peak, took)
	}
}

// restartedFromBlocks returns a server with the same samples in blocks on disk, where a real one keeps all but its last hours.
func restartedFromBlocks(b *testing.B, prometheus *testenv.Server) *testenv.Server {
	resp, err := http.Post(prometheus.URL+"/api/v1/admin/tsdb/snapshot", "", nil)
	if err != nil {
		b.Fatal(err)
	}
	defer resp.Body.Close()
	var snapshot struct{ Data struct{ Name string } }
	if err := json.NewDecoder(resp.Body).Decode(&snapshot); err != nil || snapshot.Data.Name == "" {
		b.Fatalf("no snapshot: %s (error: %v)", resp.Status, err)
	}
	prometheus.Stop(syscall.SIGKILL)
	return testenv.StartServer(b, prometheus.Cmd.Path, "--config.file="+os.DevNull,
		"--storage.tsdb.path="+filepath.Join(prometheus.Cmd.Dir, "data", "snapshots", snapshot.Data.Name))
}

// BenchmarkCrowdOfReaders has 200 readers ask for every route for a minute, while the
// daemon polls 500 fleets of ten nodes that each have 90 days of history.
func BenchmarkCrowdOfReaders(b *testing.B) {
	const fleets, readers = 500, 200
	dir := b.TempDir()
	historytest.NinetyDays(b, dir, fleets)
	var targets []string
	for range 10 * fleets {
		targets = append(targets, fakenode.Start(b, fakenode.Holding(500)).Address)
	}
	config := "fleets:\n"
	for i := range fleets {
		config += fmt.Sprintf("  - {namespace: prod, name: fleet-%03d, targets: [%s]}\n", i, strings.Join(targets[i*10:][:10], ", "))
	}
	b.Setenv("GOMEMLIMIT", "409MiB") // The daemon sets this for itself in a container of 512 MiB.
	daemon := testenv.StartExporter(b, "--data-dir", dir, "--max-resident-cells=1000", "--memory=8Gi", "--idle-eviction",
		"--config.file", testenv.WriteFile(b, filepath.Join(b.TempDir(), "config.yml"), config))

	period := url.Values{"from": {time.Now().UTC().Add(-90 * day).Format(time.RFC3339)}, "to": {time.Now().UTC().Format(time.RFC3339)}}.Encode()
	routes := []string{
		"/?period=90d", "/fleet?period=90d&namespace=prod&fleet=NAME", "/review?period=90d", "/review?period=90d&fleet=prod/NAME",
		"/api/v1/review?period=90d", "/api/v1/history", "/api/v1/history?namespace=prod&fleet=NAME&" + period,
		"/api/v1/recommendations", "/api/v1/fleets", "/metrics",
	}
	answered, refused := make([]atomic.Int64, len(routes)), make([]atomic.Int64, len(routes))
	for b.Loop() {
		ctx, cancel := context.WithTimeout(b.Context(), time.Minute)
		var reading sync.WaitGroup
		for i := range readers {
			reading.Go(func() {
				route := i % len(routes)
				for address := daemon.URL + strings.Replace(routes[route], "NAME", fmt.Sprintf("fleet-%03d", i), 1); ctx.Err() == nil; time.Sleep(time.Second) {
					if read(b, address) {
						answered[route].Add(1)
					} else {
						refused[route].Add(1)
					}
				}
			})
		}
		reading.Wait()
		cancel()
	}
	for i, route := range routes {
		b.Logf("%4d answered and %4d refused: %.50s", answered[i].Load(), refused[i].Load(), route)
	}
	scraped, peak := daemon.Scrape(b), daemon.PeakMB(b)
	daemon.Stop(syscall.SIGTERM)
	file, err := os.Stat(filepath.Join(dir, history.FileName))
	if err != nil {
		b.Fatal(err)
	}
	missed := scraped.Sum("celld_exporter_polls_missed_total") + scraped.Sum("celld_exporter_poll_failures_total")
	b.ReportMetric(peak, "peak-MB")
	b.ReportMetric(missed, "missed-polls")
	b.ReportMetric(scraped.Sum("celld_exporter_polls_total"), "polls")
	b.ReportMetric(float64(file.Size())/1e6, "file-MB")
	if peak > 512 || missed > 0 || refused[len(routes)-1].Load() > 0 {
		b.Errorf("took %.0f MB and missed %v polls; the budget is the chart's limit of 512, with no poll missed and no scrape refused", peak, missed)
	}
}

// read reports whether a request was answered. Otherwise it must have been refused with a time to ask again.
func read(b *testing.B, address string) bool {
	resp, err := http.Get(address)
	if err != nil {
		b.Error(err)
		return false
	}
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, resp.Body)
	if busy := resp.StatusCode == http.StatusServiceUnavailable && resp.Header.Get("Retry-After") != ""; err != nil || !busy && resp.StatusCode != http.StatusOK {
		b.Errorf("%s answered %s (error: %v)", address, resp.Status, err)
	}
	return resp.StatusCode == http.StatusOK
}
