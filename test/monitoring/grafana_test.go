package monitoring

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// choice is the values of a dashboard's variables. An empty namespace or fleet is All, as the cluster always is.
type choice struct{ job, namespace, fleet string }

// interpolate fills in the variables as Grafana does. It leaves $fleet with no
// format alone, so that the query fails: Grafana would get some names wrong.
func (c choice) interpolate(query string) string {
	pattern := func(value string) string {
		if value == "" {
			return ".*"
		}
		return regexp.QuoteMeta(value)
	}
	return strings.NewReplacer("$job", c.job, "$cluster", ".*", "$namespace", pattern(c.namespace), "${fleet:regex}", pattern(c.fleet), "${fleet:raw}", c.fleet).Replace(query)
}

// hurried is a query over three of the week's minutes, each of which lasts a second.
func (c choice) hurried(query string) string {
	return c.interpolate(strings.NewReplacer("$__interval", "1s", "$__rate_interval", "1m", "$__range", "3s", "1m]", "1s]").Replace(query))
}

// labelValues takes apart a variable's query.
func labelValues(query string) (series, label string, ok bool) {
	parts := regexp.MustCompile(`^label_values\((.*), (\w+)\)$`).FindStringSubmatch(query)
	if parts == nil {
		return "", "", false
	}
	return parts[1], parts[2], true
}

// grafana makes the requests that Grafana would, for a time range that began with the test.
type grafana struct {
	t     *testing.T
	api   v1.API
	start time.Time
}

func newGrafana(t *testing.T, prometheus *testenv.Server) grafana {
	client, err := api.NewClient(api.Config{Address: prometheus.URL})
	if err != nil {
		t.Fatal(err)
	}
	return grafana{t, v1.NewAPI(client), time.Now()}
}

// must ends the test on an error or a warning: no wait would mend either.
func (g grafana) must(query string, warnings v1.Warnings, err error) {
	g.t.Helper()
	if err != nil || len(warnings) > 0 {
		g.t.Fatalf("%s: %v %v", query, err, warnings)
	}
}

func (g grafana) instant(c choice, query string, at time.Time) model.Vector {
	g.t.Helper()
	value, warnings, _, err := g.api.Query(g.t.Context(), c.hurried(query), at)
	g.must(query, warnings, err)
	return value.(model.Vector)
}

// series runs a query as its panel does, and returns the labels of its results.
func (g grafana) series(c choice, q target) (series []model.Metric) {
	g.t.Helper()
	if q.Instant {
		for _, sample := range g.instant(c, q.Expr, time.Now()) {
			series = append(series, sample.Metric)
		}
		return series
	}
	value, warnings, _, err := g.api.QueryRange(g.t.Context(), c.hurried(q.Expr), v1.Range{Start: g.start, End: time.Now(), Step: time.Second})
	g.must(q.Expr, warnings, err)
	for _, stream := range value.(model.Matrix) {
		series = append(series, stream.Metric)
	}
	return series
}

// awaitSeries waits for a query to return data.
func (g grafana) awaitSeries(c choice, q target) (series []model.Metric) {
	g.t.Helper()
	testenv.Eventually(g.t, func() error {
		if series = g.series(c, q); len(series) == 0 {
			return fmt.Errorf("no data from %s", c.hurried(q.Expr))
		}
		return nil
	})
	return series
}

func (g grafana) options(c choice, query string) (options []string) {
	g.t.Helper()
	series, label, _ := labelValues(c.interpolate(query))
	values, warnings, _, err := g.api.LabelValues(g.t.Context(), label, []string{series}, g.start, time.Now())
	g.must(query, warnings, err)
	for _, value := range values {
		options = append(options, string(value))
	}
	return options
}
