package history

import (
	"context"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

const (
	day           = 24 * time.Hour
	samplesAnHour = int(time.Hour / fleet.SampleWidth)
)

// save adds a batch to the file.
func (t transaction) save(ctx context.Context, b *batch, options Options) error {
	f := b.fleet
	f.Profile.PrometheusURL = options.PrometheusURL
	if old := b.renamedFrom; old != (fleet.ID{}) {
		err := t.run(ctx, `UPDATE OR IGNORE fleets SET namespace = ?, name = ? WHERE namespace = ? AND name = ?`, f.Namespace, f.Name, old.Namespace, old.Name)
		if err != nil {
			return err
		}
	}
	var key int64
	err := t.scan(ctx, `INSERT INTO fleets (namespace, name, seen, size, open_advice, profile, state, cluster, live, nodes)
		VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
		ON CONFLICT DO UPDATE SET seen = ?3, size = ?4, open_advice = ?5, profile = ?6, state = ?7, cluster = ?8, live = ?9, nodes = ?10 RETURNING id`,
		[]any{f.Namespace, f.Name, f.Seen.UnixMilli(), f.Size, b.openID, asJSON[Profile]{f.Profile}, asJSON[recommend.State]{b.state}, options.Cluster, asJSON[Live]{f.Live}, b.nodes}, &key)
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
		err := t.run(ctx, `INSERT INTO findings VALUES (?1, ?2, 0, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
			ON CONFLICT DO UPDATE SET since = iif(?3 - until > ?10, ?3, min(since, ?3)), until = ?4,
				severity = ?5, detail = ?6, remedy = ?7, command = ?8, muted = ?9`,
			key, f.Code, f.Since.UnixMilli(), f.Until.UnixMilli(), f.Severity, f.Detail, f.Remedy, f.Command.Or(""), f.Muted, FindingLull.Milliseconds())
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
func (t transaction) markRemoved(ctx context.Context, watched []fleet.ID) error {
	return t.run(ctx, `UPDATE fleets SET nodes = '', live = json_set(live, '$.removed', json('true'))
		WHERE json_valid(live) AND (namespace, name) NOT IN (SELECT value->>'Namespace', value->>'Name' FROM json_each(?))`, asJSON[[]fleet.ID]{watched})
}

// pruned is what retention deleted: the days before a time. Each fleet's day counts as one.
type pruned struct {
	before time.Time
	days   int
}

// prune deletes what is older than retention. It counts the days that were
// recorded as well as the calendar's, so that a clock which leaps ahead cannot empty the file.
func (t transaction) prune(ctx context.Context, now time.Time, retention time.Duration) (p pruned, err error) {
	err = t.scan(ctx, `SELECT min(start, ?) FROM (SELECT start FROM days UNION SELECT start FROM recent) ORDER BY start DESC LIMIT 1 OFFSET ?`,
		[]any{now.Add(-retention).Truncate(day).UnixMilli(), int64(retention / day)}, (*millis)(&p.before))
	if err == nil {
		err = t.scan(ctx, `SELECT count(*) FROM (SELECT fleet, start FROM days WHERE start < ?1 UNION SELECT fleet, start FROM recent WHERE start < ?1)`,
			[]any{p.before.UnixMilli()}, &p.days)
	}
	for _, statement := range []string{
		`DELETE FROM days WHERE rowid IN (SELECT rowid FROM days WHERE start < ?1)`, // The inner query reads only the index.
		`DELETE FROM recent WHERE start < ?1`,
		`DELETE FROM damaged WHERE start < ?1`,
		`DELETE FROM advice WHERE until < ?1`,
		`DELETE FROM resizes WHERE at < ?1`,
		`DELETE FROM findings WHERE until < ?1`,
		`DELETE FROM fleets WHERE seen < ?1 AND id NOT IN (SELECT fleet FROM days UNION SELECT fleet FROM recent UNION SELECT fleet FROM damaged)`,
	} {
		if err == nil {
			err = t.run(ctx, statement, p.before.UnixMilli())
		}
	}
	return p, err
}

// fill adds those of the samples whose spans a fleet lacks.
func (t transaction) fill(ctx context.Context, id fleet.ID, samples []fleet.Sample) (added int, err error) {
	var key int64
	if err := t.scan(ctx, `SELECT id FROM fleets WHERE namespace = ? AND name = ?`, []any{id.Namespace, id.Name}, &key); err != nil || key == 0 {
		return 0, err // With no key, the fleet has been pruned meanwhile.
	}
	known, _, err := t.samples(ctx, id, samples[0].Start, samples[len(samples)-1].End(), func(damagedDay) {})
	if err != nil {
		return 0, err
	}
	missing := slices.DeleteFunc(slices.Clone(samples), func(s fleet.Sample) bool {
		_, found := fleet.FindSample(known, s.Start)
		return found
	})
	return len(missing), t.compact(ctx, key, missing)
}

// takeBlocks runs a statement that deletes blocks of a fleet, and returns their samples.
// A damaged block moves to a table of its own, so that readers still warn of it.
func (t transaction) takeBlocks(ctx context.Context, key int64, statement string, args ...any) ([]fleet.Sample, error) {
	samples, damaged, err := t.blocks(ctx, nil, statement+` RETURNING start, samples`, append([]any{key}, args...)...)
	for start, block := range damaged {
		if err == nil {
			err = t.run(ctx, `INSERT INTO damaged VALUES (?, ?, ?)`, key, start.UnixMilli(), block)
		}
	}
	return samples, err
}
