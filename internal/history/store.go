package history

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Options configure a [Store].
type Options struct {
	// Dir is the data folder. It is made if need be.
	Dir string
	// Retention is 90 days if it is 0.
	Retention time.Duration
	// Cluster and PrometheusURL are recorded with each fleet. The URL must hold no secret.
	Cluster, PrometheusURL string
	Logger                 *slog.Logger
}

// Store records the daemon's polls. No fault of the disk or the file reaches
// its callers: it shows in [Store.Fault], the metrics and the log, while what
// is recorded waits in memory.
type Store struct {
	options Options
	buffer  buffer
	health  health

	// wake, requests and stop are how the one goroutine that writes to the disk is told to.
	wake     chan struct{}
	requests chan request
	stop     context.CancelFunc
	stopped  chan struct{}
}

// Open starts recording to a data folder. Its only failure is [ErrInUse].
func Open(options Options) (*Store, error) {
	options.Retention = cmp.Or(options.Retention, 90*day)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	ctx, stop := context.WithCancel(context.Background())
	s := &Store{options: options, wake: make(chan struct{}, 1), requests: make(chan request), stop: stop, stopped: make(chan struct{})}
	s.health.damaged = map[damagedDay]bool{}
	w := newWriter(options.Dir, options.Logger, s.reportDamage)
	// The first write meets any other fault again, and reports it.
	err := w.lock.take()
	if errors.Is(err, ErrInUse) {
		stop()
		w.close()
		return nil, err
	}
	if s.buffer.recorders, err = restore(ctx, w.path, options.Logger); err != nil && !errors.Is(err, ErrNoHistory) {
		options.Logger.Warn("open advice and cooldowns could not be read back", "err", explain(w.path, err))
	}
	go s.run(ctx, w)
	return s, nil
}

// Cluster returns the name that is recorded with each fleet.
func (s *Store) Cluster() string { return s.options.Cluster }

// Resume returns what the policy last remembered of a fleet: the zero State if nothing.
func (s *Store) Resume(id fleet.ID) recommend.State { return s.buffer.state(id) }

// Record takes in one poll. It never waits for the disk.
func (s *Store) Record(view fleet.View) {
	if pressing := s.buffer.record(&view); pressing {
		select {
		case s.wake <- struct{}{}:
		default:
		}
	}
}

// Watch says which fleets the daemon polls from now on. Any other is recorded as removed.
func (s *Store) Watch(ids []fleet.ID) { s.buffer.watch(ids) }

// Flush returns once all that has been recorded is on the disk, or with the reason that it is not.
func (s *Store) Flush(ctx context.Context) error { return s.writeNow(ctx) }

