// Package latency reads each fleet's p95 request latency from the user's Prometheus.
package latency

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/promapi"
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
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

const (
	partialGap = "Prometheus marked its answer as partial, so slow requests may be missing from it"
	streamsGap = "over 5% of responses last more than a minute, and Istio's labels do not say whether those are streams or slow requests"
)

// reading is what a store said of a fleet's latency.
type reading struct {
	recommend.Latency
	// empty is true when the query gave no series, and several when it gave more than one.
	empty, several bool
	// gap says why the reading may leave out some requests.
	gap string
}

// evidenceFor returns what the reading proves. One with a gap can show that a
// fleet is slow, but never that it is fast or idle.
func (r reading) evidenceFor(spec fleet.Spec) recommend.Latency {
	if r.gap == "" || r.P95.Or(0) > spec.Settings.Targets.Latency {
		return r.Latency
	}
	return recommend.Latency{Problem: cmp.Or(r.Problem, r.gap)}
}

// interpret takes an answer that is not empty. The quantile of no requests is NaN.
func interpret(value model.Value) recommend.Latency {
	var sample model.SampleValue
	switch value := value.(type) {
	case *model.Scalar:
		sample = value.Value
	case model.Vector:
		switch {
		case len(value) > 1:
			return unreadable("the query gave %d series, and must give one: aggregate them, as with max()", len(value))
		case value[0].Histogram != nil:
			return unreadable("the query gave a histogram, and must give a number: take histogram_quantile(0.95, ...) of it")
		}
		sample = value[0].Value
	default:
		return unreadable("the query did not give an instant vector or a scalar")
	}

	nanoseconds := float64(sample) * float64(time.Millisecond)
	switch {
	case math.IsNaN(nanoseconds):
		return recommend.Latency{Idle: true}
	case nanoseconds < 0 || nanoseconds >= math.MaxInt64:
		return unreadable("the query gave %s, which is not a latency in milliseconds", sample)
	}
	return recommend.Latency{P95: poller.Known(time.Duration(math.Round(nanoseconds)))}
}

// shortestInterval spares Prometheus when nodes are polled more often than it scrapes.
const shortestInterval = time.Second

// Cache keeps Prometheus out of the way of polls: each poll gets the answer to
// the query that an earlier one began. It is safe for concurrent use.
type Cache struct {
	ctx        context.Context
	prometheus *Prometheus
	// life is how long a reading is good for.
	life time.Duration

	mu sync.Mutex
	// entries are by query, so a fleet whose query changes never gets the old one's answer.
	entries map[query]*entry
}

type entry struct {
	reading reading
	// readAt is when the reading came, and askedAt when the last query began.
	readAt, askedAt time.Time
	asking          bool
	// expiry forgets the entry once nobody asks about its fleet any more.
	expiry *time.Timer
}

// NewCache returns a Cache for fleets that are polled at the given interval. Its queries end with ctx.
func NewCache(ctx context.Context, prometheus *Prometheus, interval time.Duration) *Cache {
	life := 2*max(interval, shortestInterval) + timeout
	return &Cache{ctx: ctx, prometheus: prometheus, life: life, entries: map[query]*entry{}}
}

// Latest returns a fleet's last reading at once, and begins the query for its next.
func (c *Cache) Latest(spec fleet.Spec) recommend.Latency {
	q, now := queryFor(spec, c.prometheus.cluster), time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[q]
	if e == nil {
		e = &entry{expiry: time.AfterFunc(2*c.life, func() { c.forget(q) })}
		c.entries[q] = e
	}
	e.expiry.Reset(2 * c.life)
	// Polls jitter, so one that is a little early still counts.
	if !e.asking && now.Sub(e.askedAt) >= shortestInterval*9/10 {
		e.asking, e.askedAt = true, now
		go c.refresh(e, q)
	}

	switch age := now.Sub(e.readAt); {
	case e.readAt.IsZero():
		return unreadable("Prometheus has not answered yet")
	case age > c.life && e.reading.Problem == "":
		return unreadable("the last reading is %s old", words.Duration(age))
	}
	return e.reading.evidenceFor(spec)
}

func (c *Cache) refresh(e *entry, q query) {
	r := c.prometheus.read(c.ctx, q)
	c.mu.Lock()
	defer c.mu.Unlock()
	e.reading, e.readAt, e.asking = r, time.Now(), false
}

func (c *Cache) forget(q query) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.entries, q)
}
