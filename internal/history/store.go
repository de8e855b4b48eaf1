package history

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

const (
	// DefaultRetention is how long history is kept unless [Options] say otherwise.
	DefaultRetention = 90 * day
	// Load is written at every second poll, within these bounds. Advice and changes of size do not wait for that.
	quickestFlush, slowestFlush = time.Second, 30 * time.Second
	// retryEvery is the pause after a failed write.
	retryEvery = 5 * time.Second
	// backlog is how many samples, over all fleets, wait in memory for a failing disk: some 10 MB.
	backlog = 50_000
	// forgetAfter is how long a fleet that is no longer polled stays in memory.
	forgetAfter = time.Hour
)

// Options configure a [Store].
type Options struct {
	// Dir is the data folder. It is made if need be.
	Dir       string
	Retention time.Duration
	Logger    *slog.Logger
}

// Store records the daemon's polls. No fault of the disk or the file reaches
// its callers: it shows in [Store.Fault], the metrics and the log, while what
// is recorded waits in memory.
type Store struct {
	options Options
	// wake, flushes and stop are how the one goroutine that touches the disk is told to.
	wake    chan struct{}
	flushes chan chan error
	stop    context.CancelFunc
	stopped chan struct{}

	mu       sync.Mutex
	trackers map[fleet.ID]*tracker
	// pressing are the fleets that cannot wait for the next flush.
	pressing map[fleet.ID]bool
	// latest is the time of the last poll: the store has no clock of its own.
	latest time.Time
	// interval is how often fleets are polled; 0 until one has been.
	interval time.Duration
	health   health
}

// Open starts recording to a data folder. Its only failure is [ErrInUse].
func Open(options Options) (*Store, error) {
	options.Retention = cmp.Or(options.Retention, DefaultRetention)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	w := newWriter(options.Dir)
	if err := w.claim(); errors.Is(err, ErrInUse) {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &Store{
		options: options, wake: make(chan struct{}, 1), flushes: make(chan chan error), stop: stop, stopped: make(chan struct{}),
		trackers: map[fleet.ID]*tracker{}, pressing: map[fleet.ID]bool{},
	}
	// The first write meets the same fault, and reports it.
	if err := s.recall(ctx, w.path); err != nil && !errors.Is(err, ErrNoHistory) {
		s.options.Logger.Warn("open advice and cooldowns could not be read back", "err", explain(w.path, err))
	}
	go s.run(ctx, w)
	return s, nil
}

// recall reads what the last process knew of each fleet.
func (s *Store) recall(ctx context.Context, path string) error {
	r, err := inspect(ctx, path)
	if err != nil {
		return err
	}
	defer r.Close()
	const query = `SELECT namespace, name, size, state, seen, open_advice, ifnull(since, 0), ifnull(until, 0), ifnull(to_size, 0), ifnull(summary, '')
		FROM fleets f LEFT JOIN advice a ON fleet = f.id AND a.id = open_advice`
	return r.tx.each(ctx, query, nil, func(rows *sql.Rows) error {
		var id fleet.ID
		var size int
		var state []byte
		t := &tracker{}
		open := &t.openBefore
		err := rows.Scan(&id.Namespace, &id.Name, &size, &state, (*millis)(&t.seen),
			&open.ID, (*millis)(&open.Since), (*millis)(&open.Until), &open.To, &open.Summary)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(state, &t.state); err != nil {
			s.options.Logger.Warn("the policy starts afresh", "namespace", id.Namespace, "fleet", id.Name, "err", err)
			t.state = recommend.State{}
		}
		t.sizeBefore = poller.Known(size)
		s.trackers[id] = t
		return nil
	})
}

// Resume returns what the policy last remembered of a fleet: the zero State if nothing.
func (s *Store) Resume(id fleet.ID) recommend.State {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.trackers[id]; t != nil {
		return t.state
	}
	return recommend.State{}
}

// Record takes in one poll. It never waits for the disk.
func (s *Store) Record(view fleet.View) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.trackers[view.Spec.ID]
	if t == nil {
		t = &tracker{}
		s.trackers[view.Spec.ID] = t
	}
	if t.record(&view) {
		s.pressing[view.Spec.ID] = true
		select {
		case s.wake <- struct{}{}:
		default:
		}
	}
	t.unwritten.trim(max(backlog/len(s.trackers), int(time.Hour/SampleWidth)))
	s.latest, s.interval = t.seen, view.Spec.Settings.PollInterval
}

