// Package latency reads each fleet's p95 request latency from the user's Prometheus.
package latency

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/promapi"
	"github.com/celld-exporter/celld-exporter/recommend"
)

const (
	// timeout bounds a reading, with its wait for a turn.
	timeout = 10 * time.Second
	// mostQueries may be in flight at once, however many fleets there are.
	mostQueries = 16
)

// Prometheus reads latency from a server of Prometheus's query API. It is safe for concurrent use.
type Prometheus struct {
	api     v1.API
	cluster promapi.Cluster
	// turns holds a value for each query in flight.
	turns chan struct{}
}

// NewPrometheus reads one cluster's latency through a client from [promapi.New].
func NewPrometheus(api v1.API, cluster promapi.Cluster) *Prometheus {
	return &Prometheus{api, cluster, make(chan struct{}, mostQueries)}
}

// Read asks for a fleet's latency, and waits for the answer.
func (p *Prometheus) Read(ctx context.Context, spec fleet.Spec) recommend.Latency {
	return p.read(ctx, queryFor(spec, p.cluster)).evidenceFor(spec)
}

func (p *Prometheus) read(ctx context.Context, q query) reading {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	select {
	case p.turns <- struct{}{}:
		defer func() { <-p.turns }()
	case <-ctx.Done():
		return reading{Latency: failed(ctx.Err())}
	}

	r := p.ask(ctx, q.p95)
	if r.empty && r.gap == "" && q.idle != "" {
		r = p.ask(ctx, q.idle)
		if r.P95.IsKnown() {
			r.Latency = recommend.Latency{Idle: true}
		}
	}
	if r.P95.Or(0) > longestRequest && q.withoutStreams != "" {
		r = p.ask(ctx, q.withoutStreams)
		r.gap = streamsGap
	}
	if r.several {
		r.Problem = cmp.Or(q.whenSeveral, r.Problem)
	}
	if r.empty {
		r.Problem = cmp.Or(r.gap, q.whenEmpty)
	}
	return r
}

func (p *Prometheus) ask(ctx context.Context, text string) (r reading) {
	// With no time given the server uses its own, so a difference of clocks does not matter.
	value, warnings, _, err := p.api.Query(ctx, text, time.Time{}, v1.WithTimeout(timeout))
	if err != nil {
		return reading{Latency: failed(err)}
	}
	if promapi.Partial(warnings) {
		r.gap = partialGap
	}
	if vector, ok := value.(model.Vector); ok && len(vector) == 0 {
		r.empty = true
	} else {
		r.Latency, r.several = interpret(value), len(vector) > 1
	}
	return r
}

func failed(err error) recommend.Latency {
	if errors.Is(err, context.DeadlineExceeded) {
		return unreadable("Prometheus did not answer within %s", timeout)
	}
	return recommend.Latency{Problem: promapi.Cause(err)}
}

func unreadable(format string, args ...any) recommend.Latency {
	return recommend.Latency{Problem: fmt.Sprintf(format, args...)}
}
