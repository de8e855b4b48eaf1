package exporter

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/celld-exporter/celld-exporter/poller"
)

// metric is one row of a table: a family of series about nodes, or about fleets.
// It is a counter if its name ends in _total, and otherwise a gauge.
type metric[T any] struct {
	name, help string
	// labels are those beyond the ones that identify the node or fleet.
	labels []string
	// emit gives one subject's series, with a value for each of labels.
	emit func(subject *T, series emitter)
	desc *prometheus.Desc
	// chosen is true if its series carry [Fleet.Labels].
	chosen bool
}

// withChosenLabels puts [Fleet.Labels] on a metric. Of the metrics about nodes,
// only those that alerts are made from have them, which keeps a large scrape small.
func (m metric[T]) withChosenLabels() metric[T] {
	m.chosen = true
	return m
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

func describe[T any](metrics []metric[T], identity ...string) []metric[T] {
	for i, m := range metrics {
		labels := slices.Concat([]string{"namespace", "workerapp"}, identity, m.labels)
		metrics[i].desc = prometheus.NewDesc(m.name, m.help, labels, nil)
	}
	return metrics
}

// subject is a node or a fleet, with the sorted labels that identify it, and those chosen for its fleet.
type subject[T any] struct {
	value          *T
	labels, chosen []*dto.LabelPair
}

func (m metric[T]) family(subjects []subject[T]) *dto.MetricFamily {
	kind := dto.MetricType_GAUGE
	if strings.HasSuffix(m.name, "_total") {
		kind = dto.MetricType_COUNTER
	}
	family := &dto.MetricFamily{Name: &m.name, Help: &m.help, Type: &kind}
	var identity []*dto.LabelPair
	add := func(v float64, labelValues ...string) {
		series := &dto.Metric{Label: m.withLabels(identity, labelValues)}
		if kind == dto.MetricType_COUNTER {
			series.Counter = &dto.Counter{Value: &v}
		} else {
			series.Gauge = &dto.Gauge{Value: &v}
		}
		family.Metric = append(family.Metric, series)
	}
	for _, s := range subjects {
		identity = s.labels
		if m.chosen && len(s.chosen) > 0 {
			identity = sorted(slices.Concat(s.labels, s.chosen))
		}
		m.emit(s.value, add)
	}
	return family
}

func (m metric[T]) withLabels(identity []*dto.LabelPair, values []string) []*dto.LabelPair {
	if len(values) == 0 {
		return identity
	}
	labels := slices.Grow(slices.Clip(identity), len(values))
	for i, v := range values {
		labels = append(labels, pair(m.labels[i], v))
	}
	return sorted(labels)
}

func sorted(labels []*dto.LabelPair) []*dto.LabelPair {
	slices.SortFunc(labels, func(a, b *dto.LabelPair) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return labels
}

// pair makes a label. One that is not UTF-8 would fail the whole scrape.
func pair(name, text string) *dto.LabelPair {
	return &dto.LabelPair{Name: &name, Value: new(strings.ToValidUTF8(text, "\ufffd"))}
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
