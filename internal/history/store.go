package history

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/words"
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
	buffer
	health health
	// filled has the ID of each fleet for which [Store.Filled] is true.
	filled sync.Map

	// requests and stop are for the one goroutine that writes to the disk.
	requests chan request
	stop     context.CancelFunc
	stopped  chan struct{}
}

// Open starts recording to a data folder. Its only failure is [ErrInUse].
func Open(options Options) (*Store, error) {
	options.Retention = cmp.Or(options.Retention, 90*day)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	ctx, stop := context.WithCancel(context.Background())
	s := &Store{options: options, requests: make(chan request), stop: stop, stopped: make(chan struct{})}
	s.recorders, s.wake, s.health.damaged = map[fleet.ID]*recorder{}, make(chan struct{}, 1), map[damagedDay]bool{}
	w := newWriter(options.Dir, options.Logger, s.reportDamage)
	// The first write meets any other fault again, and reports it.
	if err := w.lockFolder(); errors.Is(err, ErrInUse) {
		stop()
		w.close()
		return nil, err
	}
	if err := s.restore(ctx, w); err != nil && !errors.Is(err, ErrNoHistory) {
		options.Logger.Warn("open advice and cooldowns could not be read back", "err", err)
	}
	go (&flusher{Store: s, writer: w}).run(ctx)
	return s, nil
}

// restore upgrades a file of an older format, and reads what the last process knew.
func (s *Store) restore(ctx context.Context, w *writer) error {
	if r, err := inspect(ctx, w.path); err == nil {
		r.Close()
		if r.format < Format && w.open(ctx) == nil {
			s.options.Logger.Info("history is upgraded", "file", w.path, "from_format", r.format, "to_format", Format)
		}
	}
	r, err := s.Read(ctx)
	if err == nil {
		defer r.Close()
		s.recorders, err = r.recorders(ctx, s.options.Logger)
	}
	return err
}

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
	s.filled.Store(id, true)
	return int(added.Load()), nil
}

// Filled reports whether a fleet has gained history from Prometheus or from its old name, so that what was recalled before is out of date.
func (s *Store) Filled(id fleet.ID) bool {
	_, filled := s.filled.Load(id)
	return filled
}

const (
	// Load is written at every second poll, within these bounds. Advice and changes of size do not wait for that.
	quickestFlush, slowestFlush = time.Second, 30 * time.Second
	// retryEvery is the pause after a failed write.
	retryEvery = 5 * time.Second
	pruneEvery = time.Hour
)

// request asks the flusher to write now.
type request struct {
	changes []change
	done    chan error
}

// flusher moves what the buffer holds to the file.
type flusher struct {
	*Store
	writer *writer
	// flushedAt is by this process's clock, and prunedAt by that of the polls.
	flushedAt, prunedAt time.Time
	pollInterval        time.Duration
}

func (f *flusher) run(stopping context.Context) {
	defer close(f.stopped)
	defer f.writer.close()
	err := f.write(everyFleet)
	for {
		every := min(max(cmp.Or(2*f.pollInterval, slowestFlush), quickestFlush), slowestFlush)
		wake, pause := f.wake, every-time.Since(f.flushedAt)
		if err != nil {
			wake, pause = nil, retryEvery
		}
		select {
		case <-wake:
			err = f.write(urgentFleets)
		case <-time.After(pause):
			err = f.write(everyFleet)
		case request := <-f.requests:
			err = f.write(everyFleet, request.changes...)
			request.done <- err
		case <-stopping.Done():
			_ = f.write(everyFleet) // Close returns the fault.
			return
		}
	}
}

// write saves the fleets in scope, and then makes any further changes, all in one transaction.
func (f *flusher) write(which scope, further ...change) error {
	var taken unwritten
	var deleted pruned
	prunedAt := f.prunedAt
	save := func(ctx context.Context, tx transaction) (err error) {
		taken = f.take(which)
		f.pollInterval = taken.interval
		// Pruning comes first, since on a full disk it is what makes room.
		if now := taken.latest; which == everyFleet && !now.IsZero() && now.Sub(prunedAt).Abs() >= pruneEvery {
			prunedAt = now
			deleted, err = tx.prune(ctx, now, f.options.Retention)
		}
		for _, b := range taken.batches {
			if err == nil {
				err = tx.save(ctx, b, f.options)
			}
		}
		if err == nil && taken.watched != nil {
			err = tx.markRemoved(ctx, taken.watched)
		}
		return err
	}
	// A write is never abandoned: the last one is what makes a shutdown lossless.
	err := f.writer.update(context.Background(), append([]change{save}, further...)...)
	if err == nil {
		f.prunedAt = prunedAt
		f.noteWritten(taken, deleted)
	} else {
		f.putBack(taken)
	}
	if which == everyFleet {
		f.flushedAt = time.Now()
		f.forgetGone()
	}
	f.report(err, sizeOf(f.writer.path)+sizeOf(f.writer.path+"-wal"))
	return err
}

// noteWritten logs what a write did to history that was already in the file.
func (f *flusher) noteWritten(written unwritten, deleted pruned) {
	if deleted.days > 0 {
		f.forgetDamage(deleted.before)
		f.options.Logger.Info("history older than --history.retention is deleted",
			"before", deleted.before.Format(time.DateOnly), "fleet_days", deleted.days, "retention", words.Duration(f.options.Retention))
	}
	for _, b := range written.batches {
		if b.renamedFrom != (fleet.ID{}) {
			f.filled.Store(b.fleet.ID(), true)
			f.options.Logger.Info("the fleet was renamed, and keeps its history", "namespace", b.fleet.Namespace, "fleet", b.fleet.Name, "was", b.renamedFrom.String())
		}
	}
}
