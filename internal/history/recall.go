package history

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// recallTimeout bounds how long a sick disk can delay a fleet's advice.
const recallTimeout = 5 * time.Second

// Recall returns a fleet's samples from one time to another, for its forecast.
// A folder with no history yet is no error.
func (s *Store) Recall(id fleet.ID, from, to time.Time) ([]fleet.Sample, error) {
	ctx, cancel := context.WithTimeout(context.Background(), recallTimeout)
	defer cancel()
	var samples []fleet.Sample
	reader, err := s.Read(ctx)
	if err == nil {
		defer reader.Close()
		samples, err = reader.Samples(ctx, id, from, to)
	}
	if err != nil && !errors.Is(err, ErrNoHistory) {
		s.options.Logger.Warn("the forecast cannot read its history, and will try again", "namespace", id.Namespace, "fleet", id.Name, "err", err)
		return nil, err
	}
	return samples, nil
}

// restore reads what the last process knew of each fleet. With an error, it returns the fleets read so far.
func restore(ctx context.Context, path string, logger *slog.Logger) (map[fleet.ID]*tracker, error) {
	trackers := map[fleet.ID]*tracker{}
	r, err := inspect(ctx, path)
	if err != nil {
		return trackers, err
	}
	defer r.Close()
	const query = `SELECT namespace, name, size, live, state, open_advice, ifnull(since, 0), ifnull(until, 0), ifnull(to_size, 0), ifnull(summary, '')
		FROM fleets f LEFT JOIN advice a ON fleet = f.id AND a.id = open_advice`
	return trackers, r.tx.each(ctx, query, nil, func(rows *sql.Rows) error {
		var id fleet.ID
		var size int
		var liveJSON, state []byte
		t := &tracker{}
		open := &t.openBefore
		err := rows.Scan(&id.Namespace, &id.Name, &size, &liveJSON, &state, &open.ID, (*millis)(&open.Since), (*millis)(&open.Until), &open.To, &open.Summary)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(state, &t.state); err != nil {
			logger.Warn("the policy starts afresh", "namespace", id.Namespace, "fleet", id.Name, "err", err)
			t.state = recommend.State{}
		}
		// Format 1 has no live advice, and has 0 for an unknown size.
		var live Live
		if json.Unmarshal(liveJSON, &live) == nil && !live.SizeUnknown && (size > 0 || live.Action != "") {
			t.size = poller.Known(size)
		}
		trackers[id] = t
		return nil
	})
}
