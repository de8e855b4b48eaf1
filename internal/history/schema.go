package history

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// applicationID marks a SQLite file as ours. It spells "celd".
const applicationID = 0x63656c64

// migrations[n] takes a file from format n to n+1. One that has been released
// is never edited: add another, and a file of the new format to testdata.
// Times are Unix milliseconds.
var migrations = [...]string{`
CREATE TABLE fleets (
	id          INTEGER PRIMARY KEY,
	namespace   TEXT NOT NULL,
	name        TEXT NOT NULL,
	seen        INTEGER NOT NULL,
	size        INTEGER NOT NULL,
	open_advice TEXT NOT NULL,
	profile     TEXT NOT NULL,
	state       TEXT NOT NULL,
	UNIQUE (namespace, name)
) STRICT;
CREATE TABLE recent (
	fleet   INTEGER NOT NULL,
	start   INTEGER NOT NULL,
	samples BLOB NOT NULL,
	PRIMARY KEY (fleet, start)
) STRICT, WITHOUT ROWID;
CREATE TABLE days (
	fleet   INTEGER NOT NULL,
	start   INTEGER NOT NULL,
	samples BLOB NOT NULL,
	PRIMARY KEY (fleet, start)
) STRICT;
CREATE TABLE advice (
	fleet       INTEGER NOT NULL,
	since       INTEGER NOT NULL,
	id          TEXT NOT NULL,
	until       INTEGER NOT NULL,
	action      TEXT NOT NULL,
	reason      TEXT NOT NULL,
	urgent      INTEGER NOT NULL,
	from_size   INTEGER NOT NULL,
	to_size     INTEGER NOT NULL,
	shedding_ms INTEGER NOT NULL,
	queueing_ms INTEGER NOT NULL,
	summary     TEXT NOT NULL,
	PRIMARY KEY (fleet, since, id)
) STRICT, WITHOUT ROWID;
CREATE TABLE resizes (
	fleet     INTEGER NOT NULL,
	at        INTEGER NOT NULL,
	from_size INTEGER NOT NULL,
	to_size   INTEGER NOT NULL,
	PRIMARY KEY (fleet, at, to_size)
) STRICT, WITHOUT ROWID;
CREATE TABLE findings (
	fleet    INTEGER NOT NULL,
	code     TEXT NOT NULL,
	nth      INTEGER NOT NULL,
	since    INTEGER NOT NULL,
	until    INTEGER NOT NULL,
	severity TEXT NOT NULL,
	detail   TEXT NOT NULL,
	remedy   TEXT NOT NULL,
	PRIMARY KEY (fleet, code, nth)
) STRICT, WITHOUT ROWID;`,
	// From format 2 on, a block names its columns. Blocks of format 1 stay as they are.
	`ALTER TABLE fleets ADD cluster TEXT NOT NULL DEFAULT '';
	 ALTER TABLE fleets ADD live TEXT NOT NULL DEFAULT '{}';
	 ALTER TABLE advice ADD declined_by TEXT NOT NULL DEFAULT '';`,
}

// Format is the version of the file that this release writes: its user_version.
const Format = len(migrations)

var (
	errDamaged = errors.New("the file is damaged")
	errForeign = errors.New("the file is another program's database")
	errNewer   = errors.New("the file is from a newer release")
)

// formatOf returns a file's format, which is 0 for an empty one, and refuses one that is not ours to touch.
func formatOf(ctx context.Context, tx *sql.Tx) (int, error) {
	var format, application, objects int
	err := tx.QueryRowContext(ctx, `SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_user_version, pragma_application_id`).Scan(&format, &application, &objects)
	switch {
	case err != nil:
		return 0, err
	case format > Format:
		return 0, fmt.Errorf("%w: its format is %d, and this release knows up to %d", errNewer, format, Format)
	case format < 0, objects > 0 && application != applicationID:
		return 0, errForeign
	}
	return format, nil
}

// migrate applies the steps that a file lacks, within the caller's transaction.
func migrate(ctx context.Context, tx *sql.Tx, steps []string) error {
	format, err := formatOf(ctx, tx)
	if err != nil || format == len(steps) {
		return err
	}
	for i, step := range steps[format:] {
		if _, err := tx.ExecContext(ctx, step); err != nil {
			return fmt.Errorf("upgrading to format %d: %w", format+i+1, err)
		}
	}
	_, err = tx.ExecContext(ctx, fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, len(steps)))
	return err
}
