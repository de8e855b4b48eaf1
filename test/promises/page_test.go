package promises_test

import (
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/test/pager"
)

// Promise 8: a page means harm.

// pagesAreJudged is false where polls are minutes apart, since each scrape then repeats one poll many times.
func (r *run) pagesAreJudged() bool { return r.settings.PollInterval <= time.Minute }

func pageMeansHarm(r *run, v *verdict) {
	const memory = 35 * time.Minute // The longest that a rule, or a finding, looks back.
	if !r.pagesAreJudged() {
		return
	}
	harmedAt, coldAt, loopedAt := -2*memory, -2*memory, -2*memory
	for i := range r.moments {
		m, before := &r.moments[i], &r.moments[max(i-1, 0)]
		turnsCellsAway := func(n *node) bool { return n.Refusing || n.Shedding && m.Unserved > 0 }
		if m.Refused > before.Refused || m.count(turnsCellsAway) > 0 || r.latchLasted(i, time.Minute) || m.thrashing() {
			harmedAt = m.at
		}
		if m.ColdStarts > before.ColdStarts || m.Unserved > 0 {
			coldAt = m.at
		}
		if m.hasFinding("crash_looping") {
			loopedAt = m.at
		}
		if m.at-harmedAt > memory && m.count(func(n *node) bool { return n.answered && n.Shedding }) > 0 {
			v.tested = true
		}
		for _, alert := range m.pages {
			cause := harmedAt
			if alert == pager.Thrashing || alert == pager.CriticalFinding {
				cause = max(cause, coldAt)
			}
			if alert == pager.CriticalFinding {
				cause = max(cause, loopedAt)
			}
			v.require(i, m.at-cause <= memory, "%s pages, and nobody is harmed", alert)
		}
	}
}

// latchLasted is true if one node has been latched at each poll of the span that ends with moment i.
func (r *run) latchLasted(i int, span time.Duration) bool {
	return r.nodeLasted(i, span, func(n *node) bool { return n.Shedding })
}

// nodeLasted is true if one node has matched at each poll of the span that ends with moment i.
func (r *run) nodeLasted(i int, span time.Duration, match func(*node) bool) bool {
	polls := r.polls(span)
	return i >= polls && r.moments[i].count(func(n *node) bool {
		return match(n) && always(r.moments[i-polls:i], func(m *moment) bool { return match(new(m.node(n.Name))) })
	}) > 0
}

func harmPages(r *run, v *verdict) {
	if !r.pagesAreJudged() {
		return
	}
	var calmAt time.Duration
	for i := range r.moments {
		m := &r.moments[i]
		if r.nodeLasted(i, 2*time.Minute, func(n *node) bool { return n.answered && n.Shedding }) {
			v.require(i, slices.Contains(m.pages, pager.Shedding), "a node has shed for two minutes, and %s does not page", pager.Shedding)
		}
		if r.nodeLasted(i, 5*time.Minute, func(n *node) bool { return n.answered && n.Refusing }) && always(r.recent(i, 5*time.Minute), func(m *moment) bool { return !m.bare }) {
			v.require(i, len(m.pages) > 0, "a node has refused requests for five minutes, and nothing pages")
		}
		// At its cap, a node that thrashes cannot be told from one that serves a long tail.
		if !m.thrashing() || m.Shed == 0 || m.answered() < len(m.nodes) || m.Ready != r.moments[max(i-1, 0)].Ready {
			calmAt = m.at
		}
		if m.at-calmAt > 20*time.Minute && r.latchedOften(i) {
			v.require(i, len(m.pages) > 0, "the fleet has thrashed for %s, and nothing pages", m.at-calmAt)
		}
	}
}

// latchedOften is true if polls caught one ready node's latch in each five minutes of the twenty before moment i.
// It leaves out a node that must empty itself to clear its latch, which starts few cells.
func (r *run) latchedOften(i int) bool {
	return r.moments[i].count(func(n *node) bool {
		for before := range 4 {
			if !r.latchSeen(i-before*r.polls(5*time.Minute), n.Name) {
				return false
			}
		}
		return n.Ready && n.FitsWithHeadroom > n.Fits/2
	}) > 0
}
