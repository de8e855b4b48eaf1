package review

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Standings keeps each fleet's standing size for the last week, so that a poll can have it without reading history.
type Standings struct {
	sizes atomic.Pointer[map[fleet.ID]poller.Optional[int]]
}

// Of returns a fleet's standing size. As in a review, it is not below the present size while live advice forbids a removal.
func (s *Standings) Of(id fleet.ID, live *recommend.Recommendation) poller.Optional[int] {
	sizes := s.sizes.Load()
	if sizes == nil || !live.Assessment.Size.IsKnown() {
		return poller.Optional[int]{}
	}
	// Advice down outlasts a passing doubt such as one missed poll, and so does the metric.
	forbidden := live.Action == recommend.ScaleUp || live.Action == recommend.Hold && len(live.Doubts) > 0
	standing := (*sizes)[id]
	if size, ok := standing.Get(); ok && forbidden {
		return poller.Known(max(size, live.Current))
	}
	return standing
}

// Run refreshes the sizes until ctx ends: often at first, while fleets are being found, and then once a sample.
func (s *Standings) Run(ctx context.Context, store *history.Store) {
	const restPerWork = 100 // However large the history, this takes at most about 1% of the time.
	for wait := time.Second; ; wait = min(2*wait, history.SampleWidth) {
		began := time.Now()
		s.Refresh(ctx, store, began)
		select {
		case <-ctx.Done():
			return
		case <-time.After(max(wait, restPerWork*time.Since(began))):
		}
	}
}

// Refresh works the sizes out for the week before now. If history cannot be read they are
// unknown. That is not logged here, since the store and the review both report it.
func (s *Standings) Refresh(ctx context.Context, store *history.Store, now time.Time) {
	sizes := map[fleet.ID]poller.Optional[int]{}
	defer s.sizes.Store(&sizes)
	reader, err := store.Read(ctx)
	if err != nil {
		return
	}
	defer reader.Close()
	entries, err := history.List(ctx, reader)
	if err != nil {
		return
	}
	_ = Empty(Request{To: now, Period: week}).readEach(ctx, entries, false, false, func(e *evidence) {
		if len(e.samples) > 0 {
			e.fleet.Live.Doubts = nil // Of applies those of each poll.
			sizes[e.fleet.ID()] = e.standing(e.coverage(e.from, e.to)).size
		}
	})
}
