package replay

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/plan/replay"
	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func TestTheTableAndTheChart(t *testing.T) {
	flags := fleetFlags("--trace", dailyTrace(t, 10))
	testenv.Golden(t, "testdata/table.txt", testenv.Run(t, testenv.Binary(t), flags...).Stdout)
	page := testenv.Run(t, testenv.Binary(t), append(flags, "--output", "html")...).Stdout
	if charts := strings.Count(page, "<figure"); charts != 8 {
		t.Errorf("the page has %d charts, and there are 8 policies", charts)
	}
}

func TestAFleetsOwnHistoryIsReplayedWithOtherSettings(t *testing.T) {
	dir := t.TempDir()
	store := historytest.Open(t, dir)
	for _, name := range []string{"chat", "games"} {
		historytest.New(store, name, historytest.Monday(), 4, 2450).Run(3 * time.Hour)
	}
	if err := store.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
	config := testenv.WriteFile(t, filepath.Join(t.TempDir(), "config.yml"), "fleets: [{name: chat, autoscaling: {minReplicas: 7}}]")
	for want, flags := range map[float64][]string{
		4: nil, 5: {"--autoscale", "2:20:50"}, 2: {"--max-resident-cells", "2000"}, 7: {"--config.file", config},
	} {
		table := scores(t, append([]string{"replay", "--data-dir", dir, "--fleet", "chat", "--warm-up", "0"}, flags...)...)
		if got := table[replay.Reactive].MeanNodes; got != want {
			t.Errorf("with %v: %v nodes, want %v", flags, got, want)
		}
	}
	result := testenv.Run(t, testenv.Binary(t), "replay", "--data-dir", dir)
	if want := `--fleet must name one of "prod/chat", "prod/games"`; result.Code != 2 || !strings.Contains(result.Stderr, want) {
		t.Errorf("with no --fleet: %+v", result)
	}
}

func TestRefusals(t *testing.T) {
	good := dailyTrace(t, 1)
	file := func(text string) string { return testenv.WriteFile(t, filepath.Join(t.TempDir(), "bad.csv"), text) }
	for want, args := range map[string][]string{
		"give --max-resident-cells":            {"replay", "--trace", good},
		"or a --trace":                         fleetFlags(),
		"give a shorter --warm-up":             fleetFlags("--trace", good),
		"--scale must be a number above 0":     fleetFlags("--trace", good, "--scale", "0"),
		"--decimal: must be . or ,":            fleetFlags("--trace", good, "--decimal", ";"),
		"lower --scale":                        fleetFlags("--trace", good, "--scale", "1e12"),
		"a replay takes at most 2000":          {"replay", "--trace", good, "--max-resident-cells", "1", "--warm-up", "0"},
		"--timeline would overwrite the trace": fleetFlags("--trace", good, "--timeline", good),
		`bad.csv: line 3: "x" is not`:          fleetFlags("--trace", file("t,v\n2026-01-01,1\n2026-01-02,x\n")),
		"over the limit of three years":        fleetFlags("--trace", file("t,v\n2026-01-01,1\n9026-01-02,1\n")),
		"over the limit of 64 MiB":             fleetFlags("--trace", "/dev/zero"),
		"over the limit of 2000000 rows":       fleetFlags("--trace", file("t,v\n2026-01-01,1\n"+strings.Repeat("1,1\n", 2_000_000))),
	} {
		result := testenv.Run(t, "sh", testenv.Capped(t, 1024, args...)...)
		if result.Code != 2 || result.Stdout != "" || !strings.Contains(result.Stderr, want) {
			t.Errorf("want %q, got %.500v", want, result)
		}
	}
}

func BenchmarkReplay(b *testing.B) {
	var shortest float64
	for _, days := range []int{50, 100, 200} {
		b.Run(fmt.Sprint(days, "d"), func(b *testing.B) {
			binary, flags := testenv.Binary(b), fleetFlags("--trace", dailyTrace(b, days))
			var cpu time.Duration
			var peak float64
			for b.Loop() {
				p := testenv.Start(b, binary, flags...)
				if p.Stop(syscall.Signal(0)) != 0 {
					b.Fatal(p.Output())
				}
				cpu += p.Cmd.ProcessState.UserTime() + p.Cmd.ProcessState.SystemTime()
				peak = max(peak, testenv.EndedPeakMB(p.Cmd.ProcessState))
			}
			perDay := cpu.Seconds() / float64(b.N*days)
			if shortest == 0 {
				shortest = perDay
			}
			b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s")
			b.ReportMetric(perDay/shortest, "cpu/day-vs-50d")
			b.ReportMetric(peak, "peak-MB")
		})
	}
}