// flushEvery bounds the load that a crash loses, and that a reader of the folder lacks.
func (s *Store) flushEvery() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return min(max(cmp.Or(2*s.interval, slowestFlush), quickestFlush), slowestFlush)
}

// Flush returns once all that has been recorded is on the disk, or with the reason that it is not.
func (s *Store) Flush(ctx context.Context) error {
	done := make(chan error, 1)
	select {
	case s.flushes <- done:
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
func (s *Store) Read(ctx context.Context) (*Reader, error) { return Read(ctx, s.options.Dir) }

// Close writes what is left and releases the folder. It returns the reason if something is left unwritten.
func (s *Store) Close() error {
	s.stop()
	<-s.stopped
	return s.Fault()
}

func (s *Store) run(stopping context.Context, w *writer) {
	defer close(s.stopped)
	defer w.close()
	var pruned, flushed time.Time
	write := func(all bool) error {
		err := s.write(w, all, &pruned)
		if all {
			flushed = time.Now()
		}
		s.report(err, sizeOf(w.path)+sizeOf(w.path+"-wal"))
		return err
	}
	err := write(true)
	for {
		wake, pause := s.wake, s.flushEvery()-time.Since(flushed)
		if err != nil {
			wake, pause = nil, retryEvery
		}
		select {
		case <-wake:
			err = write(false)
		case <-time.After(pause):
			err = write(true)
		case done := <-s.flushes:
			err = write(true)
			done <- err
		case <-stopping.Done():
			_ = write(true) // Close returns the fault.
			return
		}
	}
}

// write saves every fleet, or only those that cannot wait, and prunes once an hour.
func (s *Store) write(w *writer, all bool, pruned *time.Time) error {
	ctx := context.Background() // A write is never abandoned: the last one is what makes a shutdown lossless.
	var batches []*batch
	var now time.Time
	due := false
	err := w.update(ctx, func(tx transaction) error {
		batches, now = s.take(all)
		// Pruning comes first, since on a full disk it is what makes room.
		if due = all && !now.IsZero() && now.Sub(*pruned).Abs() >= time.Hour; due {
			if err := tx.prune(ctx, now, s.options.Retention); err != nil {
				return err
			}
		}
		for _, b := range batches {
			if err := tx.save(ctx, b); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && due {
		*pruned = now
	}
	s.settle(batches, all, err)
	return err
}

func (s *Store) take(all bool) (batches []*batch, latest time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, t := range s.trackers {
		if t.unwritten != nil && (all || s.pressing[id]) {
			batches = append(batches, t.unwritten)
			t.unwritten = nil
		}
	}
	clear(s.pressing)
	return batches, s.latest
}

// settle takes back the batches of a failed write, and forgets the fleets that have gone.
func (s *Store) settle(batches []*batch, all bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		for _, b := range batches {
			s.trackers[b.fleet.ID()].putBack(b)
		}
	}
	if !all || s.latest.IsZero() {
		return
	}
	for id, t := range s.trackers {
		// A fleet that this process has yet to poll may still be resumed, however long the process was down.
		if !t.covered.IsZero() && s.latest.Sub(t.covered) > forgetAfter && (t.unwritten == nil || len(s.trackers) > backlog/int(time.Hour/SampleWidth)) {
			delete(s.trackers, id)
		}
	}
}
