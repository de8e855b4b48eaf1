package main

import (
	"fmt"
	"strings"
)

// scope is the label matchers that a dashboard's variables give. Each names our
// job, because the celld operator exports the same metric names.
//
// A fleet's name goes into a raw string, with a format of our choosing: left to
// itself, Grafana garbles an apostrophe and does not escape a double quote.
type scope string

const (
	chosenFleets scope = `job="$job", namespace=~"$namespace", workerapp=~` + "`${fleet:regex}`"
	chosenFleet  scope = `job="$job", namespace=~"$namespace", workerapp=` + "`${fleet:raw}`"
	exporters    scope = `job="$job"`
)

func (s scope) series(metric string, matchers ...string) string {
	return metric + "{" + strings.Join(append([]string{string(s)}, matchers...), ", ") + "}"
}

// fleet is a metric with one series for each fleet.
func (s scope) fleet(metric string, matchers ...string) string {
	return perFleet("max", s.series(metric, matchers...))
}

// node is a metric with one series for each node.
func (s scope) node(metric string) string { return perNode(s.series(metric)) }

// perFleet aggregates to fleets, and to any further labels.
func perFleet(operator, expr string, labels ...string) string {
	return fmt.Sprintf("%s by (%s) (%s)", operator, strings.Join(append([]string{"namespace", "workerapp"}, labels...), ", "), expr)
}

// perNode drops the second copy of each series that two replicas give. It comes before any sum.
func perNode(expr string) string { return perFleet("max", expr, "pod") }

// peak keeps a spike that falls between the steps of a chart. The bare series
// fills in where a step is shorter than the scrape interval.
func peak(series string) string {
	return fmt.Sprintf("max_over_time(%s[$__interval]) or %[1]s", series)
}

// countOrZero counts expr's series, and is 0 only while known has series: with no data it is absent.
func countOrZero(expr, known string) string {
	return fmt.Sprintf("count(%s) or 0 * count(%s)", expr, known)
}

// firstOf gives the value of the first case that has a series, for each set of labels.
func firstOf(cases ...string) string { return strings.Join(cases, " or ") }
