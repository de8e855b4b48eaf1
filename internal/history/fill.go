package history

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

// Fill adds samples from elsewhere to a fleet that has been recorded, all of
// them or none. It leaves out each span that history already has a sample for.
func (s *Store) Fill(ctx context.Context, id fleet.ID, samples []Sample) error {
	if len(samples) == 0 {
		return nil
	}
	if err := s.writeNow(ctx, func(ctx context.Context, tx transaction) error { return tx.fill(ctx, id, samples) }); err != nil {
		return err
	}
	s.ledger.noteFilled(id)
	return nil
}

// Filled reports whether this process has filled a fleet's history, so that what was recalled before is out of date.
func (s *Store) Filled(id fleet.ID) bool { return s.ledger.filled(id) }

func (t transaction) fill(ctx context.Context, id fleet.ID, samples []Sample) error {
	var key int64
	err := t.QueryRowContext(ctx, `SELECT id FROM fleets WHERE namespace = ? AND name = ?`, id.Namespace, id.Name).Scan(&key)
	if errors.Is(err, sql.ErrNoRows) {
		return nil // The fleet has been pruned meanwhile.
	} else if err != nil {
		return err
	}
	known, _, err := t.samples(ctx, id, samples[0].Start, samples[len(samples)-1].End())
	if err != nil {
		return err
	}
	return t.compact(ctx, key, slices.DeleteFunc(slices.Clone(samples), func(s Sample) bool {
		_, found := search(known, s.Start)
		return found
	}))
}

// Missing returns the shortest period that holds every span from one time to
// another in which samples have none. ok is false if there is no such span.
func Missing(samples []Sample, from, to time.Time) (first, end time.Time, ok bool) {
	for start := from.Truncate(SampleWidth); !start.Add(SampleWidth).After(to); start = start.Add(SampleWidth) {
		if _, found := search(samples, start); found {
			continue
		}
		if !ok {
			first, ok = start, true
		}
		end = start.Add(SampleWidth)
	}
	return first, end, ok
}
