package monitoring

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// These are the timelines that live exporters cannot be made to follow to the scrape. Instances a and b are two replicas.
func TestQueriesOverWrittenSeries(t *testing.T) {
	t.Parallel()
	all := shippedDashboards(t)
	resizes := all["celld-fleet"].Annotations.List[0].Expr
	// everyResize counts the marks of ten minutes.
	everyResize := "count_over_time((" + resizes + ")[10m:1m])"
	for _, c := range []struct {
		name, query string
		// series has the values of each minute, and want the labels and value of each result at 10m.
		series map[string]string
		want   map[string]float64
	}{{
		"a resize that two replicas see is marked once", everyResize,
		map[string]string{`celld_current_replicas{instance="a"}`: "3x3 5x2 4x5", `celld_current_replicas{instance="b"}`: "3x3 5x2 4x5"},
		map[string]float64{`from="3", to="5"`: 1, `from="5", to="4"`: 1},
	}, {
		"a resize during a failover is marked", everyResize,
		map[string]string{`celld_current_replicas{instance="a"}`: "5x3 stale", `celld_current_replicas{instance="b"}`: "_x7 4x5"},
		map[string]float64{`from="5", to="4"`: 1},
	}, {
		"a failover alone is not marked", everyResize,
		map[string]string{`celld_current_replicas{instance="a"}`: "5x3 stale", `celld_current_replicas{instance="b"}`: "_x7 5x5"},
		nil,
	}, {
		"a router does not pull the cap to zero", all.panel(t, "celld-fleet", "Cells on each node").Targets[1].Expr,
		map[string]string{`celld_max_resident_cells{pod="router"}`: "0x10", `celld_max_resident_cells{pod="small"}`: "80x10", `celld_max_resident_cells{pod="large"}`: "120x10"},
		map[string]float64{"": 80},
	}, {
		"a fleet that one replica cannot reach needs nobody", all.panel(t, "celld-fleets", "Who needs a person").Targets[0].Expr,
		map[string]string{
			`celld_state_up{instance="a", pod="p"}`: "0x10", `celld_recommendation{instance="a", action="hold", reason="no_data"}`: "1x10",
			`celld_state_up{instance="b", pod="p"}`: "1x10", `celld_recommendation{instance="b", action="hold", reason="steady"}`: "1x10",
		},
		map[string]float64{`scope="All", site="All"`: 0},
	}} {
		t.Run(c.name, func(t *testing.T) {
			var series, samples []string
			for name, values := range c.series {
				series = append(series, fmt.Sprintf("{series: %q, values: %q}", strings.Replace(name, "{", `{job="j", workerapp="chat", `, 1), values))
			}
			for labels, value := range c.want {
				samples = append(samples, fmt.Sprintf("{labels: %q, value: %v}", `{workerapp="chat", `+labels+"}", value))
			}
			query := choice{job: "j", fleet: "chat"}.interpolate(strings.ReplaceAll(c.query, "$__interval", "1m"))
			mustRun(t, "promtool", "test", "rules", testenv.WriteFile(t, filepath.Join(t.TempDir(), "test.yml"), fmt.Sprintf(
				"tests: [{interval: 1m, input_series: [%s], promql_expr_test: [{eval_time: 10m, expr: %q, exp_samples: [%s]}]}]",
				strings.Join(series, ", "), query, strings.Join(samples, ", "))))
		})
	}
}
