package history

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// ErrNoHistory is the failure to read a folder in which nothing has been recorded.
var ErrNoHistory = errors.New("no history has been recorded there")

// Reader is a data folder's history as it stood at one moment. It changes
// nothing, and works while a daemon writes. It is cheap to open and is for one
// goroutine. Close it soon: the file's log cannot be reused while it is open.
type Reader struct {
	path   string
	db     *sql.DB
	tx     transaction
	format int
	// onDamage is told of each damaged day that is met.
	onDamage func(damagedDay)
}

// Read opens the history in a data folder. A file of an older format is read from an upgraded copy.
func Read(ctx context.Context, dir string) (*Reader, error) {
	path := filepath.Join(dir, FileName)
	r, err := inspect(ctx, path)
	if err == nil && r.format < Format {
		r, err = r.upgradedCopy(ctx)
	}
	return r, explain(path, err)
}

// upgradedCopy closes the reader, and returns one of a temporary copy in today's format.
func (r *Reader) upgradedCopy(ctx context.Context) (*Reader, error) {
	defer r.Close()
	dir, err := os.MkdirTemp("", "celld-exporter-")
	if err != nil {
		return nil, fmt.Errorf("copying it, since its format is older: %w", err)
	}
	defer os.RemoveAll(dir) // The open file outlasts its name.
	path := filepath.Join(dir, FileName)
	_ = r.tx.Rollback() // VACUUM fails within a transaction.
	if _, err := r.db.ExecContext(ctx, `VACUUM INTO ?`, path); err != nil {
		return nil, fmt.Errorf("copying it to %s, since its format is older: %w", dir, err)
	}
	upgraded, err := readWith(ctx, path, "_pragma=journal_mode(off)")
	if err != nil {
		return nil, err
	}
	if err := migrate(ctx, upgraded.tx, migrations[:]); err != nil {
		upgraded.Close()
		return nil, err
	}
	upgraded.path = r.path
	return upgraded, nil
}

// inspect opens a file of any known format, with no write to it.
func inspect(ctx context.Context, path string) (*Reader, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return nil, ErrNoHistory
	} else if err != nil {
		return nil, errors.Unwrap(err)
	}
	// With a log, a page that a full disk cut short is no loss. Without one, SQLite would pad it with zeros.
	const smallestPage = 512
	logged := sizeOf(path+"-wal") > 0
	if !logged && info.Size()%smallestPage != 0 {
		return nil, fmt.Errorf("%w: %d bytes is not a whole number of pages", errDamaged, info.Size())
	}
	r, err := readWith(ctx, path, "mode=ro")
	if err != nil && !logged {
		// Sharing the file takes an index beside it, which a read-only folder
		// cannot hold. With no log there is no writer to share it with.
		r, err = readWith(ctx, path, "mode=ro&immutable=1")
	}
	return r, err
}

