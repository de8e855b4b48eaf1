package history

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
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
	ledger  ledger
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
	if s.ledger.trackers, err = restore(ctx, w.path, options.Logger); err != nil && !errors.Is(err, ErrNoHistory) {
		options.Logger.Warn("open advice and cooldowns could not be read back", "err", explain(w.path, err))
	}
	go s.run(ctx, w)
	return s, nil
}

// Cluster returns the name that is recorded with each fleet.
func (s *Store) Cluster() string { return s.options.Cluster }

// Resume returns what the policy last remembered of a fleet: the zero State if nothing.
func (s *Store) Resume(id fleet.ID) recommend.State { return s.ledger.state(id) }

// Record takes in one poll. It never waits for the disk.
func (s *Store) Record(view fleet.View) {
	if pressing := s.ledger.record(&view); pressing {
		select {
		case s.wake <- struct{}{}:
		default:
		}
	}
}

// Watch says which fleets the daemon polls from now on. Any other is recorded as removed.
func (s *Store) Watch(ids []fleet.ID) { s.ledger.watch(ids) }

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
