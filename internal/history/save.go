package history

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

const (
	day           = 24 * time.Hour
	samplesAnHour = int(time.Hour / fleet.SampleWidth)
)

func (t transaction) saveAll(ctx context.Context, u unwritten, options Options) error {
	for _, b := range u.batches {
		if err := t.save(ctx, b, options); err != nil {
			return err
		}
	}
	if u.watched == nil {
		return nil
	}
	return t.markRemoved(ctx, u.watched)
}

// save adds a batch to the file.
func (t transaction) save(ctx context.Context, b *batch, options Options) error {
	recorded := b.fleet.Profile
	recorded.PrometheusURL = options.PrometheusURL
	profile, err := json.Marshal(recorded)
	if err != nil {
		return err
	}
	state, err := json.Marshal(b.state)
	if err != nil {
		return err
	}
	live, err := json.Marshal(b.fleet.Live)
	if err != nil {
		return err
	}
	var key int64
	err = t.each(ctx, `INSERT INTO fleets (namespace, name, seen, size, open_advice, profile, state, cluster, live) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
		ON CONFLICT DO UPDATE SET seen = ?3, size = ?4, open_advice = ?5, profile = ?6, state = ?7, cluster = ?8, live = ?9 RETURNING id`,
		[]any{b.fleet.Namespace, b.fleet.Name, b.fleet.Seen.UnixMilli(), b.fleet.Size, b.openID, string(profile), string(state), options.Cluster, string(live)},
		func(rows *sql.Rows) error { return rows.Scan(&key) })
	if err != nil {
		return err
	}
	for _, a := range b.Advice {
		err := t.run(ctx, `INSERT INTO advice VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13)
			ON CONFLICT DO UPDATE SET until = max(until, ?4), urgent = urgent OR ?7, to_size = ?9,
				shedding_ms = shedding_ms + ?10, queueing_ms = queueing_ms + ?11, summary = ?12, declined_by = ?13`,
			key, a.Since.UnixMilli(), a.ID, max(a.Since.UnixMilli(), a.Until.UnixMilli()), a.Action, a.Reason, a.Urgent, a.From, a.To,
			a.Shedding.Milliseconds(), a.Queueing.Milliseconds(), a.Summary, a.DeclinedBy)
		if err != nil {
			return err
		}
	}
	for _, r := range b.Resizes {
		if err := t.run(ctx, `INSERT OR IGNORE INTO resizes VALUES (?, ?, ?, ?)`, key, r.At.UnixMilli(), r.From, r.To); err != nil {
			return err
		}
	}
	for _, f := range b.Findings {
		// The column nth is 0, since a poll gives at most one finding of a code.
		err := t.run(ctx, `INSERT INTO findings VALUES (?1, ?2, 0, ?3, ?4, ?5, ?6, ?7)
			ON CONFLICT DO UPDATE SET since = iif(?3 - until > ?8, ?3, min(since, ?3)), until = ?4, severity = ?5, detail = ?6, remedy = ?7`,
			key, f.Code, f.Since.UnixMilli(), f.Until.UnixMilli(), f.Severity, f.Detail, f.Remedy, FindingLull.Milliseconds())
		if err != nil {
			return err
		}
	}
	return t.saveSamples(ctx, key, b.Samples)
}

// saveSamples keeps a fleet's last hour or so in one small block, which is
// cheap to rewrite at every flush, and then compacts it into the blocks of its days.
func (t transaction) saveSamples(ctx context.Context, key int64, added []fleet.Sample) error {
	recent, err := t.takeBlocks(ctx, key, `DELETE FROM recent WHERE fleet = ?`)
	if err != nil {
		return err
	}
	for i := range added {
		recent = fold(recent, &added[i], (*fleet.Sample).Extend)
	}
	if len(recent) > samplesAnHour {
		last := len(recent) - 1
		if err := t.compact(ctx, key, recent[:last]); err != nil {
			return err
		}
		recent = recent[last:]
	}
	for len(recent) > 0 {
		start, today := firstDay(recent)
		if err := t.run(ctx, `INSERT INTO recent VALUES (?, ?, ?)`, key, start.UnixMilli(), pack(today)); err != nil {
			return err
		}
		recent = recent[len(today):]
	}
	return nil
}

