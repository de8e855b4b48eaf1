package daemon

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
)

// watcher is the goroutine of one fleet.
type watcher struct {
	daemon *Daemon
	spec   atomic.Pointer[fleet.Spec]
	view   atomic.Pointer[fleet.View]
	cancel context.CancelFunc
	done   chan struct{}
	// tracker belongs to the goroutine until done is closed.
	tracker *Tracker
}

func (w *watcher) run(ctx context.Context, schedule schedule) {
	defer close(w.done)
	d := w.daemon
	var snapshot poller.Snapshot
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(schedule.due)):
		}
		if w.tracker == nil {
			w.tracker = NewTracker(d.opts, w.spec.Load().ID)
		}
		began := time.Now()
		missed := schedule.advance(began)
		spec := *w.spec.Load()

		// When the timeout is the whole interval, a hung node would make each round
		// later than the last. So a round may give up a tenth of it to end on time.
		round, cancel := context.WithTimeout(ctx, max(schedule.due.Sub(began), d.opts.Timeout*9/10))
		snapshot = d.poller.Poll(round, spec.Targets, snapshot)
		cancel()
		if ctx.Err() != nil {
			return // The nodes did not fail: the polls were called off.
		}
		d.health.observe(snapshot, missed)
		view := w.tracker.Step(spec, snapshot)
		w.view.Store(&view)
	}
}
