package discovery

import (
	"context"
	"sync"
	"time"
)

// Run follows the cluster, and each name and file on its own, until ctx ends.
func (r *Resolver) Run(ctx context.Context) {
	var clusterChanged <-chan struct{}
	if r.cluster != nil {
		clusterChanged = r.cluster.Changed()
	}
	var followers sync.WaitGroup
	defer followers.Wait()
	followers.Go(func() { r.followHosts(ctx) })
	running := map[*source]context.CancelFunc{}
	notify(r.reconfigured)
	for {
		select {
		case <-ctx.Done():
			return
		case <-clusterChanged:
			r.invalidate()
		case <-r.reconfigured:
			sources := r.currentSources()
			for s, stop := range running {
				if sources[s.id] != s {
					stop()
					delete(running, s)
				}
			}
			for _, s := range sources {
				if running[s] == nil {
					sourceCtx, stop := context.WithCancel(ctx)
					running[s] = stop
					followers.Go(func() { r.follow(sourceCtx, s) })
				}
			}
		}
	}
}

func (r *Resolver) follow(ctx context.Context, s *source) {
	for logged := ""; ; {
		answer := s.look(ctx, lookupTimeout)
		latest, interval := r.progress(s)
		settled := !s.id.isFile() || answer.equal(latest) ||
			sleep(ctx, settleTime) && answer.equal(s.look(ctx, lookupTimeout))
		if settled && ctx.Err() == nil {
			r.record(s, answer)
			if answer.failure == "" && logged != "" {
				r.logger.Info("lookup works again", "source", s.id.String(), "nodes", len(answer.nodes))
			} else if answer.failure != logged {
				r.logger.Warn("lookup failed; keeping the last nodes found", "source", s.id.String(), "err", answer.failure)
			}
			logged = answer.failure
		}
		if !sleep(ctx, interval) {
			return
		}
	}
}

// progress returns a source's latest answer, and the time between its lookups.
func (r *Resolver) progress(s *source) (answer, time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s.id.isFile() {
		return s.latest, fileInterval
	}
	return s.latest, min(max(r.config.PollInterval, minDNSInterval), maxDNSInterval)
}

// sleep reports whether ctx outlasted d.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
