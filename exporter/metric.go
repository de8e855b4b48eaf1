package exporter

import (
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/celld-exporter/celld-exporter/poller"
)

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
}

// withFleetLabels marks a metric about nodes that alerts are made from. The others go without, which keeps a large scrape small.
func (m metric[T]) withFleetLabels() metric[T] {
	m.hasFleetLabels = true
	return m
}

// desc describes the metric for one fleet. identity is any label that tells the fleet's subjects apart.
func (m metric[T]) desc(fleet prometheus.Labels, identity ...string) *prometheus.Desc {
	return prometheus.NewDesc(m.name, m.help, slices.Concat(identity, m.labels), fleet)
}

// collect sends the series of one node or fleet, which has these values for the identity in desc.
func (m metric[T]) collect(out chan<- prometheus.Metric, desc *prometheus.Desc, subject *T, identity ...string) {
	kind := prometheus.GaugeValue
	if strings.HasSuffix(m.name, "_total") {
		kind = prometheus.CounterValue
	}
	m.emit(subject, func(v float64, labelValues ...string) {
		values := slices.Concat(identity, labelValues)
		for i := range values {
			values[i] = validUTF8(values[i])
		}
		out <- prometheus.MustNewConstMetric(desc, kind, v, values...)
	})
}

// validUTF8 mends a label's value, which may come from a node, a file or DNS. The client library takes only UTF-8.
func validUTF8(text string) string { return strings.ToValidUTF8(text, "\ufffd") }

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
