package history

import (
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

// damagedDay is a UTC day of one fleet in which a block of samples fails its
// checksum. The block's samples are a gap, and the rest of the file is sound.
type damagedDay struct {
	fleet fleet.ID
	day   time.Time
}

// health is how writing has gone.
type health struct {
	logger   *slog.Logger
	mu       sync.Mutex
	fault    error
	failures int
	// lastWrite is in Unix milliseconds, and 0 until there has been one.
	lastWrite, bytes int64
	damaged          map[damagedDay]bool
}

// Fault returns why history is not being written, or nil.
func (h *health) Fault() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.fault
}

// report notes how a write ended. The log gets each change, and no repeat.
func (h *health) report(err error, bytes int64) {
	h.mu.Lock()
	before := h.fault
	h.fault, h.bytes = err, bytes
	if err == nil {
		h.lastWrite = time.Now().UnixMilli()
	} else {
		h.failures++
	}
	h.mu.Unlock()
	switch {
	case err == nil && before != nil:
		h.logger.Info("history is being written again")
	case err != nil && (before == nil || before.Error() != err.Error()):
		h.logger.Error("history is not being written; metrics and advice go on", "err", err)
	}
}

// reportDamage counts a damaged day, and logs it the first time.
func (h *health) reportDamage(d damagedDay) {
	h.mu.Lock()
	known := h.damaged[d]
	h.damaged[d] = true
	h.mu.Unlock()
	if !known {
		h.logger.Warn("a day of history is damaged, and counts as a gap",
			"namespace", d.fleet.Namespace, "fleet", d.fleet.Name, "day", d.day.Format(time.DateOnly))
	}
}

// forgetDamage stops counting the days that have been pruned.
func (h *health) forgetDamage(before time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.DeleteFunc(h.damaged, func(d damagedDay, _ bool) bool { return d.day.Before(before) })
}

// Describe implements [prometheus.Collector].
func (h *health) Describe(descs chan<- *prometheus.Desc) { prometheus.DescribeByCollect(h, descs) }

// Collect implements [prometheus.Collector].
func (h *health) Collect(metrics chan<- prometheus.Metric) {
	h.mu.Lock()
	fault, failures, written, size, damaged := h.fault, h.failures, h.lastWrite, h.bytes, len(h.damaged)
	h.mu.Unlock()
	send := func(name, help string, kind prometheus.ValueType, value float64) {
		metrics <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, nil), kind, value)
	}
	var healthy float64
	if fault == nil {
		healthy = 1
	}
	send("celld_exporter_history_healthy", "1 unless the last attempt to write history failed.", prometheus.GaugeValue, healthy)
	send("celld_exporter_history_write_failures_total", "Attempts to write history that failed.", prometheus.CounterValue, float64(failures))
	send("celld_exporter_history_last_write_timestamp_seconds", "When history was last written; 0 until this process has done so.", prometheus.GaugeValue, float64(written)/1000)
	send("celld_exporter_history_damaged_blocks", "Days of a fleet's history that were found damaged, and count as gaps.", prometheus.GaugeValue, float64(damaged))
	send("celld_exporter_history_size_bytes", "The size of the history file and its write-ahead log.", prometheus.GaugeValue, float64(size))
}
