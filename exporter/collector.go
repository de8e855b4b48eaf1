// Package exporter turns the latest snapshots and recommendations into the
// celld_* metrics. A scrape only reads them: it never polls a node.
//
// Unknown is absent, never 0, and a node that failed its poll has none of the
// series that come from /state.
package exporter

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/celld-exporter/celld-exporter/internal/input"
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
	// alerts can be routed by them. One with an invalid or reserved name is left out.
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
	return &Collector{fleets, described(nodeMetrics(), "namespace", "workerapp", "pod"), described(fleetMetrics(), "namespace", "workerapp")}
}

// Describe implements [prometheus.Collector]. It describes nothing, which makes the
// collector an unchecked one, since [Fleet.Labels] differ from fleet to fleet. [Metrics] lists the metrics.
func (c *Collector) Describe(chan<- *prometheus.Desc) {}

// Collect implements [prometheus.Collector].
func (c *Collector) Collect(out chan<- prometheus.Metric) {
	type node struct {
		*poller.Node
		namespace            string
		identity, withFleets labels
	}
	var nodes []node
	for _, f := range c.fleets() {
		identity := labels{}.with("namespace", f.Recommendation.Namespace).with("workerapp", f.Recommendation.Fleet)
		withFleets := identity
		for name, text := range f.Labels {
			if text != "" && input.CheckLabelName(name) == nil {
				withFleets = withFleets.with(name, text)
			}
		}
		for _, m := range c.fleetMetrics {
			m.collect(out, &f, withFleets)
		}
		for i := range f.Observation.Snapshot.Nodes {
			n := &f.Observation.Snapshot.Nodes[i]
			nodes = append(nodes, node{n, f.Recommendation.Namespace, identity.with("pod", n.Name), withFleets.with("pod", n.Name)})
		}
	}

	// The registry sorts each metric's series, and then encodes them. Both are much quicker if they come in that order.
	slices.SortFunc(nodes, func(a, b node) int { return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.Name, b.Name)) })
	for _, m := range c.nodeMetrics {
		for _, n := range nodes {
			if m.hasFleetLabels {
				n.identity = n.withFleets
			}
			m.collect(out, n.Node, n.identity)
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

// metric is one row of a table: a family of series about nodes, or about fleets.
// It is a counter if its name ends in _total, and otherwise a gauge.
type metric[T any] struct {
	name, help string
	// labels are those beyond the ones that identify the node or fleet.
	labels []string
	// emit gives the series of one node or fleet, with a value for each of labels.
	emit func(subject *T, series emitter)
	// hasFleetLabels is true for a metric about nodes whose series carry [Fleet.Labels], as all those about fleets do.
	hasFleetLabels bool
	desc           *prometheus.Desc
}

// withFleetLabels marks a metric about nodes that alerts are made from. The others go without, which keeps a large scrape small.
func (m metric[T]) withFleetLabels() metric[T] {
	m.hasFleetLabels = true
	return m
}

// described gives each metric its description. identity are the labels that tell its subjects apart.
func described[T any](metrics []metric[T], identity ...string) []metric[T] {
	for i, m := range metrics {
		metrics[i].desc = prometheus.NewDesc(m.name, m.help, slices.Concat(identity, m.labels), nil)
	}
	return metrics
}

// collect sends the series of one node or fleet.
func (m *metric[T]) collect(out chan<- prometheus.Metric, subject *T, identity labels) {
	m.emit(subject, func(v float64, labelValues ...string) {
		s := &sample{m.desc, identity, v, strings.HasSuffix(m.name, "_total")}
		for i, text := range labelValues {
			s.labels = s.labels.with(m.labels[i], text)
		}
		out <- s
	})
}

// labels are in order of name, and are shared, so they are never changed in place.
type labels []*dto.LabelPair

// with adds a label. Its value may come from a node, a file or DNS, and Prometheus takes only UTF-8.
func (l labels) with(name, value string) labels {
	at, _ := slices.BinarySearchFunc(l, name, func(p *dto.LabelPair, name string) int { return cmp.Compare(p.GetName(), name) })
	return slices.Concat(l[:at], labels{{Name: &name, Value: new(strings.ToValidUTF8(value, "\ufffd"))}}, l[at:])
}

// sample is a constant metric that can share its labels. Most of a node's forty series have the same
// ones, and a copy for each, as [prometheus.NewConstMetric] makes, is much of a large scrape's time and memory.
type sample struct {
	desc      *prometheus.Desc
	labels    labels
	value     float64
	isCounter bool
}

func (s *sample) Desc() *prometheus.Desc { return s.desc }

func (s *sample) Write(out *dto.Metric) error {
	if out.Label = s.labels; s.isCounter {
		out.Counter = &dto.Counter{Value: &s.value}
	} else {
		out.Gauge = &dto.Gauge{Value: &s.value}
	}
	return nil
}

type emitter func(value float64, labelValues ...string)

// value is a number that may be unknown.
type value = poller.Optional[float64]

// single is a metric with one series for each subject whose value is known.
func single[T any](name, help string, read func(*T) value) metric[T] {
	return metric[T]{name: name, help: help, emit: func(subject *T, series emitter) {
		if v, ok := read(subject).Get(); ok {
			series(v)
		}
	}}
}

// labelled is a metric with labels of its own.
func labelled[T any](name, help string, labels []string, emit func(*T, emitter)) metric[T] {
	return metric[T]{name: name, help: help, labels: labels, emit: emit}
}

// info is a metric that holds a text in one label. It is absent when the text is empty.
func info[T any](name, help, label string, read func(*T) string) metric[T] {
	return labelled(name, help, []string{label}, func(subject *T, series emitter) {
		if text := read(subject); text != "" {
			series(1, text)
		}
	})
}

// count is a known or unknown whole number as a value.
func count[N int | uint64](n poller.Optional[N]) value { return per(n, 1) }

// per is n in a larger unit.
func per[N int | uint64 | time.Duration](n poller.Optional[N], unit float64) value {
	if v, ok := n.Get(); ok && unit > 0 {
		return poller.Known(float64(v) / unit)
	}
	return value{}
}

// positive is n, unless that is 0, which means unset.
func positive[N int | uint64 | time.Duration](n N) poller.Optional[N] {
	if n > 0 {
		return poller.Known(n)
	}
	return poller.Optional[N]{}
}

func flag(b poller.Optional[bool]) value {
	switch {
	case b.Is(true):
		return poller.Known(1.0)
	case b.Is(false):
		return poller.Known(0.0)
	}
	return value{}
}

func timestamp(t time.Time) value {
	if t.IsZero() {
		return value{}
	}
	return poller.Known(float64(t.UnixMilli()) / 1000)
}
