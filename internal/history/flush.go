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
		case done := <-s.flushes:
			err = f.write(everyFleet)
			done <- err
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

func (f *flusher) write(which scope) error {
	ctx := context.Background() // A write is never abandoned: the last one is what makes a shutdown lossless.
	s, pruned := f.store, f.pruned
	var batches []*batch
	err := f.writer.update(ctx, func(tx transaction) error {
		var now time.Time
		batches, now = s.ledger.take(which)
		// Pruning comes first, since on a full disk it is what makes room.
		if which == everyFleet && !now.IsZero() && now.Sub(pruned).Abs() >= pruneEvery {
			if err := tx.prune(ctx, now, s.options.Retention); err != nil {
				return err
			}
			pruned = now
		}
		for _, b := range batches {
			if err := tx.save(ctx, b, s.options.Cluster); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		f.pruned = pruned
	} else {
		s.ledger.putBack(batches)
	}
	if which == everyFleet {
		f.flushed = time.Now()
		s.ledger.forgetGone()
	}
	s.report(err, sizeOf(f.writer.path)+sizeOf(f.writer.path+"-wal"))
	return err
}
