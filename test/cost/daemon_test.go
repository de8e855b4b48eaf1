package cost_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// daemon is the built binary, with history and findings on as they are by default.
type daemon struct{ *testenv.Server }

// startDaemon puts the nodes in fleets of ten, and waits for their first polls.
func startDaemon(b *testing.B, addresses []string, interval time.Duration) daemon {
	if runtime.GOOS != "linux" {
		b.Skip("peak memory is read from /proc")
	}
	var config strings.Builder
	config.WriteString("defaults: {resources: {maxResidentCells: 1200, memory: 8Gi, idleEviction: true}}\nfleets:\n")
	for fleet := range slices.Chunk(addresses, 10) {
		fmt.Fprintf(&config, "  - {namespace: prod, name: fleet-%d, targets: [%s]}\n", config.Len(), strings.Join(fleet, ", "))
	}
	file := testenv.WriteFile(b, filepath.Join(b.TempDir(), "config.yml"), config.String())
	return daemon{testenv.StartServer(b, installed(b), "--config.file", file, "--state-poll-interval", interval.String())}
}

// installed returns a copy of the binary, as an archive or an image gives one. The linker leaves
// its own output in the page cache in larger pieces, and the kernel then counts more of it as resident.
func installed(b *testing.B) string {
	path := filepath.Join(b.TempDir(), "celld-exporter")
	if result := testenv.Run(b, "install", testenv.Binary(b), path); result.Code != 0 {
		b.Fatal(result.Stderr)
	}
	return path
}

// reading is the daemon's account of itself at one moment.
type reading struct {
	at                         time.Time
	cpu, polls, failed, missed float64
	series                     int
	// scrape is how long the reading took, decompression included.
	scrape time.Duration
}

func (d daemon) read(b *testing.B) reading {
	r := reading{at: time.Now()}
	text, err := testenv.Get(d.URL + "/metrics")
	if err != nil {
		b.Fatal(err)
	}
	r.scrape = time.Since(r.at)
	var history float64
	fields := map[string]*float64{
		"process_cpu_seconds_total": &r.cpu, "celld_exporter_polls_total": &r.polls, "celld_exporter_history_healthy": &history,
		"celld_exporter_poll_failures_total": &r.failed, "celld_exporter_polls_missed_total": &r.missed,
	}
	for line := range strings.Lines(text) {
		if line[0] == '#' {
			continue
		}
		r.series++
		if field := fields[line[:strings.IndexAny(line, "{ ")]]; field != nil {
			value, _ := strconv.ParseFloat(line[strings.LastIndex(line, " ")+1:len(line)-1], 64)
			*field += value
		}
	}
	if history != 1 || r.polls == 0 {
		b.Fatal("the daemon is not polling and writing history")
	}
	return r
}

// stall asks for the metrics uncompressed, and never reads them.
func (d daemon) stall(b *testing.B) {
	resp, err := (&http.Client{Transport: &http.Transport{DisableCompression: true}}).Get(d.URL + "/metrics")
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { resp.Body.Close() })
}
