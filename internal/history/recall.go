package history

import (
	"context"
	"errors"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

// recallTimeout bounds how long a sick disk can delay a fleet's advice.
const recallTimeout = 5 * time.Second

// Recall returns a fleet's samples from one time to another, for its forecast.
// On a fault it returns none, and the forecast starts again.
func (s *Store) Recall(id fleet.ID, from, to time.Time) []Sample {
	ctx, cancel := context.WithTimeout(context.Background(), recallTimeout)
	defer cancel()
	var samples []Sample
	reader, err := s.Read(ctx)
	if err == nil {
		defer reader.Close()
		samples, err = reader.Samples(ctx, id, from, to)
	}
	if err != nil && !errors.Is(err, ErrNoHistory) {
		s.options.Logger.Warn("the forecast cannot read its history, and starts again", "namespace", id.Namespace, "fleet", id.Name, "err", err)
	}
	return samples
}
