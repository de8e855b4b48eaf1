package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/celld-exporter/celld-exporter/internal/input"
)

// watchInterval is the time between reads of the file. Reading by name, rather
// than asking the kernel for events, follows a rename and a ConfigMap's swap of symlinks.
const watchInterval = time.Second

// Watcher reloads the configuration. It is a [prometheus.Collector] of how that went.
type Watcher struct {
	prometheus.Collector
	flags  Flags
	logger *slog.Logger
	// current is the last good configuration.
	current *Config
	refusal atomic.Pointer[error]

	successful, successTime prometheus.Gauge
}

// NewWatcher returns a Watcher for a configuration that was just loaded from flags.
func NewWatcher(flags Flags, loaded *Config, logger *slog.Logger) *Watcher {
	w := &Watcher{
		flags: flags, logger: logger, current: loaded,
		successful: prometheus.NewGauge(prometheus.GaugeOpts{
			Name: "celld_exporter_config_last_reload_successful",
			Help: "1 if the last load of the configuration succeeded; at 0 the last good one is in force.",
		}),
		successTime: prometheus.NewGauge(prometheus.GaugeOpts{
			Name: "celld_exporter_config_last_reload_success_timestamp_seconds",
			Help: "When the configuration in force was loaded.",
		}),
	}
	w.Collector = prometheus.CollectorFunc(func(metrics chan<- prometheus.Metric) {
		metrics <- w.successful
		metrics <- w.successTime
	})
	w.succeed()
	return w
}

// fileContent is what one read of the file gave.
type fileContent struct {
	text string
	err  error
}

func (r fileContent) equal(other fileContent) bool {
	return r.text == other.text && fmt.Sprint(r.err) == fmt.Sprint(other.err)
}

// Run passes each good configuration to apply, until ctx ends. A signal on hup
// reloads at once. A change to the file reloads when two reads in a row agree,
// since a file that is half written may well be valid.
func (w *Watcher) Run(ctx context.Context, hup <-chan os.Signal, apply func(*Config)) {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	tried := fileContent{text: w.current.text}
	previous := tried
	for {
		signalled := false
		select {
		case <-ctx.Done():
			return
		case <-hup:
			signalled = true
		case <-ticker.C:
		}
		if w.flags.ConfigFile == "" {
			if signalled {
				w.logger.Info("nothing to reload: there is no --config.file")
			}
			continue
		}
		var latest fileContent
		latest.text, latest.err = input.ReadRegularFile(w.flags.ConfigFile, MaxFileSize)
		// A pipe gave its text once, at the start, so it has no changes to watch for.
		changed := latest.equal(previous) && !latest.equal(tried) && !errors.Is(latest.err, input.ErrNotRegular)
		if signalled || changed {
			tried = latest
			w.reload(latest, apply)
		}
		previous = latest
	}
}

func (w *Watcher) reload(file fileContent, apply func(*Config)) {
	loaded, err := load(w.flags, file.text)
	if err = cmp.Or(file.err, err); err == nil && loaded.EmptyFile && !w.current.EmptyFile {
		err = fmt.Errorf("%s is empty; to drop every setting, write {}", w.flags.ConfigFile)
	}
	if err != nil {
		w.logger.Error("configuration not reloaded; the last good one stays in force", "err", err)
		w.refusal.Store(&err)
		w.successful.Set(0)
		return
	}
	w.current = loaded
	apply(loaded)
	w.logger.Info("configuration reloaded", "file", w.flags.ConfigFile)
	w.succeed()
}

// Err returns why the last reload was refused, or nil if it was not. Any goroutine may call it.
func (w *Watcher) Err() error { return *w.refusal.Load() }

func (w *Watcher) succeed() {
	w.refusal.Store(new(error))
	w.successTime.SetToCurrentTime()
	w.successful.Set(1)
}
