package main

import (
	"fmt"
	"strings"
)

// scope is the label matchers that a dashboard's variables give. Each names our
// job, because the celld operator exports the same metric names. Under All, the
// cluster and the namespace also match series that have no such label.
//
// A fleet's name goes into a raw string, with a format of our choosing: left to
// itself, Grafana garbles an apostrophe and does not escape a double quote.
type scope string

const (
	exporters    scope = `job="$job", cluster=~"$cluster"`
	chosenFleets       = exporters + `, namespace=~"$namespace", workerapp=~` + "`${fleet:regex}`"
	chosenFleet        = exporters + `, namespace=~"$namespace", workerapp=` + "`${fleet:raw}`"
)

const (
	// fleetLabels tell fleets apart, and replicaLabels the exporter's replicas.
	fleetLabels   = "cluster, namespace, workerapp"
	replicaLabels = "cluster, instance"
	// fleetLegend is a fleet's whole name. Grafana writes nothing for a label that is absent.
	fleetLegend = "{{cluster}} {{namespace}} {{workerapp}}"
)

func (s scope) series(metric string, matchers ...string) string {
	return metric + "{" + strings.Join(append([]string{string(s)}, matchers...), ", ") + "}"
}

// alerts is our firing alerts. The rules drop the job, so their names pick them out.
func (s scope) alerts(matchers ...string) string {
	anyJob := strings.Replace(string(s), `job="$job"`, `alertname=~"Celld.*", alertstate="firing"`, 1)
	return scope(anyJob).series("ALERTS", matchers...)
}

// fleet is a metric with one series for each fleet.
func (s scope) fleet(metric string, matchers ...string) string {
	return perFleet("max", s.series(metric, matchers...))
}

// node is a metric with one series for each node.
func (s scope) node(metric string) string { return perNode(s.series(metric)) }

// silent is the nodes that no replica reaches.
func (s scope) silent() string { return "(" + s.node("celld_state_up") + " == 0)" }

// dark is the fleets of which no replica reaches any node.
func (s scope) dark() string {
	return fmt.Sprintf("(%s unless %s)", s.fleet("celld_recommendation", `reason="no_data"`), s.fleet("celld_recommendation", `reason!="no_data"`))
}

// oneOf keeps one series of a metric for each fleet, though two replicas may disagree on its labels.
func (s scope) oneOf(metric string, labels ...string) string {
	return perFleet("topk", "1, "+perFleet("max", s.series(metric), labels...))
}

func aggregate(operator, expr string, labels ...string) string {
	return fmt.Sprintf("%s by (%s) (%s)", operator, strings.Join(labels, ", "), expr)
}

// perFleet aggregates to fleets, and to any further labels.
func perFleet(operator, expr string, labels ...string) string {
	return aggregate(operator, expr, append([]string{fleetLabels}, labels...)...)
}

// perNode drops the second copy of each series that two replicas give. It comes before any sum.
func perNode(expr string, labels ...string) string {
	return perFleet("max", expr, append([]string{"pod"}, labels...)...)
}

// copyLabel gives expr's series a second label with the value of one that they have.
func copyLabel(expr, to, from string) string {
	return fmt.Sprintf(`label_join(%s, %q, "", %q)`, expr, to, from)
}

// peak keeps a spike that falls between the steps of a chart. The bare series
// fills in where a step is shorter than the scrape interval.
func peak(series string) string {
	return fmt.Sprintf("max_over_time(%s[$__interval]) or %[1]s", series)
}

// countOrZero counts expr's series, and is 0 only while known has series: with no data it is absent.
func countOrZero(expr, known string) string { return orAllClear("count("+expr+")", known) }

// orAllClear gives a 0 with no labels when expr has no series and known has some.
// That is how a panel tells "nothing is wrong" from "nothing is known".
func orAllClear(expr, known string) string {
	return fmt.Sprintf("(%s) or on () 0 * group(%s)", expr, known)
}

// firstOf gives the value of the first case that has a series, for each set of labels.
func firstOf(cases ...string) string { return strings.Join(cases, " or ") }

// verdict is a state, and the series for which it holds.
type verdict struct{ word, colour, when string }

// judge gives each set of labels the first verdict that holds for it. The values
// fall from the first verdict to the last, which is 0, so a table sorts by them.
func judge(verdicts []verdict, labels ...string) (expr string, states []state) {
	var cases []string
	for i, v := range verdicts {
		value := len(verdicts) - 1 - i
		states = append(states, state{value, v.word, v.colour})
		cases = append(cases, fmt.Sprintf("%d * %s", value, aggregate("group", v.when, labels...)))
	}
	return firstOf(cases...), states
}
