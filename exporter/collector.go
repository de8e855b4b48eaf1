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
type Collector struct{ fleets func() []Fleet }

// NewCollector returns a Collector that calls fleets at each scrape. No two of
// the fleets may have the same namespace and name.
func NewCollector(fleets func() []Fleet) *Collector { return &Collector{fleets} }

// Describe implements [prometheus.Collector]. It describes nothing, which makes the
// collector an unchecked one, since [Fleet.Labels] differ from fleet to fleet. [Metrics] lists the metrics.
func (c *Collector) Describe(chan<- *prometheus.Desc) {}

// Collect implements [prometheus.Collector].
func (c *Collector) Collect(out chan<- prometheus.Metric) {
	for _, family := range gather(c.fleets()) {
		for i := range family.samples {
			out <- &family.samples[i]
		}
	}
}

// Metrics returns the name of each metric that a [Collector] can give, with its labels apart from [Fleet.Labels].
func Metrics() map[string][]string {
	var blank Fleet
	blank.Observation.Snapshot.Nodes = make([]poller.Node, 1)
	labels := map[string][]string{}
	for name, family := range gather([]Fleet{blank}) {
		labels[name] = family.labels
	}
	return labels
}

// gather returns the fleets' series, by the name of their metric. The registry sorts each
// metric's series, and then encodes them. Both are much quicker if they come in that order.
func gather(fleets []Fleet) map[string]*family {
	type node struct {
		*poller.Node
		namespace            string
		identity, withFleets labels
	}
	var nodes []node
	families := map[string]*family{}
	ofFleets := table{families: families, subjects: len(fleets), identifiedBy: []string{"namespace", "workerapp"}}
	for _, f := range fleets {
		identity := labels{}.with("namespace", f.Recommendation.Namespace).with("workerapp", f.Recommendation.Fleet)
		withFleets := identity
		for name, text := range f.Labels {
			if text != "" && input.CheckLabelName(name) == nil {
				withFleets = withFleets.with(name, text)
			}
		}
		fleetMetrics(ofFleets.about(withFleets), &f)
		for i := range f.Observation.Snapshot.Nodes {
			n := &f.Observation.Snapshot.Nodes[i]
			nodes = append(nodes, node{n, f.Recommendation.Namespace, identity.with("pod", n.Name), withFleets.with("pod", n.Name)})
		}
	}

	slices.SortFunc(nodes, func(a, b node) int { return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.Name, b.Name)) })
	ofNodes := table{families: families, subjects: len(nodes), identifiedBy: []string{"namespace", "workerapp", "pod"}}
	for _, n := range nodes {
		nodeMetrics(ofNodes.about(n.identity), ofNodes.about(n.withFleets), n.Node)
	}
	return families
}

// family is one metric, and its series. It is a counter if its name ends in _total, and otherwise a gauge.
type family struct {
	desc *prometheus.Desc
	// labels begin with those that identify the node or fleet.
	labels    []string
	isCounter bool
	samples   []sample
}

// table takes the metrics of one subject, which is a node or a fleet. Each is
// named whether or not it has a value, since that is how [Metrics] finds it.
type table struct {
	families map[string]*family
	// subjects is how many there are of that kind, and identifiedBy the labels that tell them apart.
	subjects     int
	identifiedBy []string
	identity     labels
}

func (t table) about(identity labels) table {
	t.identity = identity
	return t
}

// labelled is a metric with labels of its own.
func (t table) labelled(name, help string, own ...string) metric {
	f := t.families[name]
	if f == nil {
		all := slices.Concat(t.identifiedBy, own)
		f = &family{prometheus.NewDesc(name, help, all, nil), all, strings.HasSuffix(name, "_total"), make([]sample, 0, t.subjects)}
		t.families[name] = f
	}
	return metric{f, t.identity, f.labels[len(t.identifiedBy):]}
}

// single is a metric with one series.
func (t table) single(name, help string, v value) { t.labelled(name, help).add(v) }

// info is a metric that holds a text in one label. It is absent when the text is empty.
func (t table) info(name, help, label, text string) {
	t.labelled(name, help, label).add(present(text != ""), text)
}

// metric is one subject's part of a family.
type metric struct {
	family *family
	labels labels
	own    []string
}

// add gives a series if v is known, with a text for each of the metric's own labels.
func (m metric) add(v value, texts ...string) {
	if number, ok := v.Get(); ok {
		for i, text := range texts {
			m.labels = m.labels.with(m.own[i], text)
		}
		m.family.samples = append(m.family.samples, sample{m.family, m.labels, number})
	}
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
	family *family
	labels labels
	value  float64
}

func (s *sample) Desc() *prometheus.Desc { return s.family.desc }

func (s *sample) Write(out *dto.Metric) error {
	if out.Label = s.labels; s.family.isCounter {
		out.Counter = &dto.Counter{Value: &s.value}
	} else {
		out.Gauge = &dto.Gauge{Value: &s.value}
	}
	return nil
}

// value is a number that may be unknown.
type value = poller.Optional[float64]

type whole interface{ ~int | ~int64 | ~uint64 }

func known[N whole](n N) value { return poller.Known(float64(n)) }

// count is a known or unknown whole number as a value.
func count[N whole](n poller.Optional[N]) value { return per(n, 1) }

// per is n in a larger unit.
func per[N whole](n poller.Optional[N], unit float64) value {
	return onlyIf(n.IsKnown() && unit > 0, float64(n.Or(0))/unit)
}

// onlyIf is v where it means something, and otherwise unknown.
func onlyIf[T comparable](meaningful bool, v T) poller.Optional[T] {
	if meaningful {
		return poller.Known(v)
	}
	return poller.Optional[T]{}
}

// positive is n, unless that is 0, which means unset.
func positive[N whole](n N) poller.Optional[N] { return onlyIf(n > 0, n) }

// present is 1 or absent, where a flag is 1 or 0.
func present(b bool) value { return onlyIf(b, 1.0) }

func flag(b poller.Optional[bool]) value { return present(b.Is(true)).Else(onlyIf(b.Is(false), 0.0)) }

func timestamp(t time.Time) value { return onlyIf(!t.IsZero(), float64(t.UnixMilli())/1000) }