func (s *Store) writeNow(ctx context.Context, changes ...change) error {
	done := make(chan error, 1)
	select {
	case s.requests <- request{changes, done}:
	case <-s.stopped:
		return s.Fault()
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Read opens what is on the disk, which may lack the load of the last few polls.
func (s *Store) Read(ctx context.Context) (*Reader, error) {
	r, err := Read(ctx, s.options.Dir)
	if err == nil {
		r.onDamage = s.reportDamage
	}
	return r, err
}

// Close writes what is left and releases the folder. It returns the reason if something is left unwritten.
func (s *Store) Close() error {
	s.stop()
	<-s.stopped
	return s.Fault()
}

// recallTimeout bounds how long a sick disk can delay a fleet's advice.
const recallTimeout = 5 * time.Second

// Recall returns a fleet's samples from one time to another, for its forecast.
// A folder with no history yet is no error.
func (s *Store) Recall(id fleet.ID, from, to time.Time) ([]fleet.Sample, error) {
	ctx, cancel := context.WithTimeout(context.Background(), recallTimeout)
	defer cancel()
	var samples []fleet.Sample
	reader, err := s.Read(ctx)
	if err == nil {
		defer reader.Close()
		samples, err = reader.Samples(ctx, id, from, to)
	}
	if err != nil && !errors.Is(err, ErrNoHistory) {
		s.options.Logger.Warn("the forecast cannot read its history, and will try again", "namespace", id.Namespace, "fleet", id.Name, "err", err)
		return nil, err
	}
	return samples, nil
}

// Fill adds samples from elsewhere to a fleet that has been recorded, in one write. It
// leaves out each span that history already has a sample for, and returns how many it added.
func (s *Store) Fill(ctx context.Context, id fleet.ID, samples []fleet.Sample) (int, error) {
	if len(samples) == 0 {
		return 0, nil
	}
	var added atomic.Int64 // The write may outlast a call that is cancelled.
	err := s.writeNow(ctx, func(ctx context.Context, tx transaction) error {
		n, err := tx.fill(ctx, id, samples)
		added.Store(int64(n))
		return err
	})
	if err != nil || added.Load() == 0 {
		return 0, err
	}
	s.buffer.noteFilled(id)
	return int(added.Load()), nil
}

// Filled reports whether this process has filled a fleet's history, so that what was recalled before is out of date.
func (s *Store) Filled(id fleet.ID) bool { return s.buffer.filled(id) }

const (
	// Load is written at every second poll, within these bounds. Advice and changes of size do not wait for that.
	quickestFlush, slowestFlush = time.Second, 30 * time.Second
	// retryEvery is the pause after a failed write.
	retryEvery = 5 * time.Second
	pruneEvery = time.Hour
)

// change is a part of a write.
type change func(context.Context, transaction) error

// request asks the flusher to write now.
type request struct {
	changes []change
	done    chan error
}

// flusher moves what the buffer holds to the file.
type flusher struct {
	store  *Store
	writer *writer
	// flushed is by this process's clock, and pruned by that of the polls.
	flushed, pruned time.Time
}

func (s *Store) run(stopping context.Context, w *writer) {
	defer close(s.stopped)
	defer w.close()
	f := flusher{store: s, writer: w}
	err := f.write(everyFleet)
	for {
		wake, pause := s.wake, f.untilDue()
		if err != nil {
			wake, pause = nil, retryEvery
		}
		select {
		case <-wake:
			err = f.write(pressingFleets)
		case <-time.After(pause):
			err = f.write(everyFleet)
		case request := <-s.requests:
			err = f.write(everyFleet, request.changes...)
			request.done <- err
		case <-stopping.Done():
			_ = f.write(everyFleet) // Close returns the fault.
			return
		}
	}
}

// untilDue bounds the load that a crash loses, and that a reader of the folder lacks.
func (f *flusher) untilDue() time.Duration {
	every := cmp.Or(2*f.store.buffer.pollInterval(), slowestFlush)
	return min(max(every, quickestFlush), slowestFlush) - time.Since(f.flushed)
}

// write saves the fleets in scope, and then makes any further changes, all in one transaction.
func (f *flusher) write(which scope, changes ...change) error {
	ctx := context.Background() // A write is never abandoned: the last one is what makes a shutdown lossless.
	s, pruned := f.store, f.pruned
	var taken unwritten
	err := f.writer.update(ctx, func(tx transaction) error {
		taken = s.buffer.take(which)
		// Pruning comes first, since on a full disk it is what makes room.
		if now := taken.latest; which == everyFleet && !now.IsZero() && now.Sub(pruned).Abs() >= pruneEvery {
			if err := tx.prune(ctx, now, s.options.Retention); err != nil {
				return err
			}
			pruned = now
		}
		err := tx.saveAll(ctx, taken, s.options)
		for _, change := range changes {
			if err == nil {
				err = change(ctx, tx)
			}
		}
		return err
	})
	if err == nil {
		f.pruned = pruned
		s.forgetDamage(pruned.Add(-s.options.Retention - day))
	} else {
		s.buffer.putBack(taken)
	}
	if which == everyFleet {
		f.flushed = time.Now()
		s.buffer.forgetGone()
	}
	s.report(err, sizeOf(f.writer.path)+sizeOf(f.writer.path+"-wal"))
	return err
}