func (t transaction) compact(ctx context.Context, key int64, samples []fleet.Sample) error {
	for len(samples) > 0 {
		start, today := firstDay(samples)
		all, err := t.takeBlocks(ctx, key, `DELETE FROM days WHERE fleet = ? AND start = ?`, start.UnixMilli())
		if err != nil {
			return err
		}
		for i := range today {
			all = fold(all, &today[i], (*fleet.Sample).Extend)
		}
		if err := t.run(ctx, `INSERT INTO days VALUES (?, ?, ?)`, key, start.UnixMilli(), pack(all)); err != nil {
			return err
		}
		samples = samples[len(today):]
	}
	return nil
}

// firstDay returns the start of the UTC day that samples begin in, and those of that day.
func firstDay(samples []fleet.Sample) (time.Time, []fleet.Sample) {
	start := samples[0].Start.Truncate(day)
	return start, fleet.Between(samples, start, start.Add(day))
}

// markRemoved notes each fleet in the file that is not among those watched. Its next poll, if any, undoes that.
func (t transaction) markRemoved(ctx context.Context, watched map[fleet.ID]bool) error {
	var removed []int64
	err := t.each(ctx, `SELECT id, namespace, name FROM fleets`, nil, func(rows *sql.Rows) error {
		var key int64
		var id fleet.ID
		err := rows.Scan(&key, &id.Namespace, &id.Name)
		if !watched[id] {
			removed = append(removed, key)
		}
		return err
	})
	for _, key := range removed {
		if err == nil {
			err = t.run(ctx, `UPDATE fleets SET live = json_set(live, '$.removed', json('true')) WHERE id = ? AND json_valid(live)`, key)
		}
	}
	return err
}

// prune deletes what is older than retention. It counts the days that were
// recorded as well as the calendar's, so that a clock which leaps ahead cannot empty the file.
func (t transaction) prune(ctx context.Context, now time.Time, retention time.Duration) error {
	var cutoff int64
	err := t.each(ctx, `SELECT min(start, ?) FROM (SELECT start FROM days UNION SELECT start FROM recent) ORDER BY start DESC LIMIT 1 OFFSET ?`,
		[]any{now.Add(-retention).Truncate(day).UnixMilli(), int64(retention / day)},
		func(rows *sql.Rows) error { return rows.Scan(&cutoff) })
	if err != nil {
		return err
	}
	for _, statement := range []string{
		`DELETE FROM days WHERE rowid IN (SELECT rowid FROM days WHERE start < ?1)`, // The inner query reads only the index.
		`DELETE FROM recent WHERE start < ?1`,
		`DELETE FROM advice WHERE until < ?1`,
		`DELETE FROM resizes WHERE at < ?1`,
		`DELETE FROM findings WHERE until < ?1`,
		`DELETE FROM fleets WHERE seen < ?1 AND id NOT IN (SELECT fleet FROM days UNION SELECT fleet FROM recent)`,
	} {
		if err := t.run(ctx, statement, cutoff); err != nil {
			return err
		}
	}
	return nil
}

func (t transaction) fill(ctx context.Context, id fleet.ID, samples []fleet.Sample) (added int, err error) {
	var key int64
	err = t.QueryRowContext(ctx, `SELECT id FROM fleets WHERE namespace = ? AND name = ?`, id.Namespace, id.Name).Scan(&key)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, nil // The fleet has been pruned meanwhile.
	} else if err != nil {
		return 0, err
	}
	known, _, err := t.samples(ctx, id, samples[0].Start, samples[len(samples)-1].End())
	if err != nil {
		return 0, err
	}
	missing := slices.DeleteFunc(slices.Clone(samples), func(s fleet.Sample) bool {
		_, found := fleet.FindSample(known, s.Start)
		return found
	})
	return len(missing), t.compact(ctx, key, missing)
}

// takeBlocks runs a statement that deletes blocks of a fleet, and returns their samples. A damaged
// block is set aside a millisecond into its day, where no write goes and readers still warn of it.
func (t transaction) takeBlocks(ctx context.Context, key int64, statement string, args ...any) ([]fleet.Sample, error) {
	damaged := map[time.Time][]byte{}
	samples, err := t.blocks(ctx, nil, statement+` RETURNING start, samples`, append([]any{key}, args...), func(start time.Time, block []byte) {
		damaged[start] = append([]byte{}, block...)
	})
	for start, block := range damaged {
		if err == nil {
			err = t.run(ctx, `INSERT OR REPLACE INTO days VALUES (?, ?, ?)`, key, start.UnixMilli()+1, block)
		}
	}
	return samples, err
}
