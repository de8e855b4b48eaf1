package history

import (
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

const (
	day           = 24 * time.Hour
	samplesAnHour = int(time.Hour / fleet.SampleWidth)
)

// save adds a batch to the file.
func (t *transaction) save(b *batch, options Options) {
	f := b.fleet
	f.Profile.PrometheusURL = options.PrometheusURL
	if old := b.renamedFrom; old != (fleet.ID{}) {
		t.run(`UPDATE OR IGNORE fleets SET namespace = ?, name = ? WHERE namespace = ? AND name = ?`, f.Namespace, f.Name, old.Namespace, old.Name)
	}
	var key int64
	t.scan(`INSERT INTO fleets (namespace, name, seen, size, open_advice, profile, state, cluster, live, nodes)
		VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
		ON CONFLICT DO UPDATE SET seen = ?3, size = ?4, open_advice = ?5, profile = ?6, state = ?7, cluster = ?8, live = ?9, nodes = ?10 RETURNING id`,
		[]any{f.Namespace, f.Name, f.Seen.UnixMilli(), f.Size, b.openID, t.json(f.Profile), t.json(b.state), options.Cluster, t.json(f.Live), b.nodes}, &key)
	for _, a := range b.Advice {
		t.run(`INSERT INTO advice VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13)
			ON CONFLICT DO UPDATE SET until = max(until, ?4), urgent = urgent OR ?7, to_size = ?9,
				shedding_ms = shedding_ms + ?10, queueing_ms = queueing_ms + ?11, summary = ?12, declined_by = ?13`,
			key, a.Since.UnixMilli(), a.ID, max(a.Since.UnixMilli(), a.Until.UnixMilli()), a.Action, a.Reason, a.Urgent, a.From, a.To,
			a.Shedding.Milliseconds(), a.Queueing.Milliseconds(), a.Summary, a.DeclinedBy)
	}
	for _, r := range b.Resizes {
		t.run(`INSERT OR IGNORE INTO resizes VALUES (?, ?, ?, ?)`, key, r.At.UnixMilli(), r.From, r.To)
	}
	for _, f := range b.Findings {
		t.run(`INSERT INTO findings VALUES (?1, ?2, 0, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
			ON CONFLICT DO UPDATE SET since = iif(?3 - until > ?10, ?3, min(since, ?3)), until = ?4,
				severity = ?5, detail = ?6, remedy = ?7, command = ?8, muted = ?9`,
			key, f.Code, f.Since.UnixMilli(), f.Until.UnixMilli(), f.Severity, f.Detail, f.Remedy, f.Command.Or(""), f.Muted, findingLull.Milliseconds())
	}

	// The last hour or so is kept in a small block, which is cheap to rewrite at every flush, and then joins its day.
	recent := fold(t.takeBlocks(key, `DELETE FROM recent WHERE fleet = ?`), (*fleet.Sample).Extend, b.Samples...)
	if last := len(recent) - 1; last >= samplesAnHour {
		t.addToDays(key, recent[:last])
		recent = recent[last:]
	}
	for start, samples := range byDay(recent) {
		t.run(`INSERT INTO recent VALUES (?, ?, ?)`, key, start.UnixMilli(), pack(samples))
	}
}

func (t *transaction) addToDays(key int64, samples []fleet.Sample) {
	for start, added := range byDay(samples) {
		stored := t.takeBlocks(key, `DELETE FROM days WHERE fleet = ? AND start = ?`, start.UnixMilli())
		t.run(`INSERT INTO days VALUES (?, ?, ?)`, key, start.UnixMilli(), pack(fold(stored, (*fleet.Sample).Extend, added...)))
	}
}

// byDay returns the samples of each UTC day, by its start.
func byDay(samples []fleet.Sample) map[time.Time][]fleet.Sample {
	days := map[time.Time][]fleet.Sample{}
	for i := range samples {
		start := samples[i].Start.UTC().Truncate(day)
		days[start] = append(days[start], samples[i])
	}
	return days
}

// markRemoved notes each fleet in the file that is not among those watched. Its next poll, if any, undoes that.
func (t *transaction) markRemoved(watched []fleet.ID) {
	t.run(`UPDATE fleets SET nodes = '', live = json_set(live, '$.removed', json('true'))
		WHERE json_valid(live) AND (namespace, name) NOT IN (SELECT value->>'Namespace', value->>'Name' FROM json_each(?))`, t.json(watched))
}

// pruned is what retention deleted: the days before a time. Each fleet's day counts as one.
type pruned struct {
	before time.Time
	days   int
}

// prune deletes what is older than retention. It counts the days that were
// recorded as well as the calendar's, so that a clock which leaps ahead cannot empty the file.
func (t *transaction) prune(now time.Time, retention time.Duration) (p pruned) {
	t.scan(`SELECT min(start, ?) FROM (SELECT start FROM days UNION SELECT start FROM recent) ORDER BY start DESC LIMIT 1 OFFSET ?`,
		[]any{now.Add(-retention).Truncate(day).UnixMilli(), int64(retention / day)}, (*millis)(&p.before))
	before := p.before.UnixMilli()
	t.scan(`SELECT count(*) FROM (SELECT fleet, start FROM days WHERE start < ?1 UNION SELECT fleet, start FROM recent WHERE start < ?1)`,
		[]any{before}, &p.days)
	t.run(`DELETE FROM days WHERE rowid IN (SELECT rowid FROM days WHERE start < ?1); -- The inner query reads only the index.
		DELETE FROM recent WHERE start < ?1;
		DELETE FROM damaged WHERE start < ?1;
		DELETE FROM advice WHERE until < ?1;
		DELETE FROM resizes WHERE at < ?1;
		DELETE FROM findings WHERE until < ?1;
		DELETE FROM fleets WHERE seen < ?1 AND id NOT IN (SELECT fleet FROM days UNION SELECT fleet FROM recent UNION SELECT fleet FROM damaged)`, before)
	return p
}

// fill adds those of the samples whose spans a fleet lacks.
func (t *transaction) fill(id fleet.ID, samples []fleet.Sample) (added int) {
	var key int64
	if t.scan(`SELECT id FROM fleets WHERE namespace = ? AND name = ?`, []any{id.Namespace, id.Name}, &key); key == 0 {
		return 0 // The fleet has been pruned meanwhile.
	}
	known, _ := t.samples(id, samples[0].Start, samples[len(samples)-1].End())
	missing := slices.DeleteFunc(slices.Clone(samples), func(s fleet.Sample) bool {
		_, found := fleet.FindSample(known, s.Start)
		return found
	})
	t.addToDays(key, missing)
	return len(missing)
}

// takeBlocks runs a statement that deletes blocks of a fleet, and returns their samples.
// A damaged block moves to a table of its own, so that readers still warn of it.
func (t *transaction) takeBlocks(key int64, statement string, args ...any) (samples []fleet.Sample) {
	var start int64
	var block []byte
	for range t.rows(statement+` RETURNING start, samples`, append([]any{key}, args...), &start, &block) {
		var err error
		if samples, err = unpack(samples, block); err != nil {
			t.run(`INSERT INTO damaged VALUES (?, ?, ifnull(?, x''))`, key, start, block)
		}
	}
	return samples
}
