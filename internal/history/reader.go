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
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// ErrNoHistory is the failure to read a folder in which nothing has been recorded.
var ErrNoHistory = errors.New("no history has been recorded there")

// Reader is a data folder's history as it stood at one moment. It changes
// nothing, and works while a daemon writes. It is cheap to open and is for one
// goroutine. Close it soon: the file's log cannot be reused while it is open.
// Once a read has failed, or the context that it was opened with has ended, every later read fails.
type Reader struct {
	path   string
	db     *sql.DB
	tx     *transaction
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
	if upgraded.tx.migrate(migrations[:]); upgraded.tx.err != nil {
		upgraded.Close()
		return nil, upgraded.tx.err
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
	r := &Reader{path: path, db: db, tx: begin(ctx, db), onDamage: func(damagedDay) {}}
	if r.format = r.tx.format(); r.tx.err != nil || r.format == 0 {
		r.Close()
		return nil, cmp.Or(r.tx.err, ErrNoHistory)
	}
	return r, nil
}

// Close releases the file.
func (r *Reader) Close() error {
	if r.tx.Tx != nil {
		_ = r.tx.Rollback() // A cancelled context has done so already.
	}
	return r.db.Close()
}

// Fleets implements [Source].
func (r *Reader) Fleets(context.Context) ([]Fleet, error) {
	var fleets []Fleet
	const query = `SELECT cluster, namespace, name, seen, size, live, profile FROM fleets ORDER BY namespace, name`
	var row Fleet
	var live, profile []byte
	for range r.tx.rows(query, nil, &row.Cluster, &row.Namespace, &row.Name, (*millis)(&row.Seen), &row.Size, &live, &profile) {
		f := row
		if errors.Join(json.Unmarshal(live, &f.Live), json.Unmarshal(profile, &f.Profile)) != nil {
			// Damage to one fleet's row must not hide the others. Its next poll writes the row again.
			f.Live = Live{Action: recommend.Hold, Reason: recommend.ReasonIncompleteData, Doubts: []recommend.Doubt{recommend.DoubtIncompleteData}}
		}
		fleets = append(fleets, f)
	}
	return fleets, explain(r.path, r.tx.err)
}

// ofFleet selects the rows of the fleet that the first two parameters name.
const ofFleet = ` JOIN fleets f ON f.id = fleet WHERE f.namespace = ?1 AND f.name = ?2 `

// samples returns those of a fleet's samples that overlap a period, and the days that have a damaged block, each in order of time.
func (t *transaction) samples(id fleet.ID, from, to time.Time) (samples []fleet.Sample, damaged []time.Time) {
	// Counting the days first costs little, and saves copying megabytes as the list grows.
	args := []any{id.Namespace, id.Name, from.Truncate(day).UnixMilli(), to.UnixMilli()}
	const inPeriod = ofFleet + `AND start >= ?3 AND start < ?4`
	var days int
	t.scan(`SELECT count(*) FROM days`+inPeriod, args, &days)
	samples = make([]fleet.Sample, 0, (24*days+2)*samplesAnHour)
	for _, table := range []string{"days", "recent", "damaged"} {
		var start time.Time
		var block sql.RawBytes
		for range t.rows(`SELECT start, samples FROM `+table+inPeriod+` ORDER BY start`, args, (*millis)(&start), &block) {
			var err error
			if samples, err = unpack(samples, block); err != nil {
				damaged = append(damaged, start)
			}
		}
	}
	slices.SortFunc(damaged, time.Time.Compare)
	return fleet.Between(samples, from, to), slices.Compact(damaged)
}

// Period implements [Source]. Advice and findings that are open are part of any later period. A damaged block is a gap in the samples.
func (r *Reader) Period(_ context.Context, id fleet.ID, from, to time.Time) (Period, error) {
	samples, damaged := r.tx.samples(id, from, to)
	p := Period{Samples: samples}
	for _, start := range damaged {
		r.onDamage(damagedDay{id, start})
		p.Warnings = append(p.Warnings, fmt.Sprintf("The history of %s is damaged on %s (UTC). What was lost counts as time out of sight.", id, start.Format(time.DateOnly)))
	}
	args := []any{id.Namespace, id.Name, from.UnixMilli(), to.UnixMilli()}
	for range r.tx.rows(`SELECT 1 FROM fleets WHERE namespace = ? AND name = ? AND NOT (json_valid(live) AND json_valid(profile))`, args[:2], new(int)) {
		p.Warnings = append(p.Warnings, fmt.Sprintf("The recorded settings of %s are damaged, until the daemon next polls it.", id))
	}

	const advice = `SELECT a.id, action, reason, urgent, from_size, to_size, summary, since, until,
			a.id = open_advice AS open, shedding_ms * 1000000, queueing_ms * 1000000, declined_by
		FROM advice a` + ofFleet + `AND (until >= ?3 OR open) AND since <= ?4 ORDER BY since, until`
	var a Advice
	for range r.tx.rows(advice, args, &a.ID, &a.Action, &a.Reason, &a.Urgent, &a.From, &a.To, &a.Summary,
		(*millis)(&a.Since), (*millis)(&a.Until), &a.Open, &a.Shedding, &a.Queueing, &a.DeclinedBy) {
		p.Advice = append(p.Advice, a)
	}

	const resizes = `SELECT at, from_size, to_size FROM resizes` + ofFleet + `AND at BETWEEN ?3 AND ?4 ORDER BY at`
	var resize Resize
	for range r.tx.rows(resizes, args, (*millis)(&resize.At), &resize.From, &resize.To) {
		p.Resizes = append(p.Resizes, resize)
	}

	const findings = `SELECT code, severity, detail, remedy, command, muted, since, until, until = seen AS open
		FROM findings` + ofFleet + `AND (until >= ?3 OR open) AND since <= ?4 ORDER BY since, code`
	var f Finding
	var command string
	for range r.tx.rows(findings, args, &f.Code, &f.Severity, &f.Detail, &f.Remedy, &command, &f.Muted, (*millis)(&f.Since), (*millis)(&f.Until), &f.Open) {
		found := f
		if command != "" {
			found.Command = poller.Known(command)
		}
		p.Findings = append(p.Findings, found)
	}
	return p, explain(r.path, r.tx.err)
}

// recorders returns what the last process knew of each fleet. With an error, it returns the fleets read so far.
func (r *Reader) recorders(logger *slog.Logger) (map[fleet.ID]*recorder, error) {
	recorders := map[fleet.ID]*recorder{}
	const query = `SELECT namespace, name, nodes, state, open_advice, ifnull(since, 0), ifnull(until, 0), ifnull(to_size, 0), ifnull(summary, '')
		FROM fleets f LEFT JOIN advice a ON fleet = f.id AND a.id = open_advice`
	var id fleet.ID
	var nodes string
	var state []byte
	var open Advice
	for range r.tx.rows(query, nil, &id.Namespace, &id.Name, &nodes, &state, &open.ID, (*millis)(&open.Since), (*millis)(&open.Until), &open.To, &open.Summary) {
		recorders[id] = &recorder{id: id, nodes: nodes, openAtStart: open}
		if err := json.Unmarshal(state, &recorders[id].state); err != nil {
			logger.Warn("the policy starts afresh", "namespace", id.Namespace, "fleet", id.Name, "err", err)
		}
	}
	return recorders, explain(r.path, r.tx.err)
}
