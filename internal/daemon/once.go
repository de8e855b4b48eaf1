package daemon

import (
	"context"
	"sync"

	"github.com/celld-exporter/celld-exporter/internal/approve"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Once polls every fleet once, and advises with no past.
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
			obs := observe(&opts, spec, p.Poll(ctx, spec.Targets, poller.Snapshot{}))
			recommendation := recommend.EvaluateOnce(spec.Settings, obs, obs.Snapshot.Time)
			views[i] = fleet.View{Spec: spec, Observation: obs, Advice: approve.Advise(spec, obs.Snapshot, recommendation)}
		})
	}
	polls.Wait()
	return views
}
