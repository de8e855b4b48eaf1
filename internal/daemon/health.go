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

	interval, fleets, nodes, leader, shards, stale *prometheus.Desc
}

func newHealth() *health {
	desc := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, labels, nil)
	}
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
		interval: desc("celld_exporter_poll_interval_seconds", "The time between polls of a node."),
		fleets:   desc("celld_exporter_fleets", "Fleets that this replica polls."),
		nodes:    desc("celld_exporter_nodes", "Nodes that this replica polls."),
		leader:   desc("celld_exporter_leader", "1 if this replica exports its shard's fleets, and 0 on a standby.", "shard"),
		shards:   desc("celld_exporter_shards", "The number of shards that the fleets are split into."),
		stale:    desc("celld_exporter_discovery_stale", "1 while a fleet's list of nodes may be out of date.", "namespace", "workerapp"),
	}
}

func (h *health) miss(polls int) { h.missed.Add(float64(polls)) }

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

func (h *health) counters() []prometheus.Collector {
	return []prometheus.Collector{h.polls, h.missed, h.failures, h.duration}
}

// Describe implements [prometheus.Collector], for the daemon's own health.
func (d *Daemon) Describe(descs chan<- *prometheus.Desc) {
	h := d.health
	for _, c := range h.counters() {
		c.Describe(descs)
	}
	for _, desc := range []*prometheus.Desc{h.interval, h.fleets, h.nodes, h.leader, h.shards, h.stale} {
		descs <- desc
	}
}

// Collect implements [prometheus.Collector].
func (d *Daemon) Collect(metrics chan<- prometheus.Metric) {
	h := d.health
	for _, c := range h.counters() {
		c.Collect(metrics)
	}
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		if m, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, value, labels...); err == nil {
			metrics <- m
		}
	}
	watchers, nodes := d.current(), 0
	for _, w := range watchers {
		spec := w.spec.Load()
		nodes += len(spec.Targets)
		gauge(h.stale, oneIf(spec.Stale != ""), spec.ID.Namespace, spec.ID.Name)
	}
	gauge(h.interval, d.opts.Interval.Seconds())
	gauge(h.fleets, float64(len(watchers)))
	gauge(h.nodes, float64(nodes))
	gauge(h.leader, oneIf(d.opts.leading()), strconv.Itoa(d.opts.Shard))
	gauge(h.shards, float64(max(d.opts.Shards, 1)))
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
