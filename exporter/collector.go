// Package exporter turns the latest snapshots and recommendations into the
// celld_* metrics. A scrape only reads them: it never polls a node.
//
// Unknown is absent, never 0, and a node that failed its poll has none of the
// series that come from /state.
package exporter

import (
	"iter"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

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

// Collector exports fleets. Register it as a [prometheus.Collector], or serve
// its [Collector.Families].
type Collector struct {
	fleets func() []Fleet
	nodes  []metric[poller.Node]
	whole  []metric[Fleet]
}

// NewCollector returns a Collector that calls fleets at each scrape. No two of
// the fleets may have the same namespace and name.
func NewCollector(fleets func() []Fleet) *Collector {
	whole := fleetMetrics()
	for i, m := range whole {
		whole[i] = m.withChosenLabels()
	}
	return &Collector{fleets, describe(nodeMetrics(), "pod"), describe(whole)}
}

// Describe implements [prometheus.Collector].
func (c *Collector) Describe(descs chan<- *prometheus.Desc) {
	for _, m := range c.nodes {
		descs <- m.desc
	}
	for _, m := range c.whole {
		descs <- m.desc
	}
}

// Collect implements [prometheus.Collector].
func (c *Collector) Collect(metrics chan<- prometheus.Metric) {
	for desc, family := range c.eachFamily {
		for _, m := range family.Metric {
			metrics <- written{desc, m}
		}
	}
}

// Families gives the series that a registry would, unchecked, unsorted and one
// family at a time, so that a large scrape is cheap and never in memory as a
// whole. Series share their label pairs, so do not change them.
func (c *Collector) Families() iter.Seq[*dto.MetricFamily] {
	return func(yield func(*dto.MetricFamily) bool) {
		for _, family := range c.eachFamily {
			if len(family.Metric) > 0 && !yield(family) {
				return
			}
		}
	}
}

func (c *Collector) eachFamily(yield func(*prometheus.Desc, *dto.MetricFamily) bool) {
	fleets := c.fleets()
	var (
		whole []subject[Fleet]
		nodes []subject[poller.Node]
	)
	for i := range fleets {
		f := &fleets[i]
		namespace, name := pair("namespace", f.Recommendation.Namespace), pair("workerapp", f.Recommendation.Fleet)
		chosen := chosenLabels(f.Labels)
		whole = append(whole, subject[Fleet]{f, []*dto.LabelPair{namespace, name}, chosen})
		for j := range f.Observation.Snapshot.Nodes {
			node := &f.Observation.Snapshot.Nodes[j]
			nodes = append(nodes, subject[poller.Node]{node, []*dto.LabelPair{namespace, pair("pod", node.Name), name}, chosen})
		}
	}
	for _, m := range c.nodes {
		if !yield(m.desc, m.family(nodes)) {
			return
		}
	}
	for _, m := range c.whole {
		if !yield(m.desc, m.family(whole)) {
			return
		}
	}
}

// written is a series that is already in its wire form.
type written struct {
	desc   *prometheus.Desc
	series *dto.Metric
}

func (w written) Desc() *prometheus.Desc { return w.desc }

func (w written) Write(out *dto.Metric) error {
	out.Label, out.Gauge, out.Counter = w.series.Label, w.series.Gauge, w.series.Counter
	return nil
}
