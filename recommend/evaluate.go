// Package recommend is the policy: it says how many nodes a celld fleet should have.
//
// It is pure. [Evaluate] takes a fleet's settings, the state that it returned
// last time, an observation and the time; it does no I/O, reads no clock, and
// changes none of its arguments. The same inputs give the same advice, in a
// daemon or in a replay.
package recommend

import (
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/window"
)

// Evaluate gives the advice for one poll, and the state to pass in with the next.
func Evaluate(settings Settings, previous State, obs Observation, now time.Time) (State, Recommendation) {
	return evaluate(newPoll(previous.remembered, settings, &obs, now))
}

// EvaluateOnce gives advice from a single poll. With no past to go on, it skips
// the scale-up window and never advises down.
func EvaluateOnce(settings Settings, obs Observation, now time.Time) Recommendation {
	m, p := newPoll(memory{}, settings, &obs, now)
	p.once, p.settings.ScaleUp.Window = true, 0
	_, recommendation := evaluate(m, p)
	return recommendation
}

// evaluate runs the stages. Each takes the memory and the value of the stage before it,
// and returns the memory with its own part renewed, and a value that later stages only read.
func evaluate(m memory, p *poll) (State, Recommendation) {
	m, limits := learn(m, p)
	m, census := takeCensus(m, p, limits)
	m, facts := assess(m, census)
	m, measured := measure(m, facts)
	m, found := diagnose(m, measured)
	m, decision := decide(m, measured, found)
	m, recommendation := explain(m, decision, found)
	return State{m}, recommendation
}

// poll is the arguments of one evaluation, and how it follows on from the last.
type poll struct {
	// Clock is the policy's own, which is realTime unless that has stepped back.
	window.Clock
	realTime time.Time
	// settings has its defaults filled in.
	settings Settings
	obs      *Observation
	load     Load
	once     bool

	// The last poll was at lastPoll, and gap says whether polls were missed since.
	lastPoll time.Time
	gap      gap
	asked    request
}

// gap is a break in the run of polls.
type gap int

const (
	noGap gap = iota
	// briefGap is a restart of the exporter of up to an hour, across which open advice down is still trusted.
	briefGap
	// longGap is a longer restart, a suspended process or a stepped clock.
	longGap
)

func newPoll(m memory, settings Settings, obs *Observation, now time.Time) (memory, *poll) {
	if obs.Workload != nil && !gateIsOff(obs.Snapshot.Nodes, func(node *poller.Node) *poller.Limits { return &node.Limits }) {
		settings = settings.behindGate()
	}
	p := &poll{realTime: now.Round(0), settings: settings.WithDefaults(), obs: obs, load: obs.Load(), lastPoll: m.Seen, asked: m.request()}

	elapsed, interval := p.realTime.Add(m.Ahead).Sub(m.Seen), settings.PollInterval
	restarted := m.watch.since.IsZero()
	switch {
	case elapsed < 0: // Our clock goes on from where it was, so that cooldowns keep their length.
		p.gap, m.Ahead = longGap, m.Ahead-elapsed
	case restarted && elapsed <= time.Hour:
		p.gap = briefGap
	// Two missed polls, and a second for a busy host's scheduler.
	case restarted, interval > 0 && elapsed > interval*5/2+time.Second:
		p.gap = longGap
	}
	p.Now = p.realTime.Add(m.Ahead)
	if m.Seen = p.Now; p.gap != noGap {
		m.watch = watch{since: p.Now} // Nothing is known of a fleet while nobody was watching it.
	}
	return m, p
}

// count returns how many of the nodes that answered match.
func (p *poll) count(match func(*poller.State) bool) int {
	n := 0
	for i := range p.obs.Snapshot.Nodes {
		if state := p.obs.Snapshot.Nodes[i].State; state != nil && match(state) {
			n++
		}
	}
	return n
}
