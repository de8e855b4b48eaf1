package history

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// FileName is the name of the history file within a data folder.
const FileName = "history.db"

// busyTimeout is the pragma for how long a statement waits for another connection.
const busyTimeout = "busy_timeout(5000)"

// connect opens one connection, with a small cache: the system's own cache holds the file.
func connect(path, options string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	name := url.URL{Scheme: "file", Path: path, RawQuery: "_pragma=" + busyTimeout + "&_pragma=cache_size(-1024)&_pragma=temp_store(memory)&" + options}
	db, err := sql.Open("sqlite", name.String())
	if err == nil {
		db.SetMaxOpenConns(1)
	}
	return db, err
}

// transaction keeps its first failure in err, and runs no statement after it. It ends with ctx.
type transaction struct {
	*sql.Tx
	ctx context.Context
	err error
}

func begin(ctx context.Context, db *sql.DB) *transaction {
	tx, err := db.BeginTx(ctx, nil)
	return &transaction{tx, ctx, err}
}

// change is a part of a write.
type change func(*transaction)

func (t *transaction) run(statements string, args ...any) {
	if t.err == nil {
		_, t.err = t.ExecContext(t.ctx, statements, args...)
	}
}

// rows runs a query, and yields each time that it has scanned a row into fields.
func (t *transaction) rows(query string, args []any, fields ...any) func(yield func() bool) {
	return func(yield func() bool) {
		if t.err != nil {
			return
		}
		var rows *sql.Rows
		if rows, t.err = t.QueryContext(t.ctx, query, args...); t.err != nil {
			return
		}
		defer rows.Close()
		for t.err == nil && rows.Next() {
			if t.err = rows.Scan(fields...); t.err == nil && !yield() {
				return
			}
		}
		t.err = cmp.Or(t.err, rows.Err())
	}
}

// scan runs a query that gives at most one row. With none, it leaves the fields as they are.
func (t *transaction) scan(query string, args []any, fields ...any) {
	t.rows(query, args, fields...)(func() bool { return true })
}

// millis scans a column of Unix milliseconds.
type millis time.Time

func (m *millis) Scan(column any) error {
	ms, ok := column.(int64)
	if !ok {
		return fmt.Errorf("%w: a time is a %T", errDamaged, column)
	}
	*m = millis(time.UnixMilli(ms).UTC())
	return nil
}

// json returns an argument that is stored as JSON text.
func (t *transaction) json(value any) string {
	text, err := json.Marshal(value)
	t.err = cmp.Or(t.err, err)
	return string(text)
}

// sizeOf is 0 for a file that is not there.
func sizeOf(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

// untouchable reports whether err means that the file must be left as it is.
func untouchable(err error) bool {
	return errors.Is(err, errDamaged) || errors.Is(err, errForeign) || errors.Is(err, errNewer)
}

// explain adds to a failure the file's name, and what a person can do.
func explain(path string, err error) error {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		switch failure.Code() & 0xff {
		case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
			err = fmt.Errorf("%w: %w", errDamaged, err)
		case sqlite3.SQLITE_FULL:
			return fmt.Errorf("%s: %w; check that the disk has room", path, err)
		case sqlite3.SQLITE_IOERR:
			return fmt.Errorf("%s: %w; check that the disk has room, and that no other program changes the folder", path, err)
		case sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN:
			return fmt.Errorf("%s: %w; check the permissions of the folder and its files", path, err)
		}
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errNewer):
		return fmt.Errorf("%s: %w; it is left as it is: run the newer release, or move it away", path, err)
	case untouchable(err):
		return fmt.Errorf("%s: %w; it is left as it is: restore a backup, or move it away to start afresh", path, err)
	}
	return fmt.Errorf("%s: %w", path, err)
}