func readWith(ctx context.Context, path, options string) (*Reader, error) {
	db, err := connect(path, options)
	if err != nil {
		return nil, err
	}
	r := &Reader{path: path, db: db, onDamage: func(damagedDay) {}}
	if r.tx, err = begin(ctx, db); err != nil {
		db.Close()
		return nil, err
	}
	if r.format, err = formatOf(ctx, r.tx); err == nil && r.format == 0 {
		err = ErrNoHistory
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Close releases the file.
func (r *Reader) Close() error {
	_ = r.tx.Rollback() // A cancelled context has done so already.
	return r.db.Close()
}

// Fleets implements [Source].
func (r *Reader) Fleets(ctx context.Context) ([]Fleet, error) {
	var fleets []Fleet
	const query = `SELECT cluster, namespace, name, seen, size, live, profile FROM fleets ORDER BY namespace, name`
	err := r.tx.each(ctx, query, nil, func(rows *sql.Rows) error {
		var f Fleet
		var live, profile []byte
		err := rows.Scan(&f.Cluster, &f.Namespace, &f.Name, (*millis)(&f.Seen), &f.Size, &live, &profile)
		if errors.Join(json.Unmarshal(live, &f.Live), json.Unmarshal(profile, &f.Profile)) != nil {
			// Damage to one fleet's row must not hide the others. Its next poll writes the row again.
			f.Live = Live{Action: recommend.Hold, Reason: recommend.ReasonIncompleteData, Doubts: []recommend.Doubt{recommend.DoubtIncompleteData}}
		}
		fleets = append(fleets, f)
		return err
	})
	return fleets, explain(r.path, err)
}

// ofFleet selects the rows of the fleet that the first two parameters name.
const ofFleet = ` JOIN fleets f ON f.id = fleet WHERE f.namespace = ?1 AND f.name = ?2 `

// Samples returns those of a fleet's samples that overlap a period, in order of time. A damaged block is a gap in them.
func (r *Reader) Samples(ctx context.Context, id fleet.ID, from, to time.Time) ([]fleet.Sample, error) {
	samples, _, err := r.tx.samples(ctx, id, from, to, r.onDamage)
	return samples, explain(r.path, err)
}

// samples also returns a warning for each damaged day, and tells onDamage of it.
func (t transaction) samples(ctx context.Context, id fleet.ID, from, to time.Time, onDamage func(damagedDay)) (samples []fleet.Sample, warnings []string, err error) {
	// Counting the days first costs little, and saves copying megabytes as the list grows.
	args := []any{id.Namespace, id.Name, from.Truncate(day).UnixMilli(), to.UnixMilli()}
	const inPeriod = ofFleet + `AND start >= ?3 AND start < ?4`
	var days int
	if err := t.scan(ctx, `SELECT count(*) FROM days`+inPeriod, args, &days); err != nil {
		return nil, nil, err
	}
	samples = make([]fleet.Sample, 0, (24*days+2)*samplesAnHour)
	for _, table := range []string{"days", "recent", "damaged"} {
		var damaged map[time.Time][]byte
		if samples, damaged, err = t.blocks(ctx, samples, `SELECT start, samples FROM `+table+inPeriod+` ORDER BY start`, args...); err != nil {
			return nil, nil, err
		}
		for start := range damaged {
			onDamage(damagedDay{id, start})
			warnings = append(warnings, fmt.Sprintf("The history of %s is damaged on %s (UTC). What was lost counts as time out of sight.", id, start.Format(time.DateOnly)))
		}
	}
	slices.Sort(warnings)
	return fleet.Between(samples, from, to), slices.Compact(warnings), nil
}

// Period implements [Source]. Advice and findings that are open are part of any later period.
func (r *Reader) Period(ctx context.Context, id fleet.ID, from, to time.Time) (Period, error) {
	samples, warnings, err := r.tx.samples(ctx, id, from, to, r.onDamage)
	p := Period{Samples: samples, Warnings: warnings}
	args := []any{id.Namespace, id.Name, from.UnixMilli(), to.UnixMilli()}
	err = cmp.Or(err,
		r.tx.each(ctx, `SELECT 1 FROM fleets WHERE namespace = ? AND name = ? AND NOT (json_valid(live) AND json_valid(profile))`, args[:2],
			func(*sql.Rows) error {
				p.Warnings = append(p.Warnings, fmt.Sprintf("The recorded settings of %s are damaged, until the daemon next polls it.", id))
				return nil
			}),
		r.tx.each(ctx, `SELECT a.id, action, reason, urgent, from_size, to_size, summary, since, until,
				a.id = open_advice AS open, shedding_ms * 1000000, queueing_ms * 1000000, declined_by
			FROM advice a`+ofFleet+`AND (until >= ?3 OR open) AND since <= ?4 ORDER BY since, until`, args,
			collect(&p.Advice, func(a *Advice) []any {
				return []any{&a.ID, &a.Action, &a.Reason, &a.Urgent, &a.From, &a.To, &a.Summary,
					(*millis)(&a.Since), (*millis)(&a.Until), &a.Open, &a.Shedding, &a.Queueing, &a.DeclinedBy}
			})),
		r.tx.each(ctx, `SELECT at, from_size, to_size FROM resizes`+ofFleet+`AND at BETWEEN ?3 AND ?4 ORDER BY at`, args,
			collect(&p.Resizes, func(z *Resize) []any { return []any{(*millis)(&z.At), &z.From, &z.To} })),
		r.tx.each(ctx, `SELECT code, severity, detail, remedy, command, muted, since, until, until = seen AS open
			FROM findings`+ofFleet+`AND (until >= ?3 OR open) AND since <= ?4 ORDER BY since, code`, args,
			collect(&p.Findings, func(f *Finding) []any {
				return []any{&f.Code, &f.Severity, &f.Detail, &f.Remedy, (*optionalText)(&f.Command), &f.Muted, (*millis)(&f.Since), (*millis)(&f.Until), &f.Open}
			})),
	)
	return p, explain(r.path, err)
}

// collect scans each row into the fields of a new element of list.
func collect[T any](list *[]T, fields func(*T) []any) func(*sql.Rows) error {
	return func(rows *sql.Rows) error {
		*list = append(*list, *new(T))
		return rows.Scan(fields(&(*list)[len(*list)-1])...)
	}
}

// recorders returns what the last process knew of each fleet. With an error, it returns the fleets read so far.
func (r *Reader) recorders(ctx context.Context, logger *slog.Logger) (map[fleet.ID]*recorder, error) {
	recorders := map[fleet.ID]*recorder{}
	const query = `SELECT namespace, name, nodes, state, open_advice, ifnull(since, 0), ifnull(until, 0), ifnull(to_size, 0), ifnull(summary, '')
		FROM fleets f LEFT JOIN advice a ON fleet = f.id AND a.id = open_advice`
	err := r.tx.each(ctx, query, nil, func(rows *sql.Rows) error {
		var last recorder
		var state []byte
		id, open := &last.id, &last.openAtStart
		err := rows.Scan(&id.Namespace, &id.Name, &last.nodes, &state, &open.ID, (*millis)(&open.Since), (*millis)(&open.Until), &open.To, &open.Summary)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(state, &last.state); err != nil {
			logger.Warn("the policy starts afresh", "namespace", id.Namespace, "fleet", id.Name, "err", err)
		}
		recorders[*id] = &last
		return nil
	})
	return recorders, explain(r.path, err)
}
