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
	health
	// filled has the ID of each fleet for which [Store.Filled] is true.
	filled sync.Map

	// requests and stop are for the one goroutine that writes to the disk, which alone uses writer and prunedAt.
	requests chan request
	stop     context.CancelFunc
	stopped  chan struct{}
	writer   *writer
	// prunedAt is by the clock of the polls.
	prunedAt time.Time
}

// Open starts recording to a data folder. Its only failure is [ErrInUse].
func Open(options Options) (*Store, error) {
	options.Retention = cmp.Or(options.Retention, 90*day)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	s := &Store{
		options: options, requests: make(chan request), stopped: make(chan struct{}),
		buffer: buffer{recorders: map[fleet.ID]*recorder{}, wake: make(chan struct{}, 1)},
		health: health{logger: options.Logger, damaged: map[damagedDay]bool{}},
	}
	s.writer = newWriter(options.Dir, s.logger, s.reportDamage)
	// The first write meets any other fault again, and reports it.
	if err := s.writer.lockFolder(); errors.Is(err, ErrInUse) {
		s.writer.close()
		return nil, err
	}
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	if err := s.restore(ctx); err != nil && !errors.Is(err, ErrNoHistory) {
		s.logger.Warn("open advice and cooldowns could not be read back", "err", err)
	}
	go s.run(ctx)
	return s, nil
}

// restore upgrades a file of an older format, and reads what the last process knew.
func (s *Store) restore(ctx context.Context) error {
	if r, err := inspect(ctx, s.writer.path); err == nil {
		r.Close()
		if r.format < Format && s.writer.open() == nil {
			s.logger.Info("history is upgraded", "file", s.writer.path, "from_format", r.format, "to_format", Format)
		}
	}
	r, err := s.Read(ctx)
	if err == nil {
		defer r.Close()
		s.recorders, err = r.recorders(s.logger)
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
	var recorded Period
	reader, err := s.Read(ctx)
	if err == nil {
		defer reader.Close()
		recorded, err = reader.Period(ctx, id, from, to)
	}
	if err != nil && !errors.Is(err, ErrNoHistory) {
		s.logger.Warn("the forecast cannot read its history, and will try again", "namespace", id.Namespace, "fleet", id.Name, "err", err)
		return nil, err
	}
	return recorded.Samples, nil
}

// Fill adds samples from elsewhere to a fleet that has been recorded, in one write. It
// leaves out each span that history already has a sample for, and returns how many it added.
func (s *Store) Fill(ctx context.Context, id fleet.ID, samples []fleet.Sample) (int, error) {
	if len(samples) == 0 {
		return 0, nil
	}
	var added atomic.Int64 // The write may outlast a call that is cancelled.
	err := s.writeNow(ctx, func(tx *transaction) { added.Store(int64(tx.fill(id, samples))) })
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

// request asks for a write now.
type request struct {
	changes []change
	done    chan error
}

// run moves what the buffer holds to the file, until the store is closed.
func (s *Store) run(stopping context.Context) {
	defer close(s.stopped)
	defer s.writer.close()
	for err := s.write(); ; {
		wake, pause := s.wake, min(max(cmp.Or(2*time.Duration(s.interval.Load()), slowestFlush), quickestFlush), slowestFlush)
		if err != nil {
			wake, pause = nil, retryEvery
		}
		select {
		case <-wake:
			err = s.write()
		case <-time.After(pause):
			err = s.write()
		case request := <-s.requests:
			err = s.write(request.changes...)
			request.done <- err
		case <-stopping.Done():
			_ = s.write() // Close returns the fault.
			return
		}
	}
}

// write saves what the buffer holds, and then makes any further changes, all in one transaction.
func (s *Store) write(further ...change) error {
	var taken unwritten
	var deleted pruned
	prunedAt := s.prunedAt
	save := func(tx *transaction) {
		taken = s.take()
		// Pruning comes first, since on a full disk it is what makes room.
		if now := taken.latest; !now.IsZero() && now.Sub(prunedAt).Abs() >= pruneEvery {
			prunedAt, deleted = now, tx.prune(now, s.options.Retention)
		}
		for _, b := range taken.batches {
			tx.save(b, s.options)
		}
		// A removed fleet's last poll must be written first, or it would undo the removal.
		if taken.watched != nil {
			tx.markRemoved(taken.watched)
		}
	}
	err := s.writer.update(append([]change{save}, further...)...)
	if err == nil {
		s.prunedAt = prunedAt
		s.noteWritten(taken, deleted)
	} else {
		s.putBack(taken)
	}
	s.forgetGone()
	s.report(err, sizeOf(s.writer.path)+sizeOf(s.writer.path+"-wal"))
	return err
}

// noteWritten logs what a write did to history that was already in the file.
func (s *Store) noteWritten(written unwritten, deleted pruned) {
	if deleted.days > 0 {
		s.forgetDamage(deleted.before)
		s.logger.Info("history older than --history.retention is deleted",
			"before", deleted.before.Format(time.DateOnly), "fleet_days", deleted.days, "retention", words.Duration(s.options.Retention))
	}
	for _, b := range written.batches {
		if b.renamedFrom != (fleet.ID{}) {
			s.filled.Store(b.fleet.ID(), true)
			s.logger.Info("the fleet was renamed, and keeps its history", "namespace", b.fleet.Namespace, "fleet", b.fleet.Name, "was", b.renamedFrom.String())
		}
	}
}
