package replay

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/celld-exporter/celld-exporter/internal/plan/replay"
	"github.com/celld-exporter/celld-exporter/internal/plan/replay/trace"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// figure is overloaded minutes a week, mean nodes and asks a week.
type figure struct{ overloaded, nodes, asks float64 }

func TestFigures(t *testing.T) {
	dir := testenv.OutsideData(t, "traces")
	table := "| Trace | Policy | Overloaded minutes a week | Nodes against KEDA | Asks a week |\n|---|---|--:|--:|--:|\n"
	for _, c := range []struct {
		name string
		// keda is from a separate model of that policy. The others are bounds, with nodes as a share
		// of KEDA's. Bursty demand has no bound for a schedule, since the review offers none.
		keda, planned, scheduled figure
	}{
		{"azure2019_vm_cpu", figure{0, 10.3, 18}, figure{0, 0.94, 3}, figure{0, 1, 2}},
		{"hypixel_2025_hourly", figure{0, 10.3, 76}, figure{0, 1.045, 14.5}, figure{3, 1.1, 3}},
		{"nyc_taxi", figure{0, 10.4, 196}, figure{4.5, 1.15, 20.5}, figure{8, 1.2, 3}},
		{"nasa_jul95", figure{175, 11.2, 739}, figure{50, 1.42, 21}, figure{}},
		{"twitter_aapl", figure{576, 21.5, 1002}, figure{208, 1.5, 28}, figure{}},
	} {
		path, timeline := filepath.Join(dir, c.name+".csv"), filepath.Join(t.TempDir(), "out.csv")
		all := scores(t, fleetFlags("--trace", path, "--scale", fmt.Sprint(7000/mean(t, path)), "--strategy", "planned", "--timeline", timeline)...)
		sameScore(t, rescore(t, readTimeline(t, timeline), minutesAWeek), all[replay.Planned])

		keda := all[replay.KEDA]
		for _, pair := range [][2]float64{{keda.OverloadedMinutes, c.keda.overloaded}, {keda.MeanNodes, c.keda.nodes}, {keda.Asks, c.keda.asks}} {
			if math.Abs(pair[0]-pair[1]) > pair[1]/10 {
				t.Errorf("%s: KEDA gives %.1f, over a tenth from the other model's %v", c.name, pair[0], pair[1])
			}
		}
		for policy, bound := range map[replay.Policy]figure{replay.Planned: c.planned, replay.Scheduled: c.scheduled} {
			s := all[policy]
			if bound != (figure{}) && (s.OverloadedMinutes > bound.overloaded || s.MeanNodes/keda.MeanNodes > bound.nodes || s.Asks > bound.asks) {
				t.Errorf("%s: %+v is past %v", c.name, s, bound)
			}
		}
		if s, regular := all[replay.Standing], c.scheduled != (figure{}); regular && (s.OverloadedMinutes > 1 || s.Asks > 1.5) {
			t.Errorf("%s: %+v is past 1 overloaded minute or 1.5 asks", c.name, s)
		}
		name := c.name
		for _, policy := range replay.Policies() {
			s := all[policy]
			table += fmt.Sprintf("| %s | %s | %.1f | %.2f | %.1f |\n", name, policy, s.OverloadedMinutes, s.MeanNodes/keda.MeanNodes, s.Asks)
			name = ""
		}
	}
	fmt.Print(table)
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
