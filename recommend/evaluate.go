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
	"github.com/celld-exporter/celld-exporter/recommend/internal/findings"
	"github.com/celld-exporter/celld-exporter/recommend/internal/window"
)

// Evaluate gives the advice for one poll, and the state to pass in with the next.
func Evaluate(settings Settings, previous State, obs Observation, now time.Time) (State, Recommendation) {
	return evaluate(newPoll(settings, &obs, now), previous)
}

// EvaluateOnce gives advice from a single poll. With no past to go on, it skips
// the scale-up window and never advises down.
func EvaluateOnce(settings Settings, obs Observation, now time.Time) Recommendation {
	p := newPoll(settings, &obs, now)
	p.once, p.settings.ScaleUp.Window = true, 0
	_, recommendation := evaluate(p, State{})
	return recommendation
}

// evaluate runs the stages. Each takes what it remembered and the values of the
// stages before it, and returns what to remember and a value of its own.
func evaluate(p poll, before State) (State, Recommendation) {
	m := before.remembered
	// If the real clock has stepped back, ours goes on from where it was, so that cooldowns keep their length.
	if behind := m.Seen.Sub(p.realTime.Add(m.Ahead)); behind > 0 {
		m.Ahead, p.steppedBack = m.Ahead+behind, true
	}
	p.Now = p.realTime.Add(m.Ahead)

	asked := m.request()
	m, f := assess(m, p)
	var found []findings.Finding
	m.findings, found = diagnose(m.findings, f)
	m, d := decide(m, f, asked, found)
	var recommendation Recommendation
	m.Evidence, recommendation = explain(m.Evidence, d, found)
	return State{m}, recommendation
}

// poll is the arguments of one evaluation.
type poll struct {
	// Clock is the policy's own, which is realTime unless that has stepped back.
	window.Clock
	realTime    time.Time
	steppedBack bool
	// settings has its defaults filled in.
	settings Settings
	obs      *Observation
	once     bool
}

func newPoll(settings Settings, obs *Observation, now time.Time) poll {
	if obs.Workload != nil && !gateIsOff(obs.Snapshot.Nodes, func(node *poller.Node) *poller.Limits { return &node.Limits }) {
		settings = settings.behindGate()
	}
	return poll{realTime: now.Round(0), settings: settings.WithDefaults(), obs: obs}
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
