package replay

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/celld-exporter/celld-exporter/internal/replay"
	"github.com/celld-exporter/celld-exporter/internal/testenv"
	"github.com/celld-exporter/celld-exporter/internal/trace"
)

// figure is overloaded minutes a week, mean nodes and asks a week.
type figure struct{ overloaded, nodes, asks float64 }

func TestFigures(t *testing.T) {
	dir := testenv.OutsideData(t, "traces")
	table := "| Trace | KEDA at once | Planned | Planned, last third | Reactive | KEDA, late | Best fixed | Foresight |\n|---|---|---|---|---|---|---|---|\n"
	for _, c := range []struct {
		name string
		// keda is from a separate model of that policy. bound is what planned must keep within, with nodes as a share of KEDA's.
		keda, bound figure
	}{
		{"azure2019_vm_cpu", figure{0, 10.3, 18}, figure{0, 1.0, 10}},
		{"hypixel_2025_hourly", figure{0, 10.3, 76}, figure{3, 1.05, 16}},
		{"nyc_taxi", figure{0, 10.4, 196}, figure{5, 1.15, 21}},
		{"nasa_jul95", figure{175, 11.2, 739}, figure{50, 1.5, 21}},
		{"twitter_aapl", figure{576, 21.5, 1002}, figure{208, 1.5, 28}},
	} {
		path, timeline := filepath.Join(dir, c.name+".csv"), filepath.Join(t.TempDir(), "out.csv")
		flags := fleetFlags("--trace", path, "--scale", fmt.Sprint(7000/mean(t, path)), "--strategy", "planned")
		whole := scores(t, append(flags, "--timeline", timeline)...)
		rows := readTimeline(t, timeline)
		sameScore(t, rescore(t, rows, minutesAWeek), whole[replay.Planned])

		keda, planned := whole[replay.KEDA], whole[replay.Planned]
		for _, pair := range [][2]float64{{keda.OverloadedMinutes, c.keda.overloaded}, {keda.MeanNodes, c.keda.nodes}, {keda.Asks, c.keda.asks}} {
			if math.Abs(pair[0]-pair[1]) > pair[1]/10 {
				t.Errorf("%s: KEDA gives %.1f, over a tenth from the other model's %v", c.name, pair[0], pair[1])
			}
		}
		if planned.OverloadedMinutes > c.bound.overloaded || planned.MeanNodes/keda.MeanNodes > c.bound.nodes || planned.Asks > c.bound.asks {
			t.Errorf("%s: planned gives %s, past %v", c.name, cell(whole, replay.Planned), c.bound)
		}
		if !testing.Verbose() { // The rest is only for the table.
			continue
		}
		last := scores(t, append(flags, "--warm-up", fmt.Sprint(len(rows)*2/3, "m"))...)
		table += fmt.Sprintf("| %s | %s (%.1f nodes) | %s | %s | %s | %s | %s | %s |\n", c.name, cell(whole, replay.KEDA), keda.MeanNodes,
			cell(whole, replay.Planned), cell(last, replay.Planned), cell(whole, replay.Reactive), cell(whole, replay.KEDALate),
			cell(whole, replay.Fixed), cell(whole, replay.Foresight))
	}
	fmt.Print("Overloaded minutes a week / mean nodes as a share of KEDA at once / asks a week\n\n" + table)
}

func cell(scores map[replay.Policy]replay.Score, policy replay.Policy) string {
	s := scores[policy]
	return fmt.Sprintf("%.1f / %.3f / %.1f", s.OverloadedMinutes, s.MeanNodes/scores[replay.KEDA].MeanNodes, s.Asks)
}

func mean(t *testing.T, path string) (mean float64) {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	points, err := trace.Read(file, trace.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range points {
		mean += p.Value / float64(len(points))
	}
	return mean
}
