package history

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// ErrInUse is the failure to open a data folder that another process is writing to.
var ErrInUse = errors.New("another celld-exporter is using it; stop that one, or give this one a --data-dir of its own")

// writer owns the file. After any failure it lets go of it, and opens it afresh at the next write.
type writer struct {
	path string
	lock *flock.Flock
	db   *sql.DB
	// sound is the file that passed its check, which reads all of it and so is not repeated.
	sound fs.FileInfo
	// refused is the file that failed it, and refusal says how.
	refused fs.FileInfo
	refusal error
}

func newWriter(dir string) *writer {
	return &writer{path: filepath.Join(dir, FileName), lock: flock.New(filepath.Join(dir, "lock"))}
}

// claim takes the folder's lock, which the system releases however the process ends.
func (w *writer) claim() error {
	dir := filepath.Dir(w.path)
	if _, err := os.Stat(w.lock.Path()); err != nil {
		_ = w.lock.Unlock() // A lock on a file that has been removed keeps nobody out.
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return fmt.Errorf("making the data folder: %w", err)
	}
	locked, err := w.lock.TryLock()
	if err == nil && !locked {
		err = ErrInUse
	}
	if err != nil {
		return fmt.Errorf("the data folder %s: %w", dir, err)
	}
	return nil
}

// update runs change in one transaction, which is on the disk when it returns nil.
func (w *writer) update(ctx context.Context, change func(transaction) error) error {
	if err := w.open(ctx); err != nil {
		return err
	}
	err := explain(w.path, w.commit(ctx, change))
	if err != nil {
		w.disconnect()
		w.remember(err)
	}
	return err
}

func (w *writer) commit(ctx context.Context, change func(transaction) error) error {
	tx, err := begin(ctx, w.db)
	if err != nil {
		return err
	}
	if err := change(tx); err != nil {
		_ = tx.Rollback() // The connection is closed next, which has the same effect.
		return err
	}
	return tx.Commit()
}

func (w *writer) open(ctx context.Context) error {
	file, _ := os.Stat(w.path) // Whatever keeps it from being seen is reported below.
	sound := os.SameFile(file, w.sound)
	if w.db != nil && sound {
		return nil
	}
	w.disconnect()
	if os.SameFile(file, w.refused) && file.Size() == w.refused.Size() && file.ModTime().Equal(w.refused.ModTime()) {
		return w.refusal
	}
	if err := w.claim(); err != nil {
		return err
	}
	if !sound {
		if err := explain(w.path, w.check(ctx)); err != nil {
			w.remember(err)
			return err
		}
	}
	var err error
	w.db, err = connect(w.path, "_txlock=immediate&_pragma=journal_mode(wal)&_pragma=synchronous(full)&_pragma=journal_size_limit(4194304)")
	if err == nil {
		err = w.commit(ctx, func(tx transaction) error { return migrate(ctx, tx.Tx, migrations[:]) })
	}
	if err == nil {
		w.sound, err = os.Stat(w.path)
	}
	if err = explain(w.path, err); err != nil {
		w.disconnect()
		w.remember(err)
	}
	return err
}

// check reads the whole file before the first write, since writing to a damaged one would damage it further.
func (w *writer) check(ctx context.Context) error {
	r, err := inspect(ctx, w.path)
	if err != nil {
		// A file that is new, or whose making was cut short, cannot be read until it is opened for writing.
		if err := explain(w.path, err); !untouchable(err) && sizeOf(w.path) <= firstPage {
			return nil
		}
		return err
	}
	defer r.Close()
	var verdict string
	if err := r.tx.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict); err != nil {
		return err
	}
	if verdict != "ok" {
		return fmt.Errorf("%w: %q", errDamaged, verdict)
	}
	return nil
}

// firstPage is the size of a file that has been made, with all else still in its log.
const firstPage = 4096

// remember keeps off a file that err has shown must be left alone, until it changes.
func (w *writer) remember(err error) {
	if untouchable(err) {
		w.sound, w.refusal = nil, err
		w.refused, _ = os.Stat(w.path) // If it has gone, there is nothing to keep off.
	}
}

func (w *writer) disconnect() {
	if w.db != nil {
		w.db.Close()
		w.db = nil
	}
}

func (w *writer) close() {
	w.disconnect()
	w.lock.Close()
}
