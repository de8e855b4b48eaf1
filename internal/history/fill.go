package history

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

// Fill adds samples from elsewhere to a fleet that has been recorded, in one write. It
// leaves out each span that history already has a sample for, and returns how many it added.
func (s *Store) Fill(ctx context.Context, id fleet.ID, samples []fleet.Sample) (int, error) {
	if len(samples) == 0 {
		return 0, nil
	}
	var added atomic.Int64 // The write may outlast a call that is cancelled.
	err := s.writeNow(ctx, func(ctx context.Context, tx transaction) error {
		n, err := tx.fill(ctx, id, samples)
		added.Store(int64(n))
		return err
	})
	if err != nil || added.Load() == 0 {
		return 0, err
	}
	s.ledger.noteFilled(id)
	return int(added.Load()), nil
}

// Filled reports whether this process has filled a fleet's history, so that what was recalled before is out of date.
func (s *Store) Filled(id fleet.ID) bool { return s.ledger.filled(id) }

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
