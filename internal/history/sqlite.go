package history

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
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

// transaction runs statements that are each prepared once.
type transaction struct {
	*sql.Tx
	prepared map[string]*sql.Stmt
}

func begin(ctx context.Context, db *sql.DB) (transaction, error) {
	tx, err := db.BeginTx(ctx, nil)
	return transaction{tx, map[string]*sql.Stmt{}}, err
}

// each runs a statement, and calls row for every row of its result.
func (t transaction) each(ctx context.Context, query string, args []any, row func(*sql.Rows) error) error {
	if t.prepared[query] == nil {
		statement, err := t.PrepareContext(ctx, query) //nolint:sqlclosecheck // It closes with the transaction.
		if err != nil {
			return err
		}
		t.prepared[query] = statement
	}
	rows, err := t.prepared[query].QueryContext(ctx, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := row(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (t transaction) run(ctx context.Context, query string, args ...any) error {
	return t.each(ctx, query, args, func(*sql.Rows) error { return nil })
}

// scan runs a statement that gives at most one row. With none, it leaves the fields as they are.
func (t transaction) scan(ctx context.Context, query string, args []any, fields ...any) error {
	return t.each(ctx, query, args, func(rows *sql.Rows) error { return rows.Scan(fields...) })
}

// change is a part of a write.
type change func(context.Context, transaction) error

// blocks folds into samples the blocks that a query selects, each after its start. It skips the damaged ones, and returns them by their start.
func (t transaction) blocks(ctx context.Context, samples []fleet.Sample, query string, args ...any) ([]fleet.Sample, map[time.Time][]byte, error) {
	damaged := map[time.Time][]byte{}
	err := t.each(ctx, query, args, func(rows *sql.Rows) error {
		var start time.Time
		var block sql.RawBytes
		err := rows.Scan((*millis)(&start), &block)
		if err == nil {
			samples, err = unpack(samples, block)
		}
		if errors.Is(err, errBadBlock) {
			damaged[start], err = append([]byte{}, block...), nil
		}
		return err
	})
	return samples, damaged, err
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

// optionalText scans a column that is empty when it is unknown.
type optionalText poller.Optional[string]

func (o *optionalText) Scan(column any) error {
	if text, _ := column.(string); text != "" {
		*o = optionalText(poller.Known(text))
	}
	return nil
}

// asJSON is an argument that is stored as JSON text.
type asJSON[T any] struct{ value T }

func (j asJSON[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(j.value)
	return string(text), err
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
	if err == nil {
		return nil
	}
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
	case errors.Is(err, errNewer):
		return fmt.Errorf("%s: %w; it is left as it is: run the newer release, or move it away", path, err)
	case untouchable(err):
		return fmt.Errorf("%s: %w; it is left as it is: restore a backup, or move it away to start afresh", path, err)
	}
	return fmt.Errorf("%s: %w", path, err)
}
