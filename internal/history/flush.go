package history

import (
	"cmp"
	"context"
	"time"
)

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

// flusher moves what the ledger holds to the file.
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
	every := cmp.Or(2*f.store.ledger.pollInterval(), slowestFlush)
	return min(max(every, quickestFlush), slowestFlush) - time.Since(f.flushed)
}

// write saves the fleets in scope, and then makes any further changes, all in one transaction.
func (f *flusher) write(which scope, changes ...change) error {
	ctx := context.Background() // A write is never abandoned: the last one is what makes a shutdown lossless.
	s, pruned := f.store, f.pruned
	var taken unwritten
	err := f.writer.update(ctx, func(tx transaction) error {
		taken = s.ledger.take(which)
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
		s.ledger.putBack(taken)
	}
	if which == everyFleet {
		f.flushed = time.Now()
		s.ledger.forgetGone()
	}
	s.report(err, sizeOf(f.writer.path)+sizeOf(f.writer.path+"-wal"))
	return err
}
