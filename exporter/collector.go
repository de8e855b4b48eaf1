// Package exporter turns the latest snapshots and recommendations into the
// celld_* metrics. A scrape only reads them: it never polls a node.
//
// Unknown is absent, never 0, and a node that failed its poll has none of the
// series that come from /state.
package exporter

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/model"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Fleet is the latest that is known of one fleet: the arguments of
// [recommend.Evaluate], and its result.
type Fleet struct {
	Settings       recommend.Settings
	Observation    recommend.Observation
	Recommendation recommend.Recommendation
	// StandingSize is the fixed size that would have carried the last week's peak.
	StandingSize poller.Optional[int]
	// PageURL is where people read the fleet's advice. It may be empty.
	PageURL string
	// Labels, such as team, go on the series that alerts are made from, so that
	// alerts can be routed by them. One that fails [CheckLabel] is left out.
	Labels map[string]string
}

// Collector is a [prometheus.Collector] of fleets.
type Collector struct {
	fleets       func() []Fleet
	nodeMetrics  []metric[poller.Node]
	fleetMetrics []metric[Fleet]
}

// NewCollector returns a Collector that calls fleets at each scrape. No two of
// the fleets may have the same namespace and name.
func NewCollector(fleets func() []Fleet) *Collector {
	return &Collector{fleets, nodeMetrics(), fleetMetrics()}
}

// Describe implements [prometheus.Collector]. It describes nothing, which makes the
// collector an unchecked one, since [Fleet.Labels] differ from fleet to fleet. [Metrics] lists the metrics.
func (c *Collector) Describe(chan<- *prometheus.Desc) {}

// Collect implements [prometheus.Collector].
func (c *Collector) Collect(out chan<- prometheus.Metric) {
	for _, f := range c.fleets() {
		// As constant labels, these are held once for all the fleet's nodes, which saves a third of a scrape's memory.
		identity := prometheus.Labels{"namespace": validUTF8(f.Recommendation.Namespace), "workerapp": validUTF8(f.Recommendation.Fleet)}
		withFleetLabels := maps.Clone(identity)
		for name, text := range f.Labels {
			if text != "" && CheckLabel(name) == nil {
				withFleetLabels[name] = validUTF8(text)
			}
		}
		for _, m := range c.fleetMetrics {
			m.collect(out, m.desc(withFleetLabels), &f)
		}
		nodes := f.Observation.Snapshot.Nodes
		for _, m := range c.nodeMetrics {
			constant := identity
			if m.hasFleetLabels {
				constant = withFleetLabels
			}
			desc := m.desc(constant, "pod")
			for i := range nodes {
				m.collect(out, desc, &nodes[i], nodes[i].Name)
			}
		}
	}
}

// Metrics returns the name of each metric that a [Collector] can give, with its labels apart from [Fleet.Labels].
func Metrics() map[string][]string {
	labels := map[string][]string{}
	for _, m := range nodeMetrics() {
		labels[m.name] = append([]string{"namespace", "workerapp", "pod"}, m.labels...)
	}
	for _, m := range fleetMetrics() {
		labels[m.name] = append([]string{"namespace", "workerapp"}, m.labels...)
	}
	return labels
}

// reservedLabels already have a meaning in our series or alerts, or are those
// of a scrape's target, which the rules drop.
var reservedLabels = []string{
	"cluster", "namespace", "workerapp", "pod",
	"action", "code", "headline", "reason", "severity", "signal", "url",
	"alertname", "alertstate", "le", "quantile",
	"job", "instance", "container", "endpoint", "node", "service", "prometheus_replica",
}

// CheckLabel says why name cannot be one of [Fleet.Labels], or returns nil.
func CheckLabel(name string) error {
	switch {
	case !model.LegacyValidation.IsValidLabelName(name) || strings.HasPrefix(name, model.ReservedLabelPrefix):
		return fmt.Errorf("%q cannot name a label: use letters, digits and _, and start with a letter", name)
	case slices.Contains(reservedLabels, name):
		return fmt.Errorf("the label %s is set by the exporter or by Prometheus: choose another name, such as fleet_%[1]s", name)
	}
	return nil
}
