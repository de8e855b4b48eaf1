// Package pager tells when the shipped rules would page about a fleet that
// answers, in simulations that are too long to run through Prometheus.
//
// It repeats the logic of the critical rules in alerts/celld-fleets.yml.
// Its test has promtool run those rules on the exporter's own series, and holds the two to the same first page.
// It leaves out how long a page lingers, and that one page stands in for another.
package pager

import (
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Alert is the name of a critical rule.
type Alert string

// The alerts that a [Pager] knows. The others are about nodes that do not answer.
const (
	Shedding        Alert = "CelldShedding"
	Queueing        Alert = "CelldUrgentAdvice"
	Thrashing       Alert = "CelldThrashing"
	CriticalFinding Alert = "CelldCriticalFinding"
)

// turnoverSpan is the longest range over which a rule needs every sample.
const turnoverSpan = 10 * time.Minute

// Pager follows one fleet, which is scraped once at each poll. The zero Pager is ready.
type Pager struct {
	nodes map[string]*node
	// shedding, thrashing and critical are when each rule became pending, or zero.
	shedding, thrashing, critical time.Time
	// criticalSeen is when a critical finding last showed.
	criticalSeen time.Time
}

type node struct {
	// samples are those of the last turnoverSpan, oldest first.
	samples []sample
	// latchedSince is zero unless the node's last answer had a latch.
	latchedSince time.Time
	// latches are the last two times that a latch was seen, the earlier first.
	latches [2]time.Time
	// queuedAt is when more cells last waited than evictions would make room for.
	queuedAt time.Time
}

type sample struct {
	at time.Time
	// evicted is since the sample before.
	cells, evicted uint64
	// counter is of evictions or, where celld does not count those, of stops.
	counter     uint64
	ofEvictions bool
	// waits is true when any cell waits, and queues when more wait than evictions will make room for.
	waits, queues, headroom bool
}

// Scrape takes a poll and its findings, and returns the alerts that begin or go on
// firing for a present cause. interval is the time between polls.
func (p *Pager) Scrape(snapshot poller.Snapshot, findings []recommend.Finding, interval time.Duration) (firing []Alert) {
	now := snapshot.Time
	var shedding, queueing, thrashing bool
	for i := range snapshot.Nodes {
		polled := &snapshot.Nodes[i]
		n := p.node(polled.Name)
		if polled.State != nil {
			n.record(now, polled.State)
			queueing = queueing || n.queues(now, interval)
			thrashing = thrashing || n.thrashes(now)
		}
		if lasted(n.latchedSince, now, time.Minute) && now.Sub(n.samples[len(n.samples)-1].at) < time.Minute {
			// The rule is evaluated between polls too, so it may have become pending since the last. Had it been so then, it would be already.
			if pending := n.latchedSince.Add(time.Minute); pending.After(now.Add(-interval)) && (p.shedding.IsZero() || pending.Before(p.shedding)) {
				p.shedding = pending
			}
			shedding = true
		}
	}
	if slices.ContainsFunc(findings, pages) {
		p.criticalSeen = now
	}
	p.shedding = since(p.shedding, now, shedding)
	p.thrashing = since(p.thrashing, now, thrashing)
	p.critical = since(p.critical, now, now.Sub(p.criticalSeen) < 2*time.Minute)

	add := func(alert Alert, fires bool) {
		if fires {
			firing = append(firing, alert)
		}
	}
	add(Shedding, lasted(p.shedding, now, time.Minute))
	add(Queueing, queueing)
	add(Thrashing, lasted(p.thrashing, now, 5*time.Minute))
	add(CriticalFinding, lasted(p.critical, now, 3*time.Minute))
	return firing
}

func pages(f recommend.Finding) bool {
	return f.Severity == recommend.Critical && f.Code != "node_unreachable"
}

// since returns when a condition began to hold without a break, or zero if it does not hold.
func since(began, now time.Time, holds bool) time.Time {
	switch {
	case !holds:
		return time.Time{}
	case began.IsZero():
		return now
	}
	return began
}

func lasted(began, now time.Time, span time.Duration) bool {
	return !began.IsZero() && now.Sub(began) >= span
}

func (p *Pager) node(name string) *node {
	if p.nodes == nil {
		p.nodes = map[string]*node{}
	}
	if p.nodes[name] == nil {
		p.nodes[name] = new(node)
	}
	return p.nodes[name]
}

func (n *node) record(now time.Time, state *poller.State) {
	if n.latchedSince = since(n.latchedSince, now, state.Shedding.Is(true)); state.Shedding.Is(true) {
		n.latches = [2]time.Time{n.latches[1], now}
	}
	waiting := state.CapacityWaiting.Or(0)
	s := sample{
		at: now, cells: state.Occupied, counter: state.Evictions.Or(state.Stops.Or(0)), ofEvictions: state.Evictions.IsKnown(),
		waits: waiting > 0, queues: waiting > state.Evicting.Or(0), headroom: state.Headroom.Is(true),
	}
	for len(n.samples) > 0 && now.Sub(n.samples[0].at) >= turnoverSpan {
		n.samples = n.samples[1:]
	}
	if last := len(n.samples) - 1; last >= 0 && n.samples[last].ofEvictions == s.ofEvictions {
		if s.evicted = s.counter; n.samples[last].counter <= s.counter {
			s.evicted -= n.samples[last].counter
		}
	}
	if n.samples = append(n.samples, s); s.queues {
		n.queuedAt = now
	}
}

func (n *node) queues(now time.Time, interval time.Duration) bool {
	const span = 5 * time.Minute
	var queued time.Duration
	for i := range n.samples {
		if s := &n.samples[i]; s.queues && now.Sub(s.at) < span {
			queued += interval
		}
	}
	return queued >= span/2
}

func (n *node) thrashes(now time.Time) bool {
	var most, evicted uint64
	waits, headroom := 0, true
	for i := range n.samples {
		s := &n.samples[i]
		if most = max(most, s.cells); i > 0 {
			evicted += s.evicted
		}
		if s.waits {
			waits++
		}
		headroom = headroom && s.headroom
	}
	count := len(n.samples)
	keepsLatching := now.Sub(n.latches[0]) < 30*time.Minute && !headroom
	atCap := 2*waits >= count && now.Sub(n.queuedAt) < 30*time.Minute
	// Like increase(), this allows for the interval before the first sample.
	return (keepsLatching || atCap) && count > 1 && float64(evicted)*float64(count)/float64(count-1) > 2*float64(max(most, 10))
}
