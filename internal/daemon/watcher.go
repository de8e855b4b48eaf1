package daemon

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
)

// longestOverrun is how far past its timeout a round can end on a busy host.
// One that ends later was interrupted, as when the process is suspended.
const longestOverrun = time.Second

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
	var last poller.Snapshot
	for discarded := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(schedule.due)):
		}
		if w.tracker == nil {
			w.tracker = NewTracker(d.opts, w.spec.Load().ID)
		}
		began := time.Now()
		spec := *w.spec.Load()
		d.health.miss(schedule.advance(began) * len(spec.Targets))

		// When the timeout is the whole interval, a hung node would make each round
		// later than the last. So a round may give up a tenth of it to end on time.
		round, cancel := context.WithTimeout(ctx, max(schedule.due.Sub(began), d.opts.Timeout*9/10))
		snapshot := d.poller.Poll(round, spec.Targets, last)
		cancel()
		if ctx.Err() != nil {
			return // The nodes did not fail: the polls were called off.
		}
		// The nodes are not to blame for an interrupted round. But never two in a
		// row, or a starved exporter would serve old figures as new.
		discarded = !discarded && time.Since(began) > d.opts.Timeout+longestOverrun && slices.ContainsFunc(snapshot.Nodes, timedOut)
		if discarded {
			d.health.miss(len(snapshot.Nodes))
			continue
		}
		last = snapshot
		d.health.observe(snapshot)
		view := w.tracker.Step(spec, snapshot)
		w.view.Store(&view)
	}
}

func timedOut(node poller.Node) bool {
	return node.Failure != nil && node.Failure.Cause == poller.CauseTimeout
}
