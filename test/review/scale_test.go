package review_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/history/historytest"
	"github.com/celld-exporter/celld-exporter/internal/testenv"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// fill records 90 days of noisy load, with four recommendations and two changes of size a day for each fleet.
func fill(b *testing.B, dir string, fleets int) {
	store, random := historytest.Open(b, dir), rand.New(rand.NewPCG(1, 2))
	start := time.Now().Add(-90 * day)
	views := make([]fleet.View, fleets)
	for i := range views {
		f := historytest.New(store, fmt.Sprintf("fleet-%03d", i), start, 10, 5000)
		f.Spec.Settings.PollInterval, f.Limits.MemoryBytes = history.SampleWidth, poller.Known[uint64](8<<30)
		f.Findings = []recommend.Finding{{Code: "hot_node", Severity: recommend.Info, Detail: "node-0 is near its cap", Remedy: "Spread the traffic."}}
		f.Run(1)
		views[i] = f.Last
	}
	const perDay = int(day / history.SampleWidth)
	for step := 1; step < 90*perDay; step++ {
		now := start.Add(time.Duration(step) * history.SampleWidth)
		for i := range views {
			views[i].Observation.Snapshot.Time = now
			a, phase := &views[i].Advice, (step+i)%perDay
			cells := 5000 + 2000*math.Sin(2*math.Pi*float64(phase)/float64(perDay)) + 300*random.Float64()
			a.Load.Cells, a.Load.MemoryBytes = poller.Known(uint64(cells)), poller.Known(uint64(cells*(3+random.Float64())*(1<<20)))
			a.Load.CPU, a.Resized = poller.Known(random.Float64()), nil
			a.Assessment.Movable.Cells, a.Assessment.Movable.MemoryBytes, a.Assessment.Size = a.Load.Cells, a.Load.MemoryBytes, poller.Known(a.Current)
			switch phase % (perDay / 4) {
			case 0:
				a.ID, a.Since, a.Action, a.Reason = fmt.Sprintf("%016x", random.Uint64()), now, recommend.ScaleUp, recommend.ReasonCells
				a.Summary = "7,240 resident cells are 72% of 10 nodes, above the 70% target for 2m; 11 nodes bring that to 66%"
				if a.Recommended = poller.Known(21 - a.Current); a.Current > 10 {
					a.Action, a.Reason = recommend.ScaleDown, recommend.ReasonUnderused
				}
			case 6:
				if a.Action = recommend.Hold; phase%(perDay/2) == 6 {
					a.Resized, a.Current = &recommend.Resize{From: a.Current, To: 21 - a.Current}, 21-a.Current
				}
			}
			store.Record(views[i])
		}
		if step%96 == 0 { // No more than 100 samples of each of 500 fleets can wait.
			if err := store.Flush(b.Context()); err != nil {
				b.Fatal(err)
			}
		}
	}
	if err := store.Close(); err != nil {
		b.Fatal(err)
	}
}

// BenchmarkReview runs the command for a week's review of a full data folder.
func BenchmarkReview(b *testing.B) {
	binary := testenv.Binary(b)
	for _, fleets := range []int{50, 500} {
		dir := b.TempDir()
		fill(b, dir, fleets)
		file, err := os.Stat(filepath.Join(dir, history.FileName))
		if err != nil {
			b.Fatal(err)
		}
		for _, output := range []string{"text", "json", "html"} {
			b.Run(fmt.Sprintf("fleets=%d/%s", fleets, output), func(b *testing.B) {
				var peak int64
				var cpu time.Duration
				for b.Loop() {
					command := exec.Command(binary, "review", "--data-dir", dir, "--output", output)
					if err := command.Run(); err != nil {
						b.Fatal(err)
					}
					peak = max(peak, command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
					cpu += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
				}
				if runtime.GOOS == "linux" {
					peak *= 1024
				}
				b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
				b.ReportMetric(float64(peak)/1e6, "peak-MB")
				b.ReportMetric(float64(file.Size())/1e6, "file-MB")
			})
		}
	}
}
