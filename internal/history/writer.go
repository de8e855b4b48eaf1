package history

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// writer owns the file. After any failure it lets go of it, and opens it afresh at the next write.
// A write is never abandoned: the last one is what makes a shutdown lossless.
type writer struct {
	path   string
	lock   *flock.Flock
	logger *slog.Logger
	// onDamage is told of the damaged days that the file's check finds.
	onDamage func(damagedDay)

	db *sql.DB
	// checked is the file as its check or the last write left it. The check reads all of it, and so is not repeated.
	checked fs.FileInfo
	// refusal, if it is not nil, says why that file must be left alone.
	refusal error
	// logFiles are SQLite's log and its index, as db has them open.
	logFiles map[string]fs.FileInfo
}

func newWriter(dir string, logger *slog.Logger, onDamage func(damagedDay)) *writer {
	return &writer{path: filepath.Join(dir, FileName), lock: flock.New(dir, flock.SetFlag(os.O_RDONLY)), logger: logger, onDamage: onDamage}
}

// update makes changes in one transaction, which is on the disk when it returns nil.
func (w *writer) update(changes ...change) error {
	if err := w.open(); err != nil {
		return err
	}
	return w.finish(w.commit(changes...))
}

func (w *writer) commit(changes ...change) error {
	tx := begin(context.Background(), w.db)
	if tx.err != nil {
		return tx.err
	}
	for _, change := range changes {
		change(tx)
	}
	if tx.err != nil {
		_ = tx.Rollback() // The connection is closed next, which has the same effect.
		return tx.err
	}
	return tx.Commit()
}

// finish follows a write that ended with err, and notes how it left the file.
func (w *writer) finish(err error) error {
	if err = explain(w.path, err); err == nil {
		_ = w.emptyLog() // If a reader or a full disk prevents it, the log keeps the write until next time.
	} else {
		w.disconnect()
	}
	w.checked, _ = os.Stat(w.path) // If it has gone, the next write finds that too.
	if untouchable(err) {
		w.refusal = err
	}
	return err
}

var errLogInUse = errors.New("a reader is still using it")

// emptyLog moves the write-ahead log into the file, so that losing the log costs nothing. It waits for no reader.
func (w *writer) emptyLog() error {
	var busy, logged, moved int
	_, err := w.db.Exec(`PRAGMA busy_timeout = 0`)
	if err == nil {
		err = w.db.QueryRow(`PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &logged, &moved)
	}
	_, restored := w.db.Exec(`PRAGMA ` + busyTimeout)
	if err == nil && busy != 0 {
		err = errLogInUse
	}
	return errors.Join(err, restored)
}

// open makes sure that the folder is ours, and that the connection is to the files that are in it now.
func (w *writer) open() error {
	if err := w.lockFolder(); err != nil {
		return err
	}
	onConnect := []change{func(tx *transaction) { tx.migrate(migrations[:]) }}
	if file, _ := os.Stat(w.path); !unchanged(file, w.checked) { // The check reports whatever keeps it from being seen.
		switch {
		case w.checked == nil || w.refusal != nil:
		case file == nil || file.Size() == 0:
			w.logger.Error("the history file was deleted or emptied while in use, so history starts afresh", "file", w.path)
		default:
			w.logger.Warn("something else changed the history file while it was in use, so it is checked again", "file", w.path)
		}
		w.disconnect()
		w.checked, w.refusal, onConnect = nil, nil, append(onConnect, w.findDamage)
		if err := explain(w.path, w.check()); untouchable(err) {
			w.checked, w.refusal = file, err
		} else if err != nil {
			return err
		}
	}
	if w.refusal != nil {
		return w.refusal
	}
	if err := w.mendLogFiles(); err != nil || w.db != nil {
		return err
	}
	var err error
	if w.db, err = connect(w.path, "_txlock=immediate&_pragma=journal_mode(wal)&_pragma=synchronous(full)"); err == nil {
		err = w.commit(onConnect...)
	}
	w.logFiles = map[string]fs.FileInfo{}
	for _, path := range []string{w.path + "-wal", w.path + "-shm"} {
		if info, err := os.Stat(path); err == nil {
			w.logFiles[path] = info
		}
	}
	return w.finish(err)
}

func unchanged(now, before fs.FileInfo) bool {
	return os.SameFile(now, before) && now.Size() == before.Size() && now.ModTime().Equal(before.ModTime())
}

// mendLogFiles lets go of a log or an index that has been deleted or replaced.
// SQLite would go on writing to it, and a crash would then lose all of that.
func (w *writer) mendLogFiles() error {
	for path, held := range w.logFiles {
		if now, _ := os.Stat(path); os.SameFile(now, held) {
			continue
		}
		// The open connection is the only way left to what the old log holds.
		err := w.emptyLog()
		if errors.Is(err, errLogInUse) {
			w.checked, _ = os.Stat(w.path) // Part of the log may have moved.
			return fmt.Errorf("%s was deleted, and cannot be made again yet: %w", path, err)
		} else if err != nil {
			return w.finish(err)
		}
		w.disconnect()
		w.logger.Warn("a file of history was deleted while in use, and is made again; nothing was lost", "file", path)
		break
	}
	return nil
}

// check reads the whole file before the first write, since writing to a damaged one would damage it further.
func (w *writer) check() error {
	r, err := inspect(context.Background(), w.path)
	if err != nil {
		// A file that is new, or has all but its first page still in its log, cannot be read until it is opened for writing.
		const firstPage = 4096
		if err := explain(w.path, err); !untouchable(err) && sizeOf(w.path) <= firstPage {
			return nil
		}
		return err
	}
	defer r.Close()
	var verdict string
	if r.tx.scan("PRAGMA quick_check(1)", nil, &verdict); r.tx.err != nil || verdict == "ok" {
		return r.tx.err
	}
	return fmt.Errorf("%w: %q", errDamaged, verdict)
}

// findDamage checks every block in the file.
func (w *writer) findDamage(tx *transaction) {
	const query = `SELECT namespace, name, start, samples
		FROM (SELECT * FROM days UNION ALL SELECT * FROM recent UNION ALL SELECT * FROM damaged) JOIN fleets ON id = fleet`
	var d damagedDay
	var block sql.RawBytes
	for range tx.rows(query, nil, &d.fleet.Namespace, &d.fleet.Name, (*millis)(&d.day), &block) {
		if _, intact := unseal(block); !intact {
			w.onDamage(d)
		}
	}
}

func (w *writer) disconnect() {
	if w.db != nil {
		w.db.Close()
		w.db, w.logFiles = nil, nil
	}
}

func (w *writer) close() {
	w.disconnect()
	w.lock.Close()
}

// ErrInUse is the failure to open a data folder that another process is writing to.
var ErrInUse = errors.New("another celld-exporter is using it; stop that one, or give this one a --data-dir of its own")

// lockFolder makes the folder if need be, and keeps other daemons out of it until this process ends.
// The folder itself is locked, since a file in it can be deleted.
func (w *writer) lockFolder() error {
	dir := w.lock.Path()
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return fmt.Errorf("making the data folder: %w", err)
	}
	held, _ := w.lock.Stat()
	if now, _ := os.Stat(dir); !os.SameFile(held, now) {
		_ = w.lock.Unlock() // A lock on a folder that has been removed keeps nobody out.
	}
	// A file system that cannot lock a folder is no reason to keep no history.
	if locked, err := w.lock.TryLock(); !locked && err == nil {
		return fmt.Errorf("the data folder %s: %w", dir, ErrInUse)
	}
	return nil
}
