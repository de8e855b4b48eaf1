package history

import (
	"errors"
	"fmt"
	"slices"
)

// applicationID marks a SQLite file as ours. It spells "celd".
const applicationID = 0x63656c64

// migrations[n] takes a file from format n to n+1. One that has been released
// is never edited: add another, and a file of the new format to testdata.
var migrations = [...]change{script(format1), script(format2), toFormat3}

// Times are Unix milliseconds. The column nth is 0 since format 2, in which a fleet has one finding of a code.
const format1 = `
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
) STRICT, WITHOUT ROWID;`

const format2 = `
ALTER TABLE fleets ADD cluster TEXT NOT NULL DEFAULT '';
ALTER TABLE fleets ADD live TEXT NOT NULL DEFAULT '{}';
ALTER TABLE advice ADD declined_by TEXT NOT NULL DEFAULT '';`

const format3 = `
ALTER TABLE fleets ADD nodes TEXT NOT NULL DEFAULT '';
ALTER TABLE findings ADD command TEXT NOT NULL DEFAULT '';
ALTER TABLE findings ADD muted INTEGER NOT NULL DEFAULT 0;
UPDATE findings SET muted = (detail = '');

-- Format 2 set a damaged block aside one millisecond into its day.
CREATE TABLE damaged (fleet INTEGER NOT NULL, start INTEGER NOT NULL, samples BLOB NOT NULL) STRICT;
INSERT INTO damaged SELECT fleet, start - 1, samples FROM days WHERE start % 1000 = 1;
DELETE FROM days WHERE start % 1000 = 1;

-- Format 1 gave each setting and limit a key of its own.
UPDATE fleets SET profile = json_insert(profile,
	'$.capacity', json_object('Cells', profile->'cellCap', 'MemoryBytes', profile->'thresholdBytes', 'Routers', profile->'routers'),
	'$.settings', json_object(
		'MinReplicas', profile->'minReplicas', 'MaxReplicas', profile->'maxReplicas',
		'WebSockets', profile->'websockets', 'Strategy', profile->'strategy', 'LeadTime', profile->'leadTimeNs',
		'ScaleUp', json_object('Window', profile->'upWindowNs', 'Cooldown', profile->'upCooldownNs'),
		'ScaleDown', json_object('Window', profile->'downWindowNs', 'Cooldown', profile->'downCooldownNs'),
		'Targets', json_object('Cells', profile->'cellsTarget', 'Memory', profile->'memoryTarget', 'CPU', profile->'cpuTarget',
			'Peak', profile->'peakTarget', 'Latency', profile->'latencyTargetNs')))
WHERE json_valid(profile);`

// toFormat3 also names the columns in each block of format 1, which had no header.
func toFormat3(tx *transaction) {
	header := headerOf([]string{
		"start", "peak_cells", "peak_at_ms", "mean_cells_x100", "peak_memory_bytes", "peak_cpu_x1000", "observed_ms", "complete_ms",
		"mean_size_x10000", "size", "advised", "shedding_ms", "queueing_ms", "slow_ms", "unread_ms", "strained_size", "cell_cap", "threshold_bytes",
	})
	tx.run(format3)
	for _, table := range []string{"days", "recent"} {
		var key, start int64
		var block []byte
		for range tx.rows(`SELECT fleet, start, samples FROM `+table+` WHERE substr(samples, 1, 1) != x'00'`, nil, &key, &start, &block) {
			if body, intact := unseal(block); intact {
				tx.run(`UPDATE `+table+` SET samples = ? WHERE fleet = ? AND start = ?`, seal(slices.Concat(header, body)), key, start)
			}
		}
	}
}

func script(statements string) change {
	return func(tx *transaction) { tx.run(statements) }
}

// Format is the version of the file that this release writes: its user_version.
const Format = len(migrations)

var (
	errDamaged = errors.New("the file is damaged")
	errForeign = errors.New("the file is another program's database")
	errNewer   = errors.New("the file is from a newer release")
)

// format returns the file's format, which is 0 for an empty one, and fails on one that is not ours to touch.
func (t *transaction) format() int {
	var format, application, objects int
	t.scan(`SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_user_version, pragma_application_id`, nil, &format, &application, &objects)
	switch {
	case format > Format:
		t.err = fmt.Errorf("%w: its format is %d, and this release knows up to %d", errNewer, format, Format)
	case format < 0, objects > 0 && application != applicationID:
		t.err = errForeign
	}
	return format
}

// migrate applies the steps that a file lacks.
func (t *transaction) migrate(steps []change) {
	for format := t.format(); t.err == nil && format < len(steps); format++ {
		steps[format](t)
		t.run(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, format+1))
		if t.err != nil {
			t.err = fmt.Errorf("upgrading to format %d: %w", format+1, t.err)
		}
	}
}
