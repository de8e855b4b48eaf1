package daemon

import (
	"context"
	"sync"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
)

// Once polls every fleet once, and advises as a daemon would, but with no past.
func Once(ctx context.Context, opts Options) []fleet.View {
	p := newPoller(opts)
	defer p.Close()
	specs := opts.fleets()
	views := make([]fleet.View, len(specs))
	// Many fleets at once would spend their timeouts waiting for each other.
	turns := make(chan struct{}, 32)
	var polls sync.WaitGroup
	for i, spec := range specs {
		turns <- struct{}{}
		polls.Go(func() {
			defer func() { <-turns }()
			tracker := Tracker{opts: opts, once: true}
			views[i] = tracker.Step(spec, p.Poll(ctx, spec.Targets, poller.Snapshot{}))
		})
	}
	polls.Wait()
	return views
}
