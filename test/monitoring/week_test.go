package monitoring

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

const (
	week       = 7 * 24 * time.Hour
	weekFleets = 500
)

// writeWeek writes simulated series for 500 fleets of ten nodes, one in fifty of which sheds and one of which is dark. It has
// none for single nodes, which The week must not read. Samples four minutes apart give a subquery as many points as closer ones would.
func writeWeek(b *testing.B, end time.Time) string {
	file, err := os.Create(filepath.Join(b.TempDir(), "week.om"))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	out := bufio.NewWriter(file)
	write := func(metric, labels string, fleet int, step time.Duration, value float64) {
		for at := end.Add(-week); !at.After(end); at = at.Add(step) {
			fmt.Fprintf(out, "celld_%s{job=\"j\",workerapp=\"f%d\"%s} %g %d\n", metric, fleet, labels, value, at.Unix())
		}
	}
	write("recommendation", `,reason="no_data"`, weekFleets, 4*time.Minute, 1)
	for fleet := range weekFleets {
		write("shedding_nodes", "", fleet, time.Minute, float64(fleet%50/49))
		write("recommendation", `,reason="steady"`, fleet, 4*time.Minute, 1)
		write("utilization_ratio", `,signal="cells"`, fleet, 4*time.Minute, 0.6)
		write("utilization_ratio", `,signal="memory"`, fleet, 4*time.Minute, 0.5)
		for _, metric := range []string{"current_replicas", "recommended_replicas", "required_replicas", "standing_replicas", "demand_nodes", "total_resident_cells"} {
			write(metric, "", fleet, 4*time.Minute, 10)
		}
	}
	fmt.Fprintln(out, "# EOF")
	if err := out.Flush(); err != nil {
		b.Fatal(err)
	}
	return file.Name()
}

// BenchmarkTheWeekAt5000Nodes runs each query of The week over seven days, within Prometheus's default limit on samples.
func BenchmarkTheWeekAt5000Nodes(b *testing.B) {
	end, dir := time.Now().Truncate(time.Hour), b.TempDir()
	var theWeek dashboard
	if err := json.Unmarshal([]byte(testenv.ReadFile(b, filepath.Join(testenv.Root(b), "dashboards", "celld-week.json"))), &theWeek); err != nil {
		b.Fatal(err)
	}
	backfill := exec.Command(testenv.Tool(b, "promtool"), "tsdb", "create-blocks-from", "openmetrics", "--max-block-duration=500h", writeWeek(b, end), dir)
	if output, err := backfill.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	prometheus := testenv.StartServer(b, testenv.Tool(b, "prometheus"), "--storage.tsdb.path="+dir, "--query.timeout=20m",
		"--config.file="+testenv.WriteFile(b, filepath.Join(b.TempDir(), "prometheus.yml"), ""))
	client, err := api.NewClient(api.Config{Address: prometheus.URL})
	if err != nil {
		b.Fatal(err)
	}
	const step = 10 * time.Minute
	run := func(q target) (series int, err error) {
		expr := choice{job: "j"}.interpolate(strings.NewReplacer("$__range", "7d", "$__interval", "10m").Replace(q.Expr))
		if q.Instant {
			value, _, _, err := v1.NewAPI(client).Query(b.Context(), expr, end)
			vector, _ := value.(model.Vector)
			return len(vector), err
		}
		value, _, _, err := v1.NewAPI(client).QueryRange(b.Context(), expr, v1.Range{Start: end.Add(-week), End: end, Step: step})
		matrix, _ := value.(model.Matrix)
		return len(matrix), err
	}
	for b.Loop() {
		for _, p := range theWeek.Panels {
			for _, q := range p.Targets {
				if series, err := run(q); err != nil || series == 0 {
					b.Errorf("%s, query %s: %d series and %v", p.Title, q.RefID, series, err)
				}
			}
		}
	}
	prometheus.Stop(syscall.SIGKILL)
	b.ReportMetric((prometheus.Cmd.ProcessState.UserTime()+prometheus.Cmd.ProcessState.SystemTime()).Seconds()/float64(b.N), "prometheus-cpu-s/op")
}

func TestTheWeekReadsNoSeriesOfASingleNode(t *testing.T) {
	t.Parallel()
	c := exported(t)
	for _, p := range shippedDashboards(t)["celld-week"].Panels {
		for _, q := range p.Targets {
			for _, metric := range matches(selector, q.Expr) {
				if slices.Contains(c[metric], "pod") {
					t.Errorf("%s reads %s, which is too many samples for a large fleet", p.Title, metric)
				}
			}
		}
	}
}
