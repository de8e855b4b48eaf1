package latency

import (
	"context"
	"sync"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// shortestInterval spares Prometheus when nodes are polled more often than it scrapes.
const shortestInterval = time.Second

// Cache keeps Prometheus out of the way of polls: each poll gets the answer to
// the query that an earlier one began. It is safe for concurrent use.
type Cache struct {
	ctx        context.Context
	prometheus *Prometheus
	// life is how long a reading is good for.
	life    time.Duration
	queries sync.WaitGroup

	mu sync.Mutex
	// entries are by query, so a fleet whose query changes never gets the old one's answer.
	entries map[query]*entry
	sweptAt time.Time
}

type entry struct {
	reading recommend.Latency
	// readAt is when the query that gave the reading began, and askedAt when the last one did.
	readAt, askedAt time.Time
	asking          bool
}

// NewCache returns a Cache for fleets that are polled at the given interval. Its queries end with ctx.
func NewCache(ctx context.Context, prometheus *Prometheus, interval time.Duration) *Cache {
	life := 2*max(interval, shortestInterval) + timeout
	return &Cache{ctx: ctx, prometheus: prometheus, life: life, entries: map[query]*entry{}}
}

// Latest returns a fleet's last reading at once, and begins the query for its next.
func (c *Cache) Latest(spec fleet.Spec) recommend.Latency {
	q, now := queryFor(spec), time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[q]
	if e == nil {
		e = &entry{}
		c.entries[q] = e
	}
	// Polls jitter, so one that is a little early still counts.
	if !e.asking && now.Sub(e.askedAt) >= shortestInterval*9/10 {
		e.asking, e.askedAt = true, now
		c.queries.Go(func() { c.refresh(e, q) })
	}
	c.sweep(now)

	switch age := now.Sub(e.readAt); {
	case e.readAt.IsZero():
		return unreadable("Prometheus has not answered yet")
	case age > c.life:
		return unreadable("the last reading is %s old", age.Round(time.Second))
	}
	return e.reading
}

func (c *Cache) refresh(e *entry, q query) {
	reading := c.prometheus.read(c.ctx, q)
	c.mu.Lock()
	defer c.mu.Unlock()
	e.reading, e.readAt, e.asking = reading, e.askedAt, false
}

// sweep forgets the fleets that nobody asks about any more.
func (c *Cache) sweep(now time.Time) {
	if now.Sub(c.sweptAt) < c.life {
		return
	}
	c.sweptAt = now
	for q, e := range c.entries {
		if now.Sub(e.askedAt) > c.life {
			delete(c.entries, q)
		}
	}
}

// Wait returns once the queries in flight have ended. Call it after the last [Cache.Latest].
func (c *Cache) Wait() { c.queries.Wait() }
