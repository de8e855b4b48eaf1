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
	before = before.at(p.Now)
	var after State

	var f *facts
	after.assessing, f = assess(before.assessing, p, before.deciding.request())

	var found []findings.Finding
	after.diagnosing, found = diagnose(before.diagnosing, f)

	var d *decision
	after.deciding, d = decide(before.deciding, f, found)

	var recommendation Recommendation
	after.upEvidence, recommendation = explain(before.upEvidence, d, found)
	return after, recommendation
}

// poll is the arguments of one evaluation.
type poll struct {
	window.Clock
	// settings has its defaults filled in.
	settings Settings
	obs      *Observation
	once     bool
}

func newPoll(settings Settings, obs *Observation, now time.Time) poll {
	if obs.Workload != nil && !gateIsOff(obs.Snapshot.Nodes, func(node *poller.Node) *poller.Limits { return &node.Limits }) {
		settings = settings.behindGate()
	}
	return poll{Clock: window.Clock{Now: now.Round(0)}, settings: settings.WithDefaults(), obs: obs}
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
