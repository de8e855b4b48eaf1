package latency

import (
	"context"
	"sync"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/words"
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
