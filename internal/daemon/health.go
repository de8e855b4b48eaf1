package daemon

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/celld-exporter/celld-exporter/poller"
)

// health is the daemon's own metrics.
type health struct {
	polls, missed prometheus.Counter
	failures      *prometheus.CounterVec
	duration      prometheus.Histogram
}

func newHealth() *health {
	return &health{
		polls: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "celld_exporter_polls_total", Help: "Polls of nodes, failed ones included.",
		}),
		missed: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "celld_exporter_polls_missed_total", Help: "Polls of nodes that were due and not made, because the exporter ran late.",
		}),
		failures: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "celld_exporter_poll_failures_total", Help: "Polls of nodes that failed, by cause.",
		}, []string{"cause"}),
		duration: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "celld_exporter_poll_duration_seconds", Help: "How long polls of nodes take.",
			Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10},
		}),
	}
}

func (h *health) observe(snapshot poller.Snapshot) {
	h.polls.Add(float64(len(snapshot.Nodes)))
	for i := range snapshot.Nodes {
		node := &snapshot.Nodes[i]
		h.duration.Observe(node.Duration.Seconds())
		if node.Failure != nil {
			h.failures.WithLabelValues(string(node.Failure.Cause)).Inc()
		}
	}
}

// Describe implements [prometheus.Collector]. It describes nothing, which makes the collector an unchecked one.
func (d *Daemon) Describe(chan<- *prometheus.Desc) {}

// Collect implements [prometheus.Collector], for the daemon's own health.
func (d *Daemon) Collect(metrics chan<- prometheus.Metric) {
	for _, c := range []prometheus.Collector{d.health.polls, d.health.missed, d.health.failures, d.health.duration} {
		c.Collect(metrics)
	}
	gauge := func(name, help string, labels prometheus.Labels, value float64) {
		if m, err := prometheus.NewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, value); err == nil {
			metrics <- m
		}
	}
	watchers, nodes := d.current(), 0
	for _, w := range watchers {
		spec := w.spec.Load()
		nodes += len(spec.Targets)
		gauge("celld_exporter_discovery_stale", "1 while a fleet's list of nodes may be out of date.",
			prometheus.Labels{"namespace": spec.ID.Namespace, "workerapp": spec.ID.Name}, oneIf(spec.Stale != ""))
	}
	gauge("celld_exporter_poll_interval_seconds", "The time between polls of a node.", nil, d.opts.Interval.Seconds())
	gauge("celld_exporter_fleets", "Fleets that this replica polls.", nil, float64(len(watchers)))
	gauge("celld_exporter_nodes", "Nodes that this replica polls.", nil, float64(nodes))
	gauge("celld_exporter_shards", "The number of shards that the fleets are split into.", nil, float64(max(d.opts.Shards, 1)))
	gauge("celld_exporter_leader", "1 if this replica exports its shard's fleets, and 0 on a standby.",
		prometheus.Labels{"shard": strconv.Itoa(d.opts.Shard)}, oneIf(d.opts.leading()))
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
