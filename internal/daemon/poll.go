package daemon

import (
	"context"
	"math"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
)

// longestOverrun is how far past its timeout a round can end on a busy host.
// One that ends later was interrupted, as when the process is suspended.
const longestOverrun = time.Second

// watcher polls one fleet, in a goroutine of its own, and holds its latest view.
type watcher struct {
	daemon *Daemon
	spec   atomic.Pointer[fleet.Spec]
	view   atomic.Pointer[fleet.View]
	cancel context.CancelFunc
	done   chan struct{}
	// tracker belongs to the goroutine until done is closed.
	tracker *Tracker
	// departedAt is when the fleet vanished from discovery.
	departedAt time.Time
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
		d.health.missed.Add(float64(schedule.advance(began) * len(spec.Targets)))

		// When the timeout is the whole interval, a hung node would make each round
		// later than the last. So a round may give up a tenth of it to end on time.
		round, cancel := context.WithTimeout(ctx, max(schedule.due.Sub(began), d.opts.Timeout*9/10))
		snapshot := d.poller.Poll(round, spec.Targets, last)
		cancel()
		if ctx.Err() != nil {
			return // The nodes did not fail: the polls were called off.
		}
		// The nodes are not to blame for an interrupted round, so it is discarded. Two in a
		// row never are, or an exporter that is starved of CPU would serve old figures as new.
		discarded = !discarded && time.Since(began) > d.opts.Timeout+longestOverrun && slices.ContainsFunc(snapshot.Nodes, timedOut)
		if discarded {
			d.health.missed.Add(float64(len(snapshot.Nodes)))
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

const (
	// firstPollStagger keeps the first polls of many fleets apart, and those of a few prompt.
	firstPollStagger = 25 * time.Millisecond
	// slotLength divides an interval into slots. Fleets that share one are polled
	// together, which takes less CPU than waking the process for each.
	slotLength = 250 * time.Millisecond
)

// schedule is when one fleet is polled: once promptly, then in the same slot of each interval.
type schedule struct {
	due, slot time.Time
	interval  time.Duration
}

// newSchedule spreads n fleets over the interval, and returns the schedule of number i.
func newSchedule(start time.Time, interval time.Duration, i, n int) schedule {
	step := interval / time.Duration(n)
	return schedule{
		due:      start.Add(time.Duration(i) * min(step, firstPollStagger)),
		slot:     start.Add((time.Duration(i) * step).Truncate(slotLength)),
		interval: interval,
	}
}

// advance moves on from a poll that began at began, and returns how many were
// missed before it. They are not made up for: that would be a burst.
func (s *schedule) advance(began time.Time) (missed int) {
	missed = int((began.Sub(s.due) + s.interval/4) / s.interval)
	// After the first poll, or a late one, the next slot may be only a moment away.
	if soonest := began.Add(s.interval / 4); !s.slot.After(soonest) {
		s.slot = s.slot.Add((soonest.Sub(s.slot)/s.interval + 1) * s.interval)
	}
	s.due = s.slot
	return missed
}

// Once polls every fleet once, and advises as a daemon would, but with no past.
func Once(ctx context.Context, opts Options) []fleet.View {
	p := newPoller(opts)
	defer p.Close()
	specs := opts.fleets()
	views := make([]fleet.View, len(specs))
	var polls errgroup.Group
	polls.SetLimit(32) // More fleets at once would spend their timeouts waiting for each other.
	for i, spec := range specs {
		polls.Go(func() error {
			tracker := Tracker{opts: opts, once: true}
			views[i] = tracker.Step(spec, p.Poll(ctx, spec.Targets, poller.Snapshot{}))
			return nil
		})
	}
	_ = polls.Wait() // A failed poll is in its view.
	return views
}

// newPoller keeps polls within the limit on file descriptors, so that under a
// low one the exporter can still be scraped, and write its history.
func newPoller(opts Options) *poller.Poller {
	limit := syscall.Rlimit{Cur: math.MaxInt32}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // A limit that cannot be read is taken for none.
	const reserved = 32
	usable := int(min(limit.Cur, math.MaxInt32)) - reserved
	return poller.New(poller.Options{Timeout: opts.Timeout, MaxConnections: max(usable-usable/8, 4)})
}
